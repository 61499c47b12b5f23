package seqfile

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/writable"
)

const ownClass = "com.example.Point"

var roomy = Limits{MaxRecord: 64 << 20, Memory: 32 << 20}

// A pair is the content of a key and a value.
type pair [2]string

type layout struct {
	codec string
	block bool
}

func (l layout) String() string {
	if l.block {
		return l.codec + "-block"
	}
	return l.codec
}

var (
	plain        = layout{codec: "none"}
	basicLayouts = []layout{plain, {"deflate", false}, {"deflate", true}}
)

func allLayouts() []layout {
	layouts := []layout{plain}
	for _, name := range codec.WritableNames() {
		if c, _ := codec.Named(name); c.HadoopClass() != "" {
			layouts = append(layouts, layout{name, false}, layout{name, true})
		}
	}
	return layouts
}

func (l layout) options(class string, blockSize int) WriterOptions {
	c, _ := codec.Named(l.codec)
	return WriterOptions{KeyClass: class, ValueClass: class, Codec: c, Block: l.block, BlockSize: blockSize}
}

func (l layout) text(blockSize int) WriterOptions {
	return l.options(writable.Text.JavaName(), blockSize)
}

// write makes a file. If syncEvery is above 0, that many records get a sync point, however short.
func write(t testing.TB, o WriterOptions, pairs []pair, syncEvery int) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := NewWriter(&file, o)
	if err != nil {
		t.Fatal(err)
	}
	for i, p := range pairs {
		if syncEvery > 0 && i%syncEvery == syncEvery-1 {
			w.lastSync = -MinSplitSize
		}
		key := writable.Value{Class: w.keyClass, Content: []byte(p[0])}
		if err := w.Append(key, writable.Value{Class: w.valueClass, Content: []byte(p[1])}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// drain returns a reader's records as text, and its error unless that is the clean end.
func drain(t testing.TB, r *Reader) (pairs []pair, err error) {
	t.Helper()
	defer r.Close()
	text := func(v writable.Value) string {
		if v.Class == writable.Opaque {
			return string(v.Content)
		}
		return string(v.AppendText(nil))
	}
	for {
		key, value, err := r.Next()
		switch {
		case err == nil:
			pairs = append(pairs, pair{text(key), text(value)})
		case isEnd(err):
			return pairs, nil
		case errors.Is(err, io.EOF):
			t.Fatalf("%q passes for io.EOF", err)
		default:
			return pairs, err
		}
	}
}

func open(t testing.TB, file []byte, start, end int64, limits Limits) (*Reader, error) {
	t.Helper()
	in := bytes.NewReader(file)
	h, err := ReadHeader(in)
	if errors.Is(err, io.EOF) {
		t.Fatalf("%q passes for io.EOF", err)
	} else if err != nil {
		return nil, err
	}
	if start > h.Size {
		in.Reset(file[start:])
	}
	return NewReader(in, h, start, end, limits), nil
}

func mustOpen(t testing.TB, file []byte, limits Limits) *Reader {
	t.Helper()
	r, err := open(t, file, 0, math.MaxInt64, limits)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// readSplits reads a file in splits of one size, up to the first that fails.
func readSplits(t testing.TB, file []byte, size int, limits Limits) (all []pair, err error) {
	t.Helper()
	for start := 0; start == 0 || start < len(file); start += size {
		r, err := open(t, file, int64(start), int64(start+size), limits)
		if err != nil {
			return nil, err
		}
		pairs, err := drain(t, r)
		if all = append(all, pairs...); err != nil {
			return all, err
		}
	}
	return all, nil
}

func readWhole(t testing.TB, file []byte, limits Limits) ([]pair, error) {
	t.Helper()
	return readSplits(t, file, math.MaxInt, limits)
}

func randomText(random *rand.Rand, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(random.Uint32())
	}
	return string(b)
}

func randomPairs(random *rand.Rand, count, longest int) []pair {
	pairs := make([]pair, count)
	for i := range pairs {
		pairs[i] = pair{randomText(random, random.IntN(12)), randomText(random, random.IntN(longest))}
	}
	return pairs
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(4, 11)) }

// testdata returns a file that Hadoop 3.4 wrote, or the text it printed for one.
func testdata(t testing.TB, name string) []byte {
	t.Helper()
	b, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return b
}
