package engine

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/executor"
)

// executorFolder is the executor's own part of the work folder.
func (r *run) executorFolder() string { return filepath.Join(r.work.Path, "cluster") }

func (r *run) openExecutor() {
	r.executor = r.Executor.Open(executor.Config{
		Dir: r.executorFolder(), Store: r.env.Store, Status: r.console.setStatus,
		Note: func(text string) { r.console.notef("%s", text) },
		Warn: func(text string) { r.console.warnf("%s", text) },
	})
}

// isRemote reports whether tasks run on other machines.
func (r *run) isRemote() bool { return r.Executor.Traits().Remote }

// privateParent is where a job without an output has its work folder, which nodes must see.
func (r *run) privateParent() string {
	if r.isRemote() {
		return "."
	}
	return os.TempDir()
}

// inFlight returns how many of a phase's tasks are with the executor at once.
func (r *run) inFlight(slots, tasks int) int {
	traits := r.Executor.Traits()
	if tasks == 0 {
		return cmp.Or(traits.ChunksInFlight, slots)
	}
	return cmp.Or(min(tasks, traits.InFlight), slots)
}

// cutters returns how many streams may be open at once. They are always cut on this machine.
func (r *run) cutters(slots int) int {
	if r.isRemote() {
		return plan.Cores
	}
	return slots
}

// recoverTasks stops what a killed job left running on a cluster, and enters what its tasks went
// on to finish.
func (r *run) recoverTasks(earlier *earlierWork) error {
	finished, err := r.executor.Recover(r.ctx)
	if err != nil || r.work.Outdated {
		return err
	}
	for _, done := range finished {
		e := ledger.Entry{ID: done.ID, Result: done.Result}
		known, err := r.ledger.Get(e.ID)
		if err != nil {
			return err
		}
		if known != nil && slices.Equal(known.Result.Paths(), e.Result.Paths()) || json.Unmarshal([]byte(done.Fingerprint), &e.Fingerprint) != nil {
			continue
		}
		r.ledger.Drop(e.ID)
		if _, err := r.ledger.Accept(e); err != nil {
			return err
		}
		earlier.add(&e)
	}
	return r.env.Store.Remove(r.executorFolder())
}
