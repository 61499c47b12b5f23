package batch

import (
	"cmp"

	"github.com/mrstream/mrstream/internal/task"
)

const (
	// batchBytes is about half a minute of work for a script, which makes the seconds
	// that a cluster takes to start a process matter little.
	batchBytes = 512 << 20
	// taskBytes stands for the cost of starting a task, however small.
	taskBytes = 1 << 20
)

// runBytes returns a reduce task's even part of the runs, for weightOf.
func runBytes(spec task.Spec) (bytes int64) {
	runs := sharedRuns(spec)
	if len(runs) == 0 {
		return 0
	}
	for _, run := range runs {
		bytes += run.Size
	}
	return bytes / int64(spec.Step.Shuffle.Partitions)
}

// weightOf estimates a task's work in bytes, given runBytes of any task of its phase.
func weightOf(spec task.Spec, ofRuns int64) int64 {
	bytes := taskBytes + cmp.Or(spec.Weight, ofRuns)
	for _, split := range spec.Splits {
		bytes += split.Length
	}
	for _, cut := range spec.Cuts {
		bytes += cut.Size()
	}
	return bytes
}

// pack cuts tasks, in order, into batches of like weight, and returns their lengths. It
// makes a batch for each of the slots if there are tasks enough, and more where they
// would be too heavy or have more than longest tasks.
func pack(weights []int64, slots, longest int) (lengths []int) {
	var left int64
	for _, weight := range weights {
		left += weight
	}
	for len(weights) > 0 {
		slots = max(slots, 1)
		target := min(left/int64(slots), batchBytes)
		n, weight := 1, weights[0]
		for n < longest && len(weights)-n >= slots && weight+weights[n]/2 <= target {
			n, weight = n+1, weight+weights[n]
		}
		lengths, weights, left, slots = append(lengths, n), weights[n:], left-weight, slots-1
	}
	return lengths
}
