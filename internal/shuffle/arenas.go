package shuffle

import (
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/sortspill"
)

// Arenas are the sort buffers that one worker uses for task after task of a step.
type Arenas struct {
	spill   *sortspill.Buffer
	combine *sortspill.Buffer
	counter repeatCounter
}

const (
	// usualArena is where fewer runs stop paying for more memory to clear and to miss in.
	usualArena = 32 << 20
	maxArena   = 1 << 30
	// The counter's table gets one part in repeatsShare, up to mostRepeats bytes.
	repeatsShare, mostRepeats = 9, 4 << 20
)

// AmpleArenas returns the size beyond which NewArenas has no use for more.
func AmpleArenas(input int64, combines bool) int64 {
	if combines {
		return 2*largestArena(input) + mostRepeats
	}
	return largestArena(input) + mostRepeats
}

// largestArena returns the most that a buffer takes for tasks of about so much input. Large splits
// mean a large job, where every reducer pays for every run, so they get the room to make just one.
func largestArena(input int64) int64 {
	if input > 2*usualArena {
		return min(2*input, maxArena)
	}
	return usualArena
}

// NewArenas divides size bytes among the buffers that a step needs, for tasks of about so much input.
func NewArenas(spec Spec, size int, input int64, combines bool) (_ *Arenas, err error) {
	a, most := &Arenas{}, int(largestArena(input))
	if spec.packing() == keyPrefix { // No other records are counted.
		if a.counter.table, err = memory.Alloc(min(size/repeatsShare, mostRepeats)); err != nil {
			return nil, err
		}
		size -= len(a.counter.table)
	}
	if combines {
		size /= 2
		if a.combine, err = sortspill.NewBuffer(min(size, most), spec.combinedPartitions(), spec.partitionOf()); err != nil {
			a.Free()
			return nil, err
		}
	}
	if a.spill, err = sortspill.NewBuffer(min(size, most), spec.storedPartitions(), spec.partitionOf()); err != nil {
		a.Free()
		return nil, err
	}
	return a, nil
}

// Free releases the buffers.
func (a *Arenas) Free() {
	memory.Free(a.counter.table)
	a.counter.table = nil
	for _, buffer := range []*sortspill.Buffer{a.spill, a.combine} {
		if buffer != nil {
			buffer.Close()
		}
	}
}
