package engine

import (
	"errors"
	"io/fs"

	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

// maxRepairs bounds how often a step goes back to its maps, should a disk keep losing runs.
const maxRepairs = 2

// dropLostRuns readies the step to make the runs again that a task has found lost. It returns
// that task's error if they cannot be made.
func (s *stepRun) dropLostRuns(loss error) error {
	r := s.run
	if s.repairs == maxRepairs || s.printed {
		return loss
	}
	cause := loss
	if failed, ok := errors.AsType[*TaskError](loss); ok {
		cause = failed.Err
	}
	needed := needs{runs: true, suspect: task.NewFailure(cause).Run}
	merged := r.ledger.Count(s.merges())
	if err := s.verify(s.merges(), needed); err != nil {
		return err
	}
	canMap := !r.streamed && !s.inputGone
	switch {
	case r.ledger.Count(s.merges()) < merged:
		r.console.warnf("%v; running its merge task again", cause)
	case canMap:
		r.console.warnf("%v; running its map task again", cause)
	default:
		return loss
	}
	if s.prints(s.reduces()) {
		for partition := range s.step.Shuffle.Partitions {
			r.ledger.Drop(task.ID{Step: s.step.Number, Reduce: true, Index: partition}) // What it printed was held, and is gone.
		}
	}
	if !canMap {
		return nil
	}
	return s.verify(s.maps(), needed)
}

// isIntact reads a run through. On a cluster that would bring all the job's data to this machine,
// so the size is enough there: the tasks that read the run check the rest. Only a step whose
// first repair has not helped reads them all.
func (s *stepRun) isIntact(run sortspill.Run, suspect string) (bool, error) {
	r := s.run
	if r.isRemote() && run.Name != suspect && s.repairs == 0 {
		info, err := r.env.Store.Stat(run.Name)
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		return info.Size == run.Size, err
	}
	err := sortspill.Verify(run, task.OpenRun(r.ctx, r.env.Store))
	if errors.Is(err, sortspill.ErrDamaged) {
		return false, nil
	}
	return err == nil, err
}
