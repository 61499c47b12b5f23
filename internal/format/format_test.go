package format

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
)

// endless gives its start, and then the letter x for ever.
type endless struct {
	start []byte
	read  int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.start)
	if e.start = e.start[n:]; n == 0 {
		n = copy(p, bytes.Repeat([]byte{'x'}, len(p)))
	}
	if e.read += n; e.read > 2*record.MaxHeader {
		return 0, io.ErrNoProgress
	}
	return n, nil
}

func TestCutterRefusesAnEndlessRecord(t *testing.T) {
	const tooLong = "longer than 1000 B"
	for _, c := range []struct {
		options     Options
		start, want string
	}{
		{Options{}, "a\n", tooLong},
		{Options{Delimiter: "aa"}, "", tooLong},
		{Options{Format: KV}, "", tooLong},
		{Options{Format: XML, Begin: "<r>", End: "</r>"}, "..<r>", `byte 2: found no "</r>"`},
		{Options{Format: Fixed, Length: 1 << 30}, "", tooLong},
		{Options{Format: CSV}, "a\n1\n\"\n\n", "line 3: a quote opens a field and is not closed"},
		{Options{Format: CSV}, "", "the header is longer"},
		{Options{Format: CSV, NoHeader: true}, "", tooLong},
		{Options{Format: CSV, TitleLines: 1}, "", "a line above the header is longer"},
		{Options{}, string(writeSeqFile(t, "none", false, nil)), tooLong},
		{Options{}, string(writeSeqFile(t, "gzip", true, nil)), "does not start with a sync marker"},
	} {
		for _, quota := range []int64{100, unbounded} {
			s := newSample(t, c.options, "in", nil)
			s.Stdin, s.Limits.Max = &endless{start: []byte(c.start)}, 1000
			file, _ := s.Probe(Stdin)
			if _, err := s.cut(file, Quota{Bytes: quota}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%+v after %q: got %v, want %q", c.options, c.start, err, c.want)
			}
		}
	}
}

func TestLongRecordsFailOrAreSkipped(t *testing.T) {
	long := strings.Repeat("x", 3*memory.BlockSize)
	for _, c := range []struct {
		options       Options
		content, kept string
	}{
		{Options{}, "1234567890\r\n" + long + "\nb", "1234567890\nb\n"},
		{Options{}, "1234567890\r\n12345678901\nb", "1234567890\nb\n"},
		{Options{Delimiter: "--"}, "1234567890--" + long + "--b", "1234567890\nb\n"},
		{Options{Format: XML, Begin: "(", End: ")"}, "(34567890)..(" + long + ")(b)", "(34567890)\n(b)\n"},
		{Options{Format: CSV, NoHeader: true}, "1234567890\r\n\"\"" + long + "\nb", "1234567890\nb\n"},
	} {
		s := newSample(t, c.options, "in", []byte(c.content))
		s.Limits = record.Limits{Max: 10}
		s.expectError(5, "byte 12: ", "longer than 10 B")
		s.Limits.Skip = true
		for name, way := range s.ways() {
			if got, err := s.inputs(way(100_000)); err != nil || strings.Join(got, "") != c.kept {
				t.Errorf("%s with %+v: got %.40q, %v", name, c.options, got, err)
			}
		}
	}
}

func TestEveryCodec(t *testing.T) {
	for _, name := range append(codec.WritableNames(), codec.UTF16) {
		s := newSample(t, Options{Codec: name}, "in", compress(t, name, []byte("a\r\nb\nc")))
		s.Offsets = true
		s.expect(2, []pair{at(0, "a"), at(3, "b"), at(5, "c")}, false)
		s.set(s.content[:len(s.content)-5])
		s.expectError(2, "cannot read ", "byte ")
	}
}

func TestUnreadableFilesAreNamed(t *testing.T) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := w.WriteHeader(&tar.Header{Name: "a\nb"}); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for want, content := range map[string][]byte{
		"its format is tar,":              archive.Bytes(),
		"its format is tar inside gzip,":  compress(t, "gzip", archive.Bytes()),
		"its format is tar inside bzip2,": compress(t, "bzip2", archive.Bytes()),
		"zstd inside gzip":                compress(t, "gzip", compress(t, "zstd", []byte("a\n"))),
	} {
		newSample(t, Options{}, "in", content).expectError(10, want)
		newSample(t, Options{Format: CSV}, "in", content).expectError(10, want)
		s := newSample(t, Options{Format: Text}, "in", content)
		if _, err := s.inputs(s.whole(0)); err != nil {
			t.Errorf("as text: %v", err)
		}
	}
}

func TestQuotaOfRecords(t *testing.T) {
	s := newSample(t, Options{}, "in", []byte("1\n\n3\r\n4\n5"))
	file, _ := s.Probe(s.path)
	got, err := s.inputs(s.cut(file, Quota{Bytes: unbounded, Records: 2}))
	if want := []string{"1\n\n", "3\n4\n", "5\n"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := os.Stat(s.path + ".0"); err == nil {
		t.Error("a plain file was spooled")
	}
}

// Each record's number is that of its first line.
func TestPlacesHaveTheRightLines(t *testing.T) {
	for _, c := range []struct {
		options       Options
		start, record string
	}{
		{Options{}, record.ByteOrderMark, "%d\r\n"},
		{Options{Delimiter: "\n\n"}, "", "%d\nmore\n\n"},
		{Options{Format: XML, Begin: "<r>", End: "</r>"}, "<all>\n", " <r>%d\n</r>\n\n"},
		{Options{Format: CSV, TitleLines: 1}, "sep=,\ntitle\n\"a\nb\",c\n", "%d,\"\n\"\n"},
	} {
		content, want := c.start, []int64(nil)
		for range 12 {
			want = append(want, int64(strings.Count(content, "\n")+1))
			content += fmt.Sprintf(c.record, want[len(want)-1])
		}
		for stored, size := range map[string]int64{
			content: 11, string(compress(t, "gzip", []byte(content))): 11, string(bzip2Pieces(t, []byte(content), 25)): 70,
		} {
			s := newSample(t, c.options, "in", []byte(stored))
			for name, way := range s.ways() {
				if got := s.lines(way(size)); !slices.Equal(got, want) {
					t.Errorf("%s of %.4q with %+v: got lines %v, want %v", name, stored, c.options, got, want)
				}
			}
		}
	}
}

func (s *sample) lines(splits []Split, err error) (lines []int64) {
	check := func(err error) {
		if err != nil {
			s.t.Fatal(err)
		}
	}
	check(err)
	var places []Place
	for _, split := range splits {
		var offsets []int64
		out := record.NewWriter(io.Discard, record.Wire{})
		out.Keep = func(_, offset int64) bool {
			offsets = append(offsets, offset)
			return true
		}
		_, err := s.Read(split, out)
		check(err)
		found, err := s.Locate(split, offsets)
		check(err)
		places = append(places, found...)
	}
	check(s.Resolve(places))
	for _, place := range places {
		lines = append(lines, place.Line)
	}
	return lines
}

func TestCheck(t *testing.T) {
	for want, o := range map[string]Options{
		"--input-format \"json\"": {Format: "json"},
		"--input-codec \"rar\"":   {Codec: "rar"},
		"needs the marks":         {Format: XML, Begin: "<a>"},
		"need --input-format xml": {End: "</a>"},
		"needs a --record-length": {Format: Fixed},
		"--record-length needs":   {Length: 4},
		"does not apply":          {Format: SeqFile, Delimiter: ";"},
		"--csv-separator":         {CSVSeparator: ";;"},
		"matches empty text":      {Format: XML, Begin: "a*", End: "b", MarksAreRegexps: true},
	} {
		if err := o.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", o, err, want)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	content := bytes.Repeat([]byte("1234567,<r>some words,\"quoted, and more\",2024-01-31</r>,99.50\n"), 500_000)
	for _, o := range []Options{{Format: Text}, {Format: KV}, {Format: CSV}, {Format: XML, Begin: "<r>", End: "</r>"}} {
		s := newSample(b, o, "in", content)
		splits, _ := s.whole(0)
		b.Run(o.Format, func(b *testing.B) {
			for b.SetBytes(int64(len(content))); b.Loop(); {
				if _, err := s.Read(splits[0], record.NewWriter(io.Discard, record.Wire{})); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(o.Format+"-cut", func(b *testing.B) {
			for b.SetBytes(int64(len(content))); b.Loop(); {
				if _, err := s.cut(splits[0].File, Quota{Bytes: 4 << 20}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
