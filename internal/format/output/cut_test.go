package output

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store/stores"
)

type closingBuffer struct{ bytes.Buffer }

func (*closingBuffer) Close() error { return nil }

// randomRecord is sometimes longer than a page.
func randomRecord(random *rand.Rand, csv bool) string {
	filler := strings.Repeat("x", random.IntN(40))
	if random.IntN(3000) == 0 {
		filler = strings.Repeat("y", random.IntN(3*pageSize))
	}
	if !csv {
		return filler + []string{"", `,"`}[random.IntN(2)] + "\n"
	}
	return filler + "," + []string{"", `5"`, "\"a\nb\"", "\"\"\"\n\n\",\"\n\"", `"a"b"`, `""`}[random.IntN(6)] + "\r\n"
}

func TestEachCutHasTheRecordsThatStartInIt(t *testing.T) {
	const header = "\"first\nname\",note\n"
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 16))
		spec := Spec{Format: Text, PartSize: 1, Header: HeaderRule{Keep: true}, Grouping: Grouping{CSV: seed%2 == 0}}
		size := []int64{97, 5000, pageSize, pageSize + 1}[seed/2%4]
		var all []byte
		want := map[int64][]byte{}
		for range random.IntN(20_000) {
			next, cut := randomRecord(random, spec.Grouping.CSV), int64(len(all))/size
			all, want[cut] = append(all, next...), append(want[cut], next...)
		}

		path := filepath.Join(t.TempDir(), "draft")
		task := Task{Limits: record.Limits{Max: 1 << 20}, Room: memory.NewRoom(context.Background(), memory.NewGate(), 1<<30)}
		task.Create = func(string) (io.WriteCloser, error) { return os.Create(path) }
		draft := spec.Draft(task.Wire)
		sink := NewSink(draft, task)
		for rest := append([]byte(header), all...); len(rest) > 0; {
			n := min(len(rest), 1+random.IntN(1<<random.IntN(20)))
			if _, err := sink.Write(rest[:n]); err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		if err := sink.Finish(); err != nil {
			t.Fatal(err)
		}
		sink.Free()
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		total := draft.RecordBytes(info.Size())
		if total != int64(len(all)) || string(sink.Header()) != header {
			t.Fatalf("seed %d: the draft has %d bytes under %q, want %d", seed, total, sink.Header(), len(all))
		}

		var part *closingBuffer
		task.Create = func(string) (io.WriteCloser, error) {
			part = new(closingBuffer)
			return part, nil
		}
		cutter := NewCutter(spec, task, sink.Header(), stores.Set{}, func(int64) {})
		for from := int64(0); from < total; from += size {
			part = nil
			err := cutter.Write(Cut{Spans: []Span{{Path: path, Size: total, From: from, To: min(from+size, total)}}})
			records := want[from/size]
			if err != nil || (part == nil) != (records == nil) || part != nil && part.String() != header+string(records) {
				t.Fatalf("seed %d: the cut of %d bytes at %d is %.200q, want %.200q; error %v", seed, size, from, fmt.Sprint(part), records, err)
			}
		}
		cutter.Close()
	}
}

func TestAnnouncedHeaderIsTakenInPiecesOfAnySize(t *testing.T) {
	for _, header := range []string{"", "a,b\n"} {
		var stream bytes.Buffer
		_ = announceHeader(&stream, []byte(header))
		stream.WriteString("1,2\n")
		for size := 1; size <= stream.Len(); size++ {
			var got strings.Builder
			w := TakeHeader(&got, func(found []byte) error {
				_, err := fmt.Fprintf(&got, "[%s]", found)
				return err
			})
			for rest := stream.Bytes(); len(rest) > 0; rest = rest[min(size, len(rest)):] {
				_, _ = w.Write(rest[:min(size, len(rest))])
			}
			if want := "[" + header + "]1,2\n"; got.String() != want {
				t.Errorf("pieces of %d give %q, want %q", size, &got, want)
			}
		}
	}
}
