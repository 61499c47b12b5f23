package plan

import "github.com/mrstream/mrstream/internal/task"

// Surplus returns how much of a phase's memory can hold sorted runs instead, if each task is as
// well off with ample bytes beyond its least. Tasks keep a quarter of what they had beyond that
// least, since long records and a merge's threads put more to use.
func (d Division) Surplus(step *task.Step, reduce bool, ample int64) int64 {
	spare := d.Share.Memory - d.Share.Decoder - step.LeastMemory(reduce)
	return max(0, spare-max(ample, spare/4)) * int64(d.Slots)
}

// Less returns the division without so many bytes of its surplus.
func (d Division) Less(held int64) Division {
	d.Share.Memory -= (held + int64(d.Slots) - 1) / int64(d.Slots)
	return d
}
