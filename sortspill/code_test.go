package sortspill_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/sortspill"
)

// A merge codes keys in columns of four bytes, and tells columns apart up to about 32 KiB. These
// keys end and differ at every place around the first columns, that limit, and a block's.
func TestKeysThatEndAroundAColumn(t *testing.T) {
	for _, stem := range []int{0, 32_750, 65_510} {
		r := rand.New(rand.NewPCG(uint64(stem), 5))
		records := make([]record, 300)
		for i := range records {
			key := strings.Repeat("\x00", stem+r.IntN(14)) + fmt.Sprint(r.IntN(900) + 100)[:r.IntN(4)]
			records[i] = record{0, key, fmt.Sprint(i, strings.Repeat("v", r.IntN(2)*stem*4))}
		}
		want := model(records)
		d, runs := spill(t, records, 4096+4*stem, 1)
		compacted, err := sortspill.Compact(runs, d.options(1<<30, 3))
		if err != nil {
			t.Fatal(err)
		}
		for _, runs := range [][]sortspill.Run{runs, {compacted}} {
			var got []record
			options := d.options(1<<30, 1000)
			for _, end := range []int{40, 170, 171, 260, len(want)} {
				options.From, options.To = options.To, nil
				if end < len(want) {
					options.To = []byte(want[end].key)
				}
				if err := sortspill.Merge(runs, 0, options, collect(t, &got, 0)); err != nil {
					t.Fatal(err)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("after %d bytes, in %d runs: %d records of %d, or in the wrong order", stem, len(runs), len(got), len(want))
			}
		}
	}
}

func TestMoreRunsThanAreMergedAtOnce(t *testing.T) {
	d, pair := spill(t, []record{{0, "b", strings.Repeat("v", 4096)}, {0, "a", ""}}, 4096, 1)
	runs := append(slices.Repeat(pair[1:], sortspill.MaxFanIn), pair[0])
	var got []record
	options := d.options(1<<40, len(runs))
	if err := sortspill.Merge(runs, 0, options, collect(t, &got, 0)); err != nil || len(got) != len(runs) || got[len(got)-1].key != "b" {
		t.Errorf("%d records of %d, or in the wrong order; %v", len(got), len(runs), err)
	}
	if _, err := sortspill.Divide(runs, 0, options, nil); err == nil {
		t.Error("a division took them all")
	}
}
