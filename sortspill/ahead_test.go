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
	"time"

	"github.com/mrstream/mrstream/sortspill"
)

// A farFile counts the reads that don't follow the one before, each of which is a request to a remote store.
type farFile struct {
	*bytes.Reader
	next     int64
	requests *atomic.Int64
	// first, if set, is called before the first read.
	first func()
}

func (f *farFile) ReadAt(p []byte, at int64) (int, error) {
	if f.next < 0 && f.first != nil {
		f.first()
	}
	if at != f.next {
		f.requests.Add(1)
	}
	f.next = at + int64(len(p))
	return f.Reader.ReadAt(p, at)
}

func (*farFile) Close() error { return nil }

func (d *disk) far(requests *atomic.Int64, first func()) sortspill.MergeOptions {
	options := d.options(1<<30, 1000)
	options.Open = func(name string) (sortspill.File, error) {
		return &farFile{bytes.NewReader(d.files[name].Bytes()), -1, requests, first}, nil
	}
	return options
}

func spreadRecords(n, partitions int) (records []record) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		records = append(records, record{r.IntN(partitions), fmt.Sprint("key", r.IntN(500)), fmt.Sprint(i)})
	}
	return records
}

func TestCompactReadsEachRunThroughAndSparesTheIndexRead(t *testing.T) {
	const partitions = 50
	records := spreadRecords(20_000, partitions)
	d, runs := spill(t, records, 32<<10, partitions)
	var requests atomic.Int64
	options := d.far(&requests, nil)
	options.Ahead = 4
	run, err := sortspill.Compact(runs, options)
	if got := requests.Swap(0); err != nil || len(runs) < 10 || got != int64(2*len(runs)) {
		t.Fatalf("%d requests for %d runs: %v", got, len(runs), err)
	}
	for _, perPartition := range []int64{1, 2} {
		var got []record
		for partition := range partitions {
			err = errors.Join(err, sortspill.Merge([]sortspill.Run{run}, partition, options, collect(t, &got, partition)))
		}
		if made := requests.Swap(0); err != nil || !slices.Equal(got, model(records)) || made != perPartition*partitions {
			t.Errorf("%d records in %d requests, with an Index of %d bytes: %v", len(got), made, len(run.Index), err)
		}
		run.Index = nil
	}
}

func TestReadsOverlapUpToAhead(t *testing.T) {
	const ahead = 5
	records := spreadRecords(20_000, 1)
	d, runs := spill(t, records, 32<<10, 1)
	var requests, waiting atomic.Int64
	all := make(chan struct{})
	release := sync.OnceFunc(func() { close(all) })
	defer time.AfterFunc(time.Minute, func() { t.Error("the reads did not overlap"); release() }).Stop()
	options := d.far(&requests, func() {
		defer waiting.Add(-1)
		if n := waiting.Add(1); n > ahead {
			t.Errorf("%d reads at once", n)
		} else if n == ahead {
			release()
		}
		<-all
	})
	options.Ahead = ahead
	var got []record
	if err := sortspill.Merge(runs, 0, options, collect(t, &got, 0)); err != nil || !slices.Equal(got, model(records)) {
		t.Errorf("%d records: %v", len(got), err)
	}
}

func TestCompactNoticesDamageInAnyPartition(t *testing.T) {
	d, runs := spill(t, spreadRecords(300, 7), 4096, 7)
	content := d.files[runs[1].Name].Bytes()
	for at := range content {
		content[at] ^= 4
		if _, err := sortspill.Compact(runs[:2], d.options(1<<20, 8)); !errors.Is(err, sortspill.ErrDamaged) || d.open != 0 {
			t.Fatalf("byte %d of %d: %v, with %d files open", at, len(content), err, d.open)
		}
		content[at] ^= 4
	}
}
