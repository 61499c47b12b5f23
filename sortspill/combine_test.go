package sortspill_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mrstream/mrstream/sortspill"
)

func merged(t *testing.T, d *disk, runs []sortspill.Run, partitions int) (got []record) {
	t.Helper()
	for partition := range partitions {
		if err := sortspill.Merge(runs, partition, d.options(1<<20, 8), collect(t, &got, partition)); err != nil {
			t.Fatal(err)
		}
	}
	return got
}

// joinValues makes one record of each key in sorted records.
func joinValues(sorted []record) (joined []record) {
	for _, r := range sorted {
		last := len(joined) - 1
		if last >= 0 && joined[last].key == r.key && joined[last].partition == r.partition {
			joined[last].value += r.value
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

// Joining text shows a value that is lost, doubled or out of order.
func TestCombineKeepsEveryValueInOrder(t *testing.T) {
	join := func(kept, added []byte) []byte {
		if len(kept)+len(added) > 40 {
			return nil
		}
		return append(append([]byte{}, kept...), added...)
	}
	saved := 0
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 7))
		partitions := 1 + r.IntN(3)
		records := randomRecords(r, r.IntN(3000), partitions)
		d, runs := spillCombining(t, records, 4096<<r.IntN(8), partitions, join)
		got := merged(t, d, runs, partitions)
		if !slices.Equal(joinValues(got), joinValues(model(records))) {
			t.Fatalf("seed %d: wrong values", seed)
		}
		saved += len(records) - len(got)
	}
	if saved == 0 {
		t.Fatal("no values were combined")
	}
}

func TestCompactKeepsPartitionsAndOrder(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 8))
		partitions := 1 + r.IntN(4)
		records := randomRecords(r, 1+r.IntN(2000), partitions)
		d, runs := spill(t, records, 4096<<r.IntN(4), partitions)
		run, err := sortspill.Compact(runs, d.options(1<<20, 2+r.IntN(8)))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if !slices.Equal(merged(t, d, []sortspill.Run{run}, partitions), model(records)) || len(d.files) != len(runs)+1 {
			t.Fatalf("seed %d: wrong order, or %d files for %d runs", seed, len(d.files), len(runs))
		}
	}
}
