package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/seqfile"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/sortspill"
)

var (
	lines      = record.Wire{Separator: "\t"}
	rawBytes   = record.Wire{Framing: record.RawBytes}
	typedBytes = record.Wire{Framing: record.TypedBytes}
)

// A disk holds parts by folder and runs by name, and fails the operation numbered failAt.
type disk struct {
	parts, runs            map[string]*bytes.Buffer
	open, mostOpen         int
	runsMade, done, failAt int
}

var errDisk = errors.New("disk fault")

func (d *disk) operate() error {
	if d.done++; d.done == d.failAt {
		return errDisk
	}
	return nil
}

type file struct {
	disk    *disk
	content *bytes.Buffer
}

func (d *disk) file(content *bytes.Buffer) file {
	d.open++
	d.mostOpen = max(d.mostOpen, d.open)
	return file{d, content}
}

func (f file) Write(p []byte) (int, error) {
	if err := f.disk.operate(); err != nil {
		return 0, err
	}
	return f.content.Write(p)
}

func (f file) ReadAt(p []byte, at int64) (int, error) {
	return bytes.NewReader(f.content.Bytes()).ReadAt(p, at)
}

func (f file) Close() error {
	f.disk.open--
	return nil
}

func (d *disk) create(files map[string]*bytes.Buffer, name string) (io.WriteCloser, error) {
	if files[name] != nil {
		return nil, fmt.Errorf("%q is created twice", name)
	}
	if err := d.operate(); err != nil {
		return nil, err
	}
	files[name] = &bytes.Buffer{}
	return d.file(files[name]), nil
}

const fanIn = 3

// write gives a stream to a sink, in pieces of one size.
func (d *disk) write(t *testing.T, spec Spec, wire record.Wire, stream []byte, size int) error {
	t.Helper()
	d.parts, d.runs = map[string]*bytes.Buffer{}, map[string]*bytes.Buffer{}
	gate := memory.NewGate()
	room := memory.NewRoom(context.Background(), gate, 128<<10)
	sink := NewSink(spec, Task{
		Wire: wire, Limits: record.Limits{Max: 8 << 20}, Room: room, Allowance: room.NewAllowance(64 << 20),
		Create: func(folder string) (io.WriteCloser, error) { return d.create(d.parts, folder) },
		Scratch: Scratch{Merge: sortspill.MergeOptions{
			FanIn:  fanIn,
			Open:   func(name string) (sortspill.File, error) { return d.file(d.runs[name]), nil },
			Remove: func(name string) error { delete(d.runs, name); return nil },
			Create: func() (string, io.WriteCloser, error) {
				d.runsMade++
				w, err := d.create(d.runs, fmt.Sprint(d.runsMade))
				return fmt.Sprint(d.runsMade), w, err
			},
		}},
	})
	defer func() {
		if sink.Free(); d.open != 0 || len(gate) > 0 {
			t.Errorf("%d files are left open, and %d places past the gate", d.open, len(gate))
		}
	}()
	for piece := range slices.Chunk(stream, size) {
		if _, err := sink.Write(piece); err != nil {
			return err
		}
	}
	return sink.Finish()
}

func mustWrite(t *testing.T, spec Spec, wire record.Wire, stream string) map[string]*bytes.Buffer {
	t.Helper()
	var d disk
	if err := d.write(t, spec, wire, []byte(stream), 5); err != nil {
		t.Fatalf("%+v of %q: %v", spec, stream, err)
	}
	return d.parts
}

// readBack returns a part's records, and a SequenceFile's as the given wire has them.
func readBack(t *testing.T, spec Spec, wire record.Wire, part *bytes.Buffer) string {
	t.Helper()
	content := bytes.NewReader(part.Bytes())
	if spec.Format != SeqFile {
		var in io.Reader = content
		if c := spec.codec(); c != nil {
			in = c.NewReader(content, 64<<20)
		}
		plain, err := io.ReadAll(in)
		if err != nil {
			t.Fatal(err)
		}
		return string(plain)
	}
	header, err := seqfile.ReadHeader(content)
	if err != nil {
		t.Fatal(err)
	}
	r := seqfile.NewReader(bytes.NewReader(part.Bytes()[header.Size:]), header, 0, content.Size(), seqfile.Limits{MaxRecord: 8 << 20, Memory: 64 << 20})
	defer r.Close()
	for out := []byte(nil); ; {
		key, value, err := r.Next()
		if errors.Is(err, io.EOF) {
			return string(out)
		} else if err != nil {
			t.Fatal(err)
		}
		out = wire.Append(out, key, value)
	}
}

func TestEveryFormatAndCodecReadsBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var text []byte
	for i := range 20 {
		text = fmt.Appendf(text, "%d\t%s\xff\x00\r\t\n", i, strings.Repeat("ab", rng.IntN(8000)))
	}
	for _, name := range append(codec.WritableNames(), "") {
		for _, spec := range []Spec{{Codec: name}, {Format: SeqFile, Codec: name}, {Format: SeqFile, Codec: name, BlockCompress: true, BlockSize: 50_000}} {
			if spec.Check() != nil {
				continue
			}
			var whole, cut disk
			if err := errors.Join(whole.write(t, spec, lines, text, len(text)), cut.write(t, spec, lines, text[:len(text)-1], 997)); err != nil {
				t.Fatal(err)
			}
			if !bytes.Equal(whole.parts[""].Bytes(), cut.parts[""].Bytes()) || readBack(t, spec, lines, cut.parts[""]) != string(text) {
				t.Errorf("%+v: the part depends on the cutting, or lost bytes", spec)
			}
			if got := readBack(t, spec, lines, mustWrite(t, spec, lines, "")[""]); got != "" {
				t.Errorf("%+v: an empty part holds %q", spec, got)
			}
		}
	}
}

func TestNoPart(t *testing.T) {
	for spec, stream := range map[*Spec]string{{Lazy: true}: "", {Format: SeqFile, Lazy: true}: "", {Fields: routeBy(1)}: "", {Format: Null, Codec: "gzip"}: "a\n"} {
		if parts := mustWrite(t, *spec, lines, stream); len(parts) > 0 {
			t.Errorf("%+v wrote a part", spec)
		}
	}
}

func TestPairsAsText(t *testing.T) {
	typed := "\x07\x00\x00\x00\x03a\n\\\x08\x00\x00\x00\x02\x01\x05\x02\x01"
	for _, c := range []struct {
		wire         record.Wire
		oneLine      bool
		stream, want string
	}{
		{typedBytes, true, typed, `a\n\\=[5, true]` + "\n"},
		{typedBytes, false, typed, "a\n\\=[5, true]\n"},
		{rawBytes, true, "\x00\x00\x00\x02\n\xff\x00\x00\x00\x00", "0a ff=\n"},
		{record.Wire{Framing: record.Pairs, Separator: ","}, false, "a,b,c\r\nd\re", "a=b,c\nd=\ne=\n"},
		{record.Wire{Framing: record.Keys}, false, "a\tb\n", "a\tb\n"},
	} {
		if got := mustWrite(t, Spec{Separator: "=", OneLine: c.oneLine}, c.wire, c.stream)[""].String(); got != c.want {
			t.Errorf("%q: %q, want %q", c.stream, got, c.want)
		}
	}
}

func TestEveryClassSurvivesEveryWire(t *testing.T) {
	for class, text := range map[writable.Class]string{
		writable.Text: `a\nb\\n`, writable.Bytes: "00 0a ff", writable.Int: "-7", writable.Long: "9000000000",
		writable.VInt: "300", writable.VLong: "-9000000000", writable.Float: "0.1", writable.Double: "1.5E7",
		writable.Boolean: "true", writable.Byte: "-128", writable.Null: "(null)", writable.Typed: `a\nb`, writable.Opaque: "ca fe",
	} {
		name := class.JavaName()
		if class == writable.Opaque {
			name = "com.example.Point"
		}
		spec, line := Spec{Format: SeqFile, KeyClass: name, ValueClass: name, Unescape: true}, text+"\t"+text+"\n"
		part := mustWrite(t, spec, lines, line)[""]
		if got := readBack(t, spec, lines, part); got != line {
			t.Errorf("%s: %q came back as %q", class, line, got)
		}
		for _, wire := range []record.Wire{rawBytes, typedBytes, {Framing: record.Classed}} {
			if again := mustWrite(t, spec, wire, readBack(t, spec, wire, part))[""]; !bytes.Equal(again.Bytes(), part.Bytes()) {
				t.Errorf("%s changed on its way through framing %d", class, wire.Framing)
			}
		}
	}
}

func TestDefaultClasses(t *testing.T) {
	for wire, want := range map[record.Wire]writable.Class{lines: writable.Text, rawBytes: writable.Bytes, typedBytes: writable.Typed} {
		header, err := seqfile.ReadHeader(mustWrite(t, Spec{Format: SeqFile}, wire, "")[""])
		if err != nil || header.KeyClass != want.JavaName() || header.ValueClass != want.JavaName() {
			t.Errorf("framing %d: %+v, %v", wire.Framing, header, err)
		}
	}
}

func TestConversions(t *testing.T) {
	typedInt, typedText := "\x03\x00\x00\x01\x00", "\x07\x00\x00\x00\x0212"
	for _, c := range []struct {
		wire         record.Wire
		class        writable.Class
		strict       bool
		stream, want string
	}{
		{typedBytes, writable.Long, false, typedInt + typedText, "256\t12\n"},
		{typedBytes, writable.Text, false, typedInt + typedText, "256\t12\n"},
		{typedBytes, writable.Byte, false, typedInt + typedText, `the key of the record "256\t12" does not fit`},
		{typedBytes, writable.Bytes, false, typedText + typedInt, "expected bytes, got int"},
		{rawBytes, writable.Int, false, "\x00\x00\x00\x01a\x00\x00\x00\x00", "1 bytes are not a valid int"},
		{lines, writable.Text, false, `a\n`, `a\\n` + "\t\n"},
		{lines, writable.Int, false, "1\tx", `the value of the record "1\tx" does not fit`},
		{lines, writable.Int, true, "1\t2", "cannot go into a SequenceFile of org.apache.hadoop.io.IntWritable"},
	} {
		var d disk
		spec := Spec{Format: SeqFile, KeyClass: c.class.JavaName(), ValueClass: c.class.JavaName(), StrictClasses: c.strict}
		err := d.write(t, spec, c.wire, []byte(c.stream), 3)
		if err == nil && readBack(t, spec, lines, d.parts[""]) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q as %s: %v, want %q", c.stream, c.class, err, c.want)
		}
	}
}

func TestCheck(t *testing.T) {
	for spec, want := range map[*Spec]string{
		{Format: "avro"}:               "--output-format",
		{Codec: "utf-16"}:              "--compress",
		{Format: SeqFile, Codec: "xz"}: "Hadoop has no such codec",
		{KeyClass: "a.B"}:              "--output-types",
		{Fields: routeBy(1000000)}:     "--route-by",
	} {
		if err := spec.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %s", spec, err, want)
		}
	}
}
