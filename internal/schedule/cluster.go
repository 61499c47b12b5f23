package schedule

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/executor/slurm"
	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/task"
)

// Cluster says how tasks are submitted.
type Cluster = slurm.Options

// factory recovers Slurm's tasks for a local job too, since its earlier run may have been there.
func (r *run) factory() executor.Factory {
	if r.Cluster != nil {
		return r.Cluster
	}
	return executor.LocalFactory{Earlier: Cluster{}}
}

func (r *run) clusterFolder() string { return filepath.Join(r.work.Path, "cluster") }

func (r *run) newExecutor() executor.Executor {
	if r.env.Executor != nil {
		return r.env.Executor
	}
	return r.factory().Open(executor.Config{
		Dir: r.clusterFolder(), Store: r.env.Store, Status: r.console.setStatus,
		Note: func(text string) { r.console.notef("%s", text) },
		Warn: func(text string) { r.console.warnf("%s", text) },
	})
}

// privateParent is where a job without an output has its work folder, which nodes must see.
func (r *run) privateParent() string {
	if r.factory().Traits().Remote {
		return "."
	}
	return os.TempDir()
}

// inFlight returns how many of a phase's tasks are with the executor at once.
func (r *run) inFlight(slots, tasks int) int {
	traits := r.factory().Traits()
	if tasks == 0 {
		return cmp.Or(traits.ChunksInFlight, slots)
	}
	return cmp.Or(min(tasks, traits.InFlight), slots)
}

// cutters returns how many streams may be open at once. They are always cut on this machine.
func (r *run) cutters(slots int) int {
	if r.factory().Traits().Remote {
		return plan.Cores
	}
	return slots
}

// harvest stops what an earlier submitter left running, and journals what has finished since it died.
func (r *run) harvest(entries []entry) ([]entry, error) {
	finished, err := r.newExecutor().Recover(r.ctx)
	if err != nil || r.work.Outdated {
		return entries, err
	}
	known := map[task.ID][]string{}
	for _, e := range entries {
		known[e.ID] = e.Result.Paths()
	}
	for _, done := range finished {
		e := entry{ID: done.ID, Result: done.Result}
		if paths, ok := known[e.ID]; ok && slices.Equal(paths, e.Result.Paths()) || json.Unmarshal([]byte(done.Fingerprint), &e.Print) != nil {
			continue
		}
		if err := r.work.Append(e); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, r.env.Store.Remove(r.clusterFolder())
}
