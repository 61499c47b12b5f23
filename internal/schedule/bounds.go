package schedule

import (
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

// keyBounds are where range partitions meet. There are fewer if the keys run out.
type keyBounds struct {
	ranged bool
	keys   [][]byte
}

func (s *stepRun) findBounds(share task.Share, runs []sortspill.Run) (keyBounds, error) {
	if !s.step.Shuffle.IsRanged() {
		return keyBounds{}, nil
	}
	spec := (&phase{stepRun: s, share: share}).newSpec(task.ID{Step: s.step.Number, Reduce: true, Index: -1})
	spec.Number, spec.Runs, spec.FindBounds = -1, runs, true
	result, err := s.executor.Run(s.ctx, spec, task.Live{})
	return keyBounds{true, result.Bounds}, err
}

func (b keyBounds) of(partition int) (from, to []byte) {
	if !b.ranged {
		return nil, nil
	}
	if partition > len(b.keys) {
		return []byte{0}, []byte{0}
	}
	if partition > 0 {
		from = b.keys[partition-1]
	}
	if partition < len(b.keys) {
		to = b.keys[partition]
	}
	return from, to
}
