package engine

import (
	"time"

	"github.com/mrstream/mrstream/internal/task"
)

// A Pace is how the time of a phase's successful map attempts went with their size.
type Pace struct {
	Tasks int
	// Busy is the sum of their times.
	Busy time.Duration

	shortest          time.Duration
	smallest, largest sizedTime
}

type sizedTime struct {
	bytes int64
	took  time.Duration
}

func (p *Pace) add(spec task.Spec, took time.Duration) {
	this := sizedTime{took: took}
	for _, split := range spec.Splits {
		this.bytes += split.Length
	}
	if p.Tasks == 0 {
		p.shortest, p.smallest, p.largest = took, this, this
	}
	if this.bytes < p.smallest.bytes {
		p.smallest = this
	}
	if this.bytes > p.largest.bytes {
		p.largest = this
	}
	p.Tasks, p.Busy, p.shortest = p.Tasks+1, p.Busy+took, min(p.shortest, took)
}

// Fixed estimates the time that a task takes whatever its size. Tasks of like size show that only
// if they are too small for their bytes to matter.
func (p Pace) Fixed() time.Duration {
	const small = 1 << 20
	least, most := p.smallest, p.largest
	switch {
	case most.bytes > 2*least.bytes:
		perByte := float64(most.took-least.took) / float64(most.bytes-least.bytes)
		return min(p.shortest, least.took-time.Duration(perByte*float64(least.bytes)))
	case most.bytes <= small:
		return p.shortest
	}
	return 0
}
