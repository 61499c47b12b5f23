package plan_test

import (
	"testing"

	"github.com/mrstream/mrstream/internal/engine/plan"
)

func TestGroupSizes(t *testing.T) {
	for name, c := range map[string]struct {
		runs, reducers int
		size           int64
		overNetwork    bool
		want           int
	}{
		"10 TB":                 {37_253, 1000, 256 << 20, true, 63},
		"400 by 200":            {400, 200, 32 << 20, true, 20},
		"on a local disk":       {400, 200, 32 << 20, false, 1},
		"large pieces":          {400, 200, 200 << 20, true, 1},
		"few pieces":            {40, 100, 1 << 20, true, 1},
		"few runs":              {15, 5000, 1 << 20, true, 1},
		"too many to list":      {250_000, 1, 100, false, 500},
		"too many, large, each": {250_000, 1, 1 << 30, false, 6},
	} {
		rule, size := plan.Budget{Memory: 64 << 20}.Grouping(c.runs, int64(c.runs)*c.size, c.reducers, c.overNetwork), 1
		for !rule.IsFull(size, int64(size)*c.size) {
			size++
		}
		if size != c.want {
			t.Errorf("%s: groups of %d, want %d", name, size, c.want)
		}
	}
}
