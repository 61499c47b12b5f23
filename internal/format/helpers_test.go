package format

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
)

func newReader(o Options) Reader {
	ctx := context.Background()
	return Reader{Options: o, Context: ctx, Limits: record.Limits{Max: 8 << 20}, Memory: 64 << 20, Room: memory.NewRoom(ctx, memory.NewGate(), 1<<20)}
}

// A sample is some content, and the means to read it in every way.
type sample struct {
	Reader
	t       testing.TB
	content []byte
	path    string
	// pipeName, if set, has a FIFO of that name take the place of stdin.
	pipeName string
}

func newSample(t testing.TB, o Options, name string, content []byte) *sample {
	s := &sample{Reader: newReader(o), t: t, path: filepath.Join(t.TempDir(), name)}
	s.set(content)
	return s
}

func (s *sample) set(content []byte) {
	s.content = content
	if err := os.WriteFile(s.path, content, 0o666); err != nil {
		s.t.Fatal(err)
	}
}

// split gives ranges of a file where it can be split, and cuts it otherwise.
func (s *sample) split(size int64) (splits []Split, err error) {
	file, err := s.Probe(s.path)
	if err == nil {
		file, err = s.ProbeDecoded(file)
	}
	if err != nil {
		return nil, err
	}
	if !file.Splittable() {
		return s.cutAsANode(file, Quota{Bytes: size})
	}
	for start := int64(0); start == 0 || start < file.Size; start += size {
		splits = append(splits, Split{File: file, Start: start, Length: min(size, file.Size-start)})
	}
	return splits, nil
}

func (s *sample) whole(int64) ([]Split, error) {
	file, err := s.Probe(s.path)
	return []Split{{File: file, Length: file.Size}}, err
}

func (s *sample) pipe(size int64) ([]Split, error) {
	s.Stdin = bytes.NewReader(s.content)
	if len(s.content) < 200 {
		s.Stdin = iotest.OneByteReader(s.Stdin)
	}
	file, _ := s.Probe(Stdin)
	if s.pipeName != "" {
		file.Path = s.fifo()
	}
	return s.cut(file, Quota{Bytes: size})
}

func (s *sample) fifo() string {
	path, content := filepath.Join(s.t.TempDir(), s.pipeName), s.content
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		s.t.Fatal(err)
	}
	go func() { _ = os.WriteFile(path, content, 0o600) }() // A reader that fails may leave early.
	return path
}

func (s *sample) cut(file File, quota Quota) (splits []Split, err error) {
	cutter, err := s.NewCutter(file, quota)
	if err != nil {
		return nil, err
	}
	defer cutter.Close()
	for {
		split, err := cutter.Next(fmt.Sprint(s.path, ".", len(splits)))
		if err != nil || split.Length == 0 && len(splits) > 0 {
			return splits, err
		}
		splits = append(splits, split)
	}
}

// cutAsANode does without the copy of a file that is one chunk.
func (s *sample) cutAsANode(file File, quota Quota) ([]Split, error) {
	splits, err := s.cut(file, quota)
	if err != nil {
		return splits, err
	}
	var want *Split
	if len(splits) == 1 {
		splits[0].Chunk, want = nil, &splits[0]
	}
	if only, err := s.OnlyChunk(file, quota); err != nil || !reflect.DeepEqual(only, want) {
		s.t.Fatalf("the only chunk is %+v (%v), want %+v", only, err, want)
	}
	return splits, nil
}

func (s *sample) ways() map[string]func(int64) ([]Split, error) {
	return map[string]func(int64) ([]Split, error){"split": s.split, "whole": s.whole, "pipe": s.pipe}
}

// A pair is a record's key and value as text. A keyless record's key is its offset.
type pair [2]string

func at(offset int, content string) pair { return pair{fmt.Sprint(offset), content} }

func (s *sample) pairs(splits []Split, err error) (pairs []pair, _ error) {
	wire := record.Wire{Framing: record.Classed}
	for _, split := range splits {
		var framed bytes.Buffer
		out := record.NewWriter(&framed, wire)
		if _, err := s.Read(split, out); err != nil {
			return nil, err
		}
		_ = out.Flush()
		var found []pair
		_ = wire.Each(framed.Bytes(), func(key, value writable.Value) error {
			found = append(found, pair{string(key.AppendText(nil)), string(value.Content)})
			return nil
		})
		pairs = append(pairs, found[len(found)-int(out.Records):]...) // Less any header.
	}
	return pairs, err
}

// inputs returns what the mapper of each split reads.
func (s *sample) inputs(splits []Split, err error) (inputs []string, _ error) {
	for _, split := range splits {
		var framed strings.Builder
		out := record.NewWriter(&framed, record.Wire{Separator: "\t"})
		if _, err := s.Read(split, out); err != nil {
			return nil, err
		}
		_ = out.Flush()
		inputs = append(inputs, framed.String())
	}
	return inputs, err
}

// expect requires the same records, or else an error, in every way of reading.
func (s *sample) expect(size int64, want []pair, fails bool) {
	s.t.Helper()
	for name, way := range s.ways() {
		got, err := s.pairs(way(size))
		if (err != nil) != fails || !fails && !slices.Equal(got, want) {
			s.t.Fatalf("%s by %d of %.300q with %+v:\n got %.60q, %v\nwant %.60q, failure %v", name, size, s.content, s.Options, got, err, want, fails)
		}
	}
}

func (s *sample) expectError(size int64, want ...string) {
	s.t.Helper()
	for name, way := range s.ways() {
		_, err := s.inputs(way(size))
		for _, part := range want {
			if err == nil || !strings.Contains(err.Error(), part) {
				s.t.Errorf("%s by %d of %.60q: got %v, want %q", name, size, s.content, err, part)
			}
		}
	}
}

func randomText(random *rand.Rand, most int, pieces ...string) string {
	var text strings.Builder
	for range random.IntN(most + 1) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func compress(t testing.TB, name string, content []byte) []byte {
	t.Helper()
	if name == codec.UTF16 {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(content)
		return encoded
	}
	c, _ := codec.Named(name)
	if c == nil {
		return content
	}
	var stored bytes.Buffer
	w, err := c.NewWriter(&stored)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = w.Write(content)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

// bzip2Pieces gives a small file many blocks, as one stream each.
func bzip2Pieces(t testing.TB, content []byte, size int) (stored []byte) {
	for piece := range slices.Chunk(content, size) {
		stored = append(stored, compress(t, "bzip2", piece)...)
	}
	return stored
}
