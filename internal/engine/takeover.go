package engine

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/workdir"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// worthAsking is how long kept work must have taken not to be discarded unasked.
const worthAsking = time.Minute

func (r *run) openWork() (err error) {
	if r.Target.Path == "" {
		r.work, err = workdir.OpenPrivate(r.env.Store, r.privateParent())
	} else {
		r.work, err = workdir.Open(r.env.Store, workdir.For(r.Target.Path))
	}
	if errors.Is(err, workdir.ErrBusy) {
		return fmt.Errorf("another job is writing %s (%w); wait for it, or choose another output", r.Target.Path, err)
	}
	if err == nil {
		r.newLedger()
	}
	return err
}

func (r *run) newLedger() {
	r.ledger = ledger.New(r.env.Store, r.work.Journal())
	r.ledger.Resumable = r.resumable()
}

func (r *run) closeWork() {
	r.ledger.Close()
	r.work.Close()
}

func (r *run) removeWork() error {
	r.ledger.Close()
	return r.work.Remove()
}

// earlierWork sums up the journal that an earlier run has left.
type earlierWork struct {
	entries int
	took    time.Duration
	// staged has the identities of the outputs that it got ready to commit. If that was the last
	// that it did, stagedJob is the digest of its job.
	staged    []string
	stagedJob string
}

func (w *earlierWork) add(e *ledger.Entry) {
	w.entries++
	w.took, w.stagedJob = max(w.took, e.Elapsed), ""
	if e.Staged != "" {
		w.staged, w.stagedJob = append(w.staged, e.Staged), e.Fingerprint.Input
	}
}

// takeOver decides what becomes of the work that the folder holds. It reports finished if that
// work is this very job's, and its output is in place.
func (r *run) takeOver() (finished bool, err error) {
	if err := r.claim(); err != nil {
		return false, err
	}
	var earlier earlierWork
	if r.work.IsThisVersion() {
		if err := r.ledger.Load(earlier.add); err != nil {
			return false, err
		}
	}
	if err := r.recoverTasks(&earlier); err != nil {
		return false, err
	}
	if r.Target.Path != "" {
		if err := r.commit.Recover(); err != nil {
			return false, err
		}
		if len(earlier.staged) > 0 && slices.Contains(earlier.staged, r.commit.Published()) {
			if r.Resume && earlier.stagedJob == r.digestJob() {
				return true, nil
			}
			earlier = earlierWork{}
		}
		if err := r.Target.Check(r.env.Store); err != nil {
			return false, err
		}
	}
	switch {
	case r.Resume && r.work.Outdated:
		r.console.notef("%s is from another version of mrstream, so all its work is redone", r.work.Name)
	case r.Resume && earlier.entries == 0:
		r.console.notef("%s holds no finished work, so the job starts from the beginning", r.work.Name)
	case !r.Resume && !r.Restart && earlier.took > worthAsking:
		return false, fmt.Errorf("%s holds %s of work from an earlier run; add --resume to use it, or --restart to discard it", r.work.Name, text.Duration(earlier.took))
	}
	if r.Resume && earlier.entries > 0 {
		r.resumed, r.elapsedBefore = true, earlier.took
		err = r.sweep(nil)
	} else {
		r.ledger.Close()
		r.newLedger()
		err = r.work.Clear()
	}
	if err != nil {
		return false, err
	}
	return false, r.openExecutor()
}

// sweep removes what tasks have written, except the given files and what a resumed job could use.
func (r *run) sweep(keep []string) error {
	for _, step := range r.steps {
		if !r.resumable() {
			break
		}
		if err := step.eachEntry(func(e *ledger.Entry) { keep = append(keep, e.Result.Paths()...) }, step.merges()); err != nil {
			return err
		}
	}
	if r.resumable() {
		written, err := r.written()
		if err != nil {
			return err
		}
		for _, file := range written {
			keep = append(keep, file.Path)
		}
		for _, folder := range r.work.RemoteScratch() {
			keep = append(keep, stores.Join(folder, copiesName))
		}
	}
	return r.work.Sweep(keep)
}

// keepWork leaves what resume and replay need. The disk may be full, so nothing
// here is allowed to hide the job's own error.
func (r *run) keepWork(cause error) {
	var keep []string
	failure, _ := errors.AsType[*TaskError](cause)
	script, byScript := errors.AsType[*task.ScriptError](cause)
	replayable := byScript && failure != nil
	if replayable {
		keep = failure.Spec.Inputs()
	} else if r.Target.Path == "" {
		_ = r.removeWork()
		return
	}
	defer r.closeWork()
	_ = r.sweep(keep)
	r.saveKeptRuns(keep)
	if replayable && !r.hasUnsaved(failure.Spec.Runs) {
		dir, _ := os.Getwd()
		if r.work.SaveFailure(workdir.Failure{Spec: failure.Spec, Role: script.Role, Dir: dir, Apart: failure.Apart}) == nil {
			failure.Replay = r.work.Name
		}
	}
	r.summary.Kept = &Kept{Name: r.work.Name, Remote: r.work.Remote(), Size: r.work.Size(), Resumable: r.resumable()}
}
