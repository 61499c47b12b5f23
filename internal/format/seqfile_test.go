package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/seqfile"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
)

func writeSeqFile(t testing.TB, codecName string, block bool, pairs []pair) []byte {
	var file bytes.Buffer
	c, _ := codec.Named(codecName)
	class := writable.Text.JavaName()
	w, err := seqfile.NewWriter(&file, seqfile.WriterOptions{KeyClass: class, ValueClass: class, Codec: c, Block: block, BlockSize: 5000})
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range pairs {
		_ = w.Append(writable.Value{Content: []byte(p[0])}, writable.Value{Content: []byte(p[1])})
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func numbered(n int) (pairs []pair) {
	for i := range n {
		pairs = append(pairs, pair{fmt.Sprint("key\n", i), strings.Repeat("\r\nv", i%150)})
	}
	return pairs
}

func TestSeqFileAtAnyCut(t *testing.T) {
	for _, layout := range []struct {
		inner, outer string
		block        bool
	}{{}, {inner: "snappy"}, {inner: "deflate", block: true}, {outer: "gzip"}, {inner: "deflate", outer: "bzip2", block: true}} {
		for records, sizes := range map[int][]int64{0: {7}, 3: {1, 40}, 1500: {9_001, 150_000}} {
			want := numbered(records)
			s := newSample(t, Options{}, "in", compress(t, layout.outer, writeSeqFile(t, layout.inner, layout.block, want)))
			for _, size := range sizes {
				s.expect(size, want, false)
			}
		}
	}
}

func TestBadSeqFile(t *testing.T) {
	file := writeSeqFile(t, "none", false, numbered(20))
	s := newSample(t, Options{}, "in", file[:len(file)-3])
	s.expectError(100, "cut short", "byte ")
	s.set(slices.Concat(file, file))
	s.expectError(100, "cannot be joined with cat", fmt.Sprint("byte ", len(file)))
	s.set(file)
	s.Limits.Max = 30
	s.expectError(100, "longer than 30 B", "byte ")
	s.Format = CSV
	s.expectError(100, "it is a SequenceFile")
}

func TestSeqFileNamesTheMemoryThatSuffices(t *testing.T) {
	s := newSample(t, Options{}, "in", compress(t, "gzip", writeSeqFile(t, "bzip2", true, numbered(5))))
	s.Memory = 1 << 20
	_, err := s.pairs(s.whole(0))
	short, ok := errors.AsType[*codec.MemoryError](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	s.Memory = short.Need
	s.expect(100, numbered(5), false)
}

func TestLongSeqFileRecordsPassTheGate(t *testing.T) {
	for _, layout := range []struct {
		codec string
		block bool
	}{{"none", false}, {"snappy", false}, {"snappy", true}} {
		s := newSample(t, Options{}, "in", writeSeqFile(t, layout.codec, layout.block, []pair{{"a", strings.Repeat("x", 3<<20)}, {"b", "c"}}))
		gate := memory.NewGate()
		s.Room = memory.NewRoom(context.Background(), gate, 1<<20)
		var held []int
		out := record.NewWriter(io.Discard, record.Wire{})
		out.Keep = func(_, _ int64) bool {
			held = append(held, len(gate))
			return true
		}
		splits, _ := s.whole(0)
		if _, err := s.Read(splits[0], out); err != nil || !slices.Equal(held, []int{1, 0}) {
			t.Errorf("%v: the gate was held %v, error %v", layout, held, err)
		}
	}
}

// FuzzSeqFileStream requires that cutting a stream neither hides damage nor adds any.
func FuzzSeqFileStream(f *testing.F) {
	f.Add(writeSeqFile(f, "none", false, numbered(3)), uint8(5))
	f.Add(writeSeqFile(f, "snappy", true, numbered(3)), uint8(5))
	s := newSample(f, Options{Format: SeqFile, Codec: "none"}, "in", nil)
	f.Fuzz(func(t *testing.T, content []byte, size uint8) {
		s.t = t
		s.set(content)
		want, wantErr := s.pairs(s.whole(0))
		if got, err := s.pairs(s.pipe(1 + int64(size))); (err != nil) != (wantErr != nil) || err == nil && !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
	})
}
