package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// The executor's own folder has one name in the work folder and in --tmp-dir. The inputs' copies lie beside it.
const executorName, copiesName = "cluster", "copies"

// stopPatience is how long a cluster may take to stop an interrupted job's tasks.
const stopPatience = 20 * time.Second

// OpenStores returns a job's stores. They allow only a moment for tidying up after an interrupt, so
// on a cluster, where the tasks must be stopped first, they hear of it later.
func (j Job) OpenStores(ctx context.Context) stores.Set {
	if !j.Executor.Traits().Remote {
		return stores.Open(ctx, j.Access)
	}
	later, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(stopPatience, func() { cancel(context.Cause(ctx)) }) })
	return stores.Open(later, j.Access).With(ctx)
}

// executorConfig takes the job's folder in --tmp-dir, which only nodes that share no disk need.
func (r *run) executorConfig(factory executor.Factory, scratch string) executor.Config {
	config := executor.Config{
		Dir: filepath.Join(r.work.Path, executorName), Store: r.env.Store, Status: r.console.setStatus,
		Note: func(text string) { r.console.notef("%s", text) },
		Warn: func(text string) { r.console.warnf("%s", text) },
	}
	if factory.Traits().NoSharedDisk {
		config.Dir, config.Copies, config.Mirror = stores.Join(scratch, executorName), stores.Join(scratch, copiesName), r.mirrorURL()
	}
	return config
}

// openExecutor first readies the work folder, and all else that tasks need.
func (r *run) openExecutor() error {
	if err := r.work.Prepare(r.TmpDir); err != nil {
		return err
	}
	if err := r.ship(); err != nil {
		return err
	}
	r.executor = r.Executor.Open(r.executorConfig(r.Executor, r.work.Runs))
	return nil
}

// sharesDisk reports whether tasks see this machine's files.
func (r *run) sharesDisk() bool { return !r.Executor.Traits().NoSharedDisk }

// isRemote reports whether tasks run on other machines.
func (r *run) isRemote() bool { return r.Executor.Traits().Remote }

// privateParent is where a job without an output has its work folder, which nodes must see.
func (r *run) privateParent() string {
	if r.isRemote() && r.sharesDisk() {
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

// cutters returns how many streams may be open at once. On a cluster, that keeps files from being cut far ahead of their maps.
func (r *run) cutters(slots int) int {
	if r.isRemote() {
		return plan.Cores
	}
	return slots
}

// recoverTasks stops what a killed job left running on a cluster, and enters what its tasks went
// on to finish. That job may have had another executor.
func (r *run) recoverTasks(earlier *earlierWork) error {
	for _, factory := range append([]executor.Factory{r.Executor}, r.OtherClusters...) {
		places := []string{""}
		if factory.Traits().NoSharedDisk {
			places = r.work.RemoteScratch()
		} else if !factory.Traits().Remote {
			continue
		}
		for _, scratch := range places {
			if err := r.recoverFrom(factory, r.executorConfig(factory, scratch), earlier); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) recoverFrom(factory executor.Factory, config executor.Config, earlier *earlierWork) error {
	cluster := factory.Open(config)
	defer cluster.Close()
	finished, err := cluster.Recover(r.ctx)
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
		entries := []ledger.Entry{e}
		if e.Result.OnlyChunk != nil {
			entries = append(entries, ledger.Entry{ID: ledger.EndOfStream(e.ID.Step, e.ID.Index), Fingerprint: e.Fingerprint, Chunks: 1})
		}
		for _, e := range entries {
			r.ledger.Drop(e.ID)
			if _, err := r.ledger.Accept(e); err != nil {
				return err
			}
			earlier.add(&e)
		}
	}
	return r.env.Store.RemoveFolder(config.Dir)
}
