package shuffle

import (
	"bytes"
	"math"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/sortspill"
)

// A Load is what one reducer merges.
type Load struct {
	// Bytes estimates how much of the runs is the reducer's.
	Bytes int64
	// Longest is the longest record. LaneMemory is what merging one range holds, and Waste about what it reads in vain.
	Longest           int
	LaneMemory, Waste int64
}

// runBlock is the largest block of a run, and about the distance between those that its table lists.
const runBlock = 64 << 10

// LoadOf returns the load of one of so many reducers.
func LoadOf(runs []sortspill.Run, reducers int, compressed bool) (l Load) {
	for i := range runs {
		own, longest := runs[i].Size/int64(reducers), runs[i].Longest
		l.Bytes, l.Longest = l.Bytes+own, max(l.Longest, longest)
		l.Waste += min(own, int64(max(runBlock, longest)))
		// A block, the key as it grows, and a cursor. The division has a bound and a cursor of its own.
		l.LaneMemory += min(runs[i].Size, runBlock) + 3*int64(min(longest, runBlock)) + 1024
		if compressed {
			l.LaneMemory += 2 * runBlock
		}
	}
	// A record is loaded, put together, and held a few times over by a built-in reducer.
	l.LaneMemory += 2*memory.BlockSize + LaneCopies*int64(l.Longest)
	return l
}

// LaneCopies is how many times the longest record a lane has room for.
const LaneCopies = 12

// A range's size is a multiple of the load's Waste. It is as large as still gives each lane several
// ranges, within these limits.
const (
	leastOverWaste, mostOverWaste = 2, 4
	rangesPerLane                 = 4
	leastRange                    = 1 << 20
)

// A range's output may be larger than its runs, which hold shared starts of keys and repeated records
// only once. There is room for so many times their size, at least and at most.
const leastGrowth, mostGrowth = 1.25, 4

// Plan returns up to most lanes that fit in so much memory. If two don't, or would not pay, it returns OneLane.
func (l Load) Plan(most int, memory int64) Lanes {
	least := max(leastRange, leastOverWaste*l.Waste)
	for count := int(min(int64(most), l.Bytes/least)); count > 1; count-- {
		lanes := Lanes{Count: count}
		room := ((memory-int64(count)*l.LaneMemory)/int64(lanes.window())/pageSize - pagesInUse) * pageSize
		size := max(least, min(l.Bytes/int64(rangesPerLane*count), mostOverWaste*l.Waste))
		lanes.RangeSize = min(size, int64(float64(room)/leastGrowth))
		if lanes.RangeSize >= least {
			lanes.Pages = int(min(room, mostGrowth*lanes.RangeSize) / pageSize)
			return lanes
		}
	}
	return OneLane
}

// Ample returns about the least memory in which as many lanes fit as would in any, up to most.
func (l Load) Ample(most int) int64 {
	best, memory := l.Plan(most, math.MaxInt64/2).Count, l.LaneMemory
	for l.Plan(most, memory).Count < best {
		memory += memory / 8
	}
	return memory
}

// GroupOfStart returns the function with which [sortspill.Divide] keeps groups whole, or nil if each key is a group.
func (s Spec) GroupOfStart() func(keyStart []byte) []byte {
	switch {
	case s.Aggregates:
		return func(start []byte) []byte {
			if end := bytes.IndexByte(start, 0); end >= 0 {
				return start[:end+1]
			}
			return start
		}
	case s.Summary.IsSet(), s.Wire.Framing == record.Lines && s.Order.SortsWithinGroups():
		// The values that a summary counts as distinct follow their group's key.
		return order.NewEncoder(s.Order).GroupOfStart
	}
	return nil
}
