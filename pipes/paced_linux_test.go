package pipes

import (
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
