package sortspill_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mrstream/mrstream/sortspill"
)

// mergeRanges merges all the ranges of a division at once, and returns the records of each.
func mergeRanges(t *testing.T, d *sortspill.Division, partition int, size int64) ([][]record, error) {
	defer d.Close()
	var merges []func(sortspill.Visit) error
	for {
		merge, err := d.Next(size)
		if err != nil {
			return nil, err
		}
		if merge == nil {
			break
		}
		merges = append(merges, merge)
	}
	ranges, errs := make([][]record, len(merges)), make([]error, len(merges))
	var lanes sync.WaitGroup
	for lane := range 4 {
		lanes.Go(func() {
			for i := lane; i < len(merges); i += 4 {
				errs[i] = merges[i](collect(t, &ranges[i], partition))
			}
		})
	}
	lanes.Wait()
	return ranges, errors.Join(errs...)
}

func TestADivisionVisitsWhatAMergeDoes(t *testing.T) {
	divided := 0
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 4))
		records := randomRecords(r, 1+r.IntN(5000), 3)
		d, runs := spillForRanges(t, records, 2+r.IntN(200))
		nameLength, partition := 1+r.IntN(12), r.IntN(3)
		groupOf := func(start []byte) []byte { return start[:min(len(start), nameLength)] }
		var read, told atomic.Int64
		options := d.options(1<<30, 1000)
		if seed%3 == 0 {
			from, to := records[r.IntN(len(records))].key, records[r.IntN(len(records))].key
			options.From, options.To = []byte(min(from, to)), []byte(max(from, to))
		}
		var want []record
		options.Progress = func(bytes int64) { read.Add(bytes) }
		err := sortspill.Merge(runs, partition, options, collect(t, &want, partition))
		options.Progress = func(bytes int64) { told.Add(bytes) }
		division, unopened := sortspill.Divide(runs, partition, options, groupOf)
		if err = errors.Join(err, unopened); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		ranges, err := mergeRanges(t, division, partition, 1+r.Int64N(5000))
		if got := slices.Concat(ranges...); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: %d records of %d, or in the wrong order; %v", seed, len(got), len(want), err)
		}
		if d.open != 0 || options.To == nil && told.Load() != read.Load() {
			t.Errorf("seed %d: %d files are left open, and progress was %d of %d bytes", seed, d.open, told.Load(), read.Load())
		}
		ranges = slices.DeleteFunc(ranges, func(records []record) bool { return len(records) == 0 })
		for i := 1; i < len(ranges); i++ {
			last, first := ranges[i-1][len(ranges[i-1])-1].key, ranges[i][0].key
			if divided++; bytes.Equal(groupOf([]byte(last)), groupOf([]byte(first))) {
				t.Fatalf("seed %d: the group of %.40q is in two ranges", seed, first)
			}
		}
	}
	if divided < 100 {
		t.Errorf("only %d ranges followed another", divided)
	}
}

// A watchedFile fails a read of what has been passed.
type watchedFile struct {
	sortspill.File
	passed int64
	read   *int
}

func (f *watchedFile) Passed(_, to int64) { f.passed = to }

func (f *watchedFile) ReadAt(p []byte, at int64) (int, error) {
	if at < f.passed {
		return 0, fmt.Errorf("byte %d is read after %d are passed", at, f.passed)
	}
	*f.read += len(p)
	return f.File.ReadAt(p, at)
}

func TestRangesAreEvenAndReadLittleInVain(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 5))
	records := make([]record, 100_000)
	for i := range records {
		records[i] = record{0, fmt.Sprint(r.Uint64()), fmt.Sprintf("%080d", i)}
	}
	d, runs := spillForRanges(t, records, 30)
	var files []*watchedFile
	read, total, options := 0, int64(0), d.options(0, 0)
	options.Open = func(name string) (sortspill.File, error) {
		file, err := d.Open(name)
		files = append(files, &watchedFile{File: file, read: &read})
		return files[len(files)-1], err
	}
	for _, run := range runs {
		total += run.Size
	}
	division, err := sortspill.Divide(runs, 0, options, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer division.Close()
	for i := range 10 {
		var got []record
		merge, err := division.Next(total / 10)
		if err == nil {
			err = merge(collect(t, &got, 0))
		}
		if err != nil || len(got) < 8_000 || len(got) > 12_000 {
			t.Fatalf("range %d has %d records; %v", i, len(got), err)
		}
	}
	if int64(read) > total*5/4 || files[0].passed < runs[0].Size*3/4 {
		t.Errorf("%d bytes of %d were read, and %d of the first run's %d passed", read, total, files[0].passed, runs[0].Size)
	}
}

func TestADivisionDetectsDamage(t *testing.T) {
	records := recordsToDamage()
	d, runs := spillForRanges(t, records, 10)
	content := d.files[runs[0].Name].Bytes()
	for i := range content {
		content[i] ^= 0x10
		var ranges [][]record
		division, err := sortspill.Divide(runs, 0, d.options(0, 0), nil)
		if err == nil {
			ranges, err = mergeRanges(t, division, 0, 1)
		}
		if d.open != 0 || !errors.Is(err, sortspill.ErrDamaged) && !slices.Equal(slices.Concat(ranges...), records) {
			t.Errorf("byte %d changed: %d files are left open; %v", i, d.open, err)
		}
		content[i] ^= 0x10
	}
}
