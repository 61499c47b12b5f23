package tally

import (
	"math"
	"testing"
)

func TestCounterOverflow(t *testing.T) {
	for _, c := range []struct {
		a, b int64
		fits bool
	}{
		{math.MaxInt64, math.MaxInt64, false}, {math.MaxInt64, 1, false}, {math.MinInt64, -1, false}, {math.MinInt64, math.MinInt64, false},
		{math.MaxInt64, 0, true}, {math.MaxInt64, math.MinInt64, true}, {math.MinInt64 + 1, -1, true},
	} {
		counters, want := Counters{{"g", "n", c.a}}, c.a
		if c.fits {
			want += c.b
		}
		if err := counters.Add(Counter{"g", "n", c.b}, 1); (err == nil) != c.fits || counters[0].Value != want {
			t.Errorf("%d + %d = %d, error %v", c.a, c.b, counters[0].Value, err)
		}
	}
}
