package shuffle

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/keyfield"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/sortspill"
)

// A disk keeps runs in memory, and counts the bytes read of them.
type disk struct {
	files []*bytes.Buffer
	read  atomic.Int64
}

type file struct {
	*bytes.Buffer
	disk *disk
}

func (file) Close() error { return nil }

func (f file) ReadAt(p []byte, at int64) (int, error) {
	f.disk.read.Add(int64(len(p)))
	return bytes.NewReader(f.Bytes()).ReadAt(p, at)
}

func (d *disk) create() (string, io.WriteCloser, error) {
	d.files = append(d.files, &bytes.Buffer{})
	return strings.Repeat("r", len(d.files)), file{d.files[len(d.files)-1], d}, nil
}

func (d *disk) Open(name string) (sortspill.File, error) { return file{d.files[len(name)-1], d}, nil }

func (d *disk) merger(from, to []byte) Merger {
	return func(runs []sortspill.Run, partition int, visit sortspill.Visit) error {
		return sortspill.Merge(runs, partition, sortspill.MergeOptions{Memory: 1 << 30, FanIn: 1000, From: from, To: to, Open: d.Open}, visit)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRoom() *memory.Room { return memory.NewRoom(context.Background(), memory.NewGate(), 1<<10) }

func (d *disk) collect(t *testing.T, spec Spec, compress bool, printed []byte) []sortspill.Run {
	t.Helper()
	arenas, err := NewArenas(spec, 8<<20, 0, false)
	must(t, err)
	defer arenas.Free()
	c := Collector{Spec: spec, Arenas: arenas, Room: newRoom(), Warnings: &tally.Warnings{}, Create: d.create, Compress: compress}
	mapped, _ := c.Start(spec.Wire, spec.Wire)
	must(t, mapped(printed))
	runs, err := c.Finish()
	must(t, err)
	return runs
}

func (d *disk) bounds(t *testing.T, spec Spec, runs []sortspill.Run, size int) [][]byte {
	t.Helper()
	buffer, err := sortspill.NewBuffer(size, 1, nil)
	must(t, err)
	defer buffer.Close()
	bounds, err := spec.Bounds(runs, d.merger(nil, nil), &sortspill.Spiller{Buffer: buffer, Create: d.create})
	must(t, err)
	return bounds
}

func TestPairsComeBackAsTheyWere(t *testing.T) {
	ranges, err := keyfield.Parse("-k2,2r -k1,1n", ":")
	must(t, err)
	for _, framing := range []record.Framing{record.Pairs, record.RawBytes, record.TypedBytes, record.Classed} {
		for _, spec := range []Spec{{}, {OrderFields: ranges}, {Aggregates: true}, {Aggregates: true, OrderFields: ranges}} {
			if spec.Aggregates && framing != record.Classed {
				continue
			}
			spec.Partitions, spec.Wire = 1, record.Wire{Framing: framing, Separator: "\t"}
			var want []string
			for _, key := range []string{"", "a", "1:b\x00\x01:c", "UniqValueCount:x", "ValueHistogram:x", "7:" + strings.Repeat("k", 100_000)} {
				for _, value := range []string{"", "v", "item\x00", strings.Repeat("w", 70_000) + "\t2"} {
					want = append(want, string(spec.Wire.Append(nil, writable.Value{Content: []byte(key)}, writable.Value{Content: []byte(value)})))
				}
			}
			d, unpacker := &disk{}, NewUnpacker(spec, newRoom())
			var got []string
			must(t, d.merger(nil, nil)(d.collect(t, spec, false, []byte(strings.Join(want, ""))), 0, func(key, value []byte, _ int, _ bool) error {
				whole, err := unpacker.Record(key, value)
				got = append(got, string(whole))
				return err
			}))
			unpacker.Free()
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				t.Errorf("%+v: the pairs have changed", spec)
			}
		}
	}
}

func TestBoundsComeFromTheSmallestHashes(t *testing.T) {
	spec := Spec{Partitions: 3, Hash: Ranges, Order: order.Spec{Separator: "\t"}}
	for _, count := range []int{10, 3000, 40_000, 200_000} {
		var keys []string
		for i := range count {
			keys = append(keys, fmt.Sprint(i))
		}
		d := &disk{}
		runs := d.collect(t, spec, false, []byte(strings.Join(slices.Concat(keys, keys[:count/2]), "\n")+"\n"))
		hashes := make([]uint64, count)
		for i, key := range keys {
			hashes[i] = xxhash.Sum64String(key)
		}
		slices.Sort(hashes)
		size := min(count, 3*samplesPerPartition)
		keys = slices.DeleteFunc(keys, func(key string) bool { return xxhash.Sum64String(key) > hashes[size-1] })
		slices.Sort(keys)
		bound := func(i int) []byte { return shortestAbove([]byte(keys[i-1]), []byte(keys[i])) }
		for _, buffer := range []int{16 << 10, 4 << 20} {
			if got, want := d.bounds(t, spec, runs, buffer), [][]byte{bound(size / 3), bound(2 * size / 3)}; !slices.EqualFunc(got, want, bytes.Equal) {
				t.Errorf("%d keys: %q, want %q", count, got, want)
			}
		}
	}
}

func TestRangesReadLessThanTwiceWhatHashesDo(t *testing.T) {
	const lines, reducers = 100_000, 30
	random := rand.New(rand.NewPCG(1, 1))
	var printed []byte
	for range lines {
		printed = fmt.Appendf(printed, "https://example.com/%x\t%040d\n", random.Uint64(), random.Uint32())
	}
	for _, compress := range []bool{false, true} {
		read := map[Hash]int{}
		for _, hash := range []Hash{XXHash, Ranges} {
			d, spec := &disk{}, Spec{Partitions: reducers, Hash: hash, Order: order.Spec{Separator: "\t"}}
			runs, bounds, seen := d.collect(t, spec, compress, printed), make([][]byte, reducers+1), 0
			if hash == Ranges {
				copy(bounds[1:], d.bounds(t, spec, runs, 4<<20))
			}
			for i := range reducers {
				must(t, d.merger(bounds[i], bounds[i+1])(runs, spec.Stored(i), func(_, _ []byte, count int, _ bool) error {
					seen += count
					return nil
				}))
			}
			if seen != lines {
				t.Fatalf("%d lines of %d", seen, lines)
			}
			read[hash] = int(d.read.Load())
		}
		if read[Ranges] >= 2*read[XXHash] {
			t.Errorf("compress %v: ranges read %d bytes, and hashes %d", compress, read[Ranges], read[XXHash])
		}
	}
}
