package schedule

import (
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

const (
	// A task that is out on a cluster costs a waiting goroutine, and a chunk its disk space too.
	maxTasksOut  = 16_384
	maxChunksOut = 2048
)

func (r *run) clusterFolder() string { return filepath.Join(r.work.Path, "cluster") }

func (r *run) newExecutor() executor.Executor {
	switch {
	case r.env.Executor != nil:
		return r.env.Executor
	case r.Cluster == nil:
		return executor.NewLocal(r.env.Store)
	}
	return slurm.New(slurm.Config{
		Options: *r.Cluster, Dir: r.clusterFolder(), Store: r.env.Store, Status: r.console.setStatus,
		Note: func(text string) { r.console.notef("%s", text) },
		Warn: func(text string) { r.console.warnf("%s", text) },
	})
}

// privateParent is where a job without an output has its work folder, which nodes must see.
func (r *run) privateParent() string {
	if r.Cluster != nil {
		return "."
	}
	return os.TempDir()
}

// inFlight returns how many of a phase's tasks are with the executor at once. A cluster
// gets them all, within reason, and does its own queueing.
func (r *run) inFlight(slots, tasks int) int {
	switch {
	case r.Cluster == nil:
		return slots
	case tasks == 0:
		return maxChunksOut
	}
	return min(tasks, maxTasksOut)
}

// cutters returns how many streams may be open at once. They are always cut on this machine.
func (r *run) cutters(slots int) int {
	if r.Cluster != nil {
		return plan.Cores
	}
	return slots
}

// harvest stops what an earlier submitter left running, and journals what has finished since it died.
func (r *run) harvest(entries []entry) ([]entry, error) {
	finished, err := slurm.Harvest(r.ctx, r.clusterFolder())
	if err != nil || r.work.Outdated {
		return entries, err
	}
	known := map[task.ID][]string{}
	for _, e := range entries {
		known[e.ID] = e.Result.Paths()
	}
	for _, done := range finished {
		e := entry{ID: done.ID, Result: done.Result}
		if paths, ok := known[e.ID]; ok && slices.Equal(paths, e.Result.Paths()) || json.Unmarshal([]byte(done.Ticket), &e.Print) != nil {
			continue
		}
		if err := r.work.Append(e); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, r.env.Store.Remove(r.clusterFolder())
}
