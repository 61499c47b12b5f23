package pipes

import (
	"runtime"
	"testing"
	"time"
)

func TestNapsSettleNearHalfAPipe(t *testing.T) {
	const capacity = 1 << 20
	for _, perMillisecond := range []int{100 << 10, 400 << 10, 2 << 20} {
		nap, moved := longestNap, 4096
		for range 20 {
			nap = nextNap(nap, moved, capacity)
			moved = min(capacity, int(time.Duration(perMillisecond)*nap/time.Millisecond))
		}
		if moved < capacity/4 || moved > capacity*3/5 {
			t.Errorf("at %d bytes a millisecond, naps of %s move %d", perMillisecond, nap, moved)
		}
	}
	if nap := nextNap(0, 128<<10, capacity); nap != 0 {
		t.Errorf("a command that moves large blocks gets naps of %s", nap)
	}
}

func TestManyEndsDoNotEachHoldAThread(t *testing.T) {
	before, paced := pacedEnds.Load(), 0
	var ends []end
	for range 4*runtime.GOMAXPROCS(0) + 5 {
		ours, theirs, err := newEnd(0, true)
		if err != nil {
			t.Fatal(err)
		}
		theirs.Close()
		if _, ok := ours.(*pacedEnd); ok {
			paced++
		}
		ends = append(ends, ours, ours) // A command's stdin is closed twice.
	}
	for _, e := range ends {
		e.Close()
	}
	if paced != 4*runtime.GOMAXPROCS(0) || pacedEnds.Load() != before {
		t.Errorf("%d were paced, and %d still count as open", paced, pacedEnds.Load()-before)
	}
}
