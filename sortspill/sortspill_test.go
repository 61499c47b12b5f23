package sortspill_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/sortspill"
)

type record struct {
	partition  int
	key, value string
}

// disk keeps runs in memory and counts how many are open.
type disk struct {
	files          map[string]*bytes.Buffer
	made           int
	open, mostOpen int
}

type openFile struct {
	*bytes.Reader
	disk *disk
}

func (f openFile) Close() error { f.disk.open--; return nil }

type newFile struct{ *bytes.Buffer }

func (newFile) Close() error { return nil }

func (d *disk) Open(name string) (sortspill.File, error) {
	content, ok := d.files[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	d.open++
	d.mostOpen = max(d.mostOpen, d.open)
	return openFile{bytes.NewReader(content.Bytes()), d}, nil
}

func (d *disk) Create() (string, io.WriteCloser, error) {
	d.made++
	name := fmt.Sprint("run", d.made)
	d.files[name] = &bytes.Buffer{}
	return name, newFile{d.files[name]}, nil
}

func (d *disk) Remove(name string) error { delete(d.files, name); return nil }

func (d *disk) options(memory, fanIn int) sortspill.MergeOptions {
	return sortspill.MergeOptions{Memory: memory, FanIn: fanIn, Open: d.Open, Create: d.Create, Remove: d.Remove}
}

func spill(t *testing.T, records []record, size, partitions int) (*disk, []sortspill.Run) {
	t.Helper()
	return spillCombining(t, records, size, partitions, nil)
}

func spillCombining(t *testing.T, records []record, size, partitions int, combine func(kept, added []byte) []byte) (*disk, []sortspill.Run) {
	t.Helper()
	d := &disk{files: map[string]*bytes.Buffer{}}
	buffer, err := sortspill.NewBuffer(size, partitions, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer buffer.Close()
	buffer.Combine = combine
	spiller := sortspill.Spiller{Buffer: buffer, Create: d.Create, Compress: len(records)%2 == 1}
	for piece := range slices.Chunk(records, 100) {
		var batch []sortspill.Record
		for _, r := range piece {
			batch = append(batch, sortspill.Record{Key: []byte(r.key), Value: []byte(r.value), Partition: r.partition})
		}
		err = errors.Join(err, spiller.Add(batch))
	}
	if err = errors.Join(err, spiller.Flush()); err != nil {
		t.Fatal(err)
	}
	return d, spiller.Runs
}

func collect(t *testing.T, into *[]record, partition int) sortspill.Visit {
	first := true
	return func(key, value []byte, count int, newKey bool) error {
		if want := first || (*into)[len(*into)-1].key != string(key); newKey != want {
			t.Fatalf("newKey is %v at key %q", newKey, key)
		}
		first = false
		for range count {
			*into = append(*into, record{partition, string(key), string(value)})
		}
		return nil
	}
}

func randomRecords(r *rand.Rand, n, partitions int) []record {
	alphabet := []string{"\x00", "\x00\xffa", "ab", "0123456789", "abcdefghijklmnopqrstuvwxyz"}[r.IntN(5)]
	prefix := strings.Repeat("p", []int{0, 0, 3, 7, 8, 200}[r.IntN(6)])
	longest, values := 1+r.IntN(35), 1+r.IntN(3)*500
	rarity := []int{2, 300, 1 << 30}[r.IntN(3)] // of keys that leave the common prefix early
	records := make([]record, n)
	for i := range records {
		key := []byte(prefix)
		if r.IntN(rarity) == 0 {
			key = key[:r.IntN(len(key)+1)]
		}
		for range r.IntN(longest) {
			key = append(key, alphabet[r.IntN(len(alphabet))])
		}
		records[i] = record{r.IntN(partitions), string(key), strings.Repeat("v", r.IntN(2)) + fmt.Sprint(r.IntN(values))[1:]}
		switch r.IntN(400) {
		case 0:
			records[i].key += strings.Repeat("k", 65500+r.IntN(60))
		case 2:
			// Long keys that tie with each other far past what a cursor holds of them.
			records[i].key = strings.Repeat("k", []int{65520, 65536, 140_000}[r.IntN(3)]+r.IntN(9)) + alphabet[r.IntN(len(alphabet)):][:r.IntN(2)]
		case 1:
			records[i].value += strings.Repeat("w", 70000)
		}
	}
	return records
}

func model(records []record) []record {
	sorted := slices.Clone(records)
	slices.SortStableFunc(sorted, func(a, b record) int {
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.key, b.key))
	})
	return sorted
}

func TestMergeIsAStableSort(t *testing.T) {
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 1))
		partitions, fanIn := 1+r.IntN(4), 2+r.IntN(12)
		records := randomRecords(r, r.IntN(3000), partitions)
		d, runs := spill(t, records, 4096<<r.IntN(8), partitions)
		var got []record
		for partition := range partitions {
			if err := sortspill.Merge(runs, partition, d.options(1<<(14+r.IntN(10)), fanIn), collect(t, &got, partition)); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		if !slices.Equal(got, model(records)) {
			t.Fatalf("seed %d: wrong order", seed)
		}
		if d.mostOpen > fanIn || d.open != 0 || len(d.files) != len(runs) {
			t.Fatalf("seed %d: %d open at most with fan-in %d, %d left open, %d files for %d runs",
				seed, d.mostOpen, fanIn, d.open, len(d.files), len(runs))
		}
	}
}

// Grouping is given up partway through a buffer of mostly distinct keys.
func TestOrderHoldsWhenGroupingStops(t *testing.T) {
	buffer, err := sortspill.NewBuffer(16<<20, 1, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer buffer.Close()
	var records, got []record
	var batch []sortspill.Record
	for i := range 90_000 {
		r := record{0, fmt.Sprint("key-", i*7919%40_000), fmt.Sprint(i)}
		records = append(records, r)
		batch = append(batch, sortspill.Record{Key: []byte(r.key), Value: []byte(r.value)})
	}
	if buffer.Add(batch) != len(batch) {
		t.Fatal("the buffer is full")
	}
	if err := buffer.Each(0, collect(t, &got, 0)); err != nil || !slices.Equal(got, model(records)) {
		t.Fatalf("wrong order, or %v", err)
	}
}

func TestLonePartitionIgnoresThoseOfRecords(t *testing.T) {
	d, runs := spill(t, []record{{0, "a", "1"}, {5, "a", "2"}, {0, "a", "3"}, {2, "", "4"}}, 4096, 1)
	var got []record
	want := []record{{0, "", "4"}, {0, "a", "1"}, {0, "a", "2"}, {0, "a", "3"}}
	if err := sortspill.Merge(runs, 0, d.options(1<<20, 8), collect(t, &got, 0)); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, error %v", got, err)
	}
}

func TestRepeatedRecordsTakeNoRoom(t *testing.T) {
	_, runs := spill(t, slices.Repeat([]record{{0, "the", "\t1\n"}}, 100_000), 4096, 1)
	if len(runs) != 1 || runs[0].Size > 100 {
		t.Fatalf("got %+v", runs)
	}
}

func TestEveryDamageIsDetected(t *testing.T) {
	d, runs := spill(t, []record{{0, "a", "1"}, {1, "bb", "2"}, {0, "ab", "3"}, {1, "bb", "2"}}, 4096, 2)
	name := runs[0].Name
	whole := d.files[name].Bytes()
	check := func(what string) {
		t.Helper()
		var merged error
		for partition := range 2 {
			merged = errors.Join(merged, sortspill.Merge(runs, partition, d.options(1<<20, 8),
				func(_, _ []byte, _ int, _ bool) error { return nil }))
		}
		if verified := sortspill.Verify(runs[0], d.Open); !errors.Is(merged, sortspill.ErrDamaged) || !errors.Is(verified, sortspill.ErrDamaged) {
			t.Errorf("%s: Merge: %v; Verify: %v", what, merged, verified)
		}
	}
	if err := sortspill.Verify(runs[0], d.Open); err != nil {
		t.Fatal(err)
	}
	for i := range whole {
		changed := bytes.Clone(whole)
		changed[i] ^= 0x10
		d.files[name] = bytes.NewBuffer(changed)
		check(fmt.Sprint("byte ", i, " changed"))
		d.files[name] = bytes.NewBuffer(whole[:i])
		check(fmt.Sprint("cut at ", i))
	}
	d.files[name] = bytes.NewBuffer(whole)
	described := runs[0].Layout
	for i := range described {
		runs[0].Layout = described[:i]
		check(fmt.Sprint("layout cut at ", i))
	}
	runs[0].Layout = described
	delete(d.files, name)
	check("missing")
}

func TestMergeKeepsToARange(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 2))
		records := randomRecords(r, 1+r.IntN(8000), 2)
		d, runs := spill(t, records, 1<<(16+r.IntN(6)), 2)
		options := d.options(1<<22, 2+r.IntN(8))
		options.From, options.To = []byte(records[r.IntN(len(records))].key), []byte(records[r.IntN(len(records))].key)
		want := slices.DeleteFunc(model(records), func(r record) bool {
			return r.partition != 1 || r.key < string(options.From) || r.key >= string(options.To)
		})
		var got []record
		if err := sortspill.Merge(runs, 1, options, collect(t, &got, 1)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %d records, want %d; %v", seed, len(got), len(want), err)
		}
	}
}
