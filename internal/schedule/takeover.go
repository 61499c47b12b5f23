package schedule

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/internal/workdir"
)

// worthAsking is how long kept work must have taken not to be discarded unasked.
const worthAsking = time.Minute

// takeOver decides what becomes of the work that the folder holds.
func (r *run) takeOver(sources []plan.Source) (finished bool, err error) {
	if err := r.claim(); err != nil {
		return false, err
	}
	entries, err := workdir.ReadJournal[entry](r.work)
	if err != nil {
		return false, err
	}
	if entries, err = r.harvest(entries); err != nil {
		return false, err
	}
	r.ledger = newLedger(r, sources)
	if r.Target.Path != "" {
		if err := r.commit.Recover(); err != nil {
			return false, err
		}
		published := r.commit.Published()
		if published != "" && slices.ContainsFunc(entries, func(e entry) bool { return e.Staged == published }) {
			if r.Resume && entries[len(entries)-1].Print.Input == r.ledger.jobPrint {
				return true, nil
			}
			entries = nil
		}
		if err := r.Target.Check(r.env.Store); err != nil {
			return false, err
		}
	}
	var took time.Duration
	for _, e := range entries {
		took = max(took, e.Elapsed)
	}
	switch {
	case r.Resume && r.work.Outdated:
		r.console.notef("%s is from another version of mrstream, so all its work is redone", r.work.Name)
	case r.Resume && len(entries) == 0:
		r.console.notef("%s holds no finished work, so the job starts from the beginning", r.work.Name)
	case !r.Resume && !r.Restart && took > worthAsking:
		return false, fmt.Errorf("%s holds %s of work from an earlier run; add --resume to use it, or --restart to discard it", r.work.Name, text.Duration(took))
	}
	if r.Resume && len(entries) > 0 {
		r.ledger.load(entries, took)
		err = r.work.Sweep(r.ledger.paths())
	} else {
		err = r.work.Clear()
	}
	if err != nil {
		return false, err
	}
	if err := r.work.Prepare(r.TmpDir); err != nil {
		return false, err
	}
	return false, r.ship()
}

// keepWork leaves what resume and replay need. The disk may be full, so nothing
// here is allowed to hide the job's own error.
func (r *run) keepWork(cause error) {
	var keep []string
	resumable := r.Target.Path != "" && !r.streamed
	if resumable {
		keep = r.ledger.paths()
	}
	failure, _ := errors.AsType[*Failure](cause)
	script, replayable := errors.AsType[*task.ScriptError](cause)
	if replayable {
		keep = append(keep, failure.Spec.Inputs()...)
	} else if r.Target.Path == "" {
		_ = r.work.Remove()
		return
	}
	defer r.work.Close()
	_ = r.work.Sweep(keep)
	if replayable {
		dir, _ := os.Getwd()
		if r.work.SaveFailure(workdir.Failure{Spec: failure.Spec, Role: script.Role, Dir: dir}) == nil {
			failure.Replay = r.work.Name
		}
	}
	r.summary.Kept = &Kept{Name: r.work.Name, Size: r.work.Size(), Resumable: resumable}
}
