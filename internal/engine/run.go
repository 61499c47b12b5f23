package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/engine/held"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/workdir"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
)

// run is a job under way.
type run struct {
	// Job has steps of its own, to which the run adds what only planning shows.
	Job
	env      Env
	id       string
	ctx      context.Context
	cancel   context.CancelCauseFunc
	steps    []*stepRun
	programs map[programKey]*program
	work     *workdir.Folder
	commit   commit.Publisher
	executor executor.Executor
	ledger   *ledger.Ledger
	console  *console
	// held has the runs of the step under way that are in memory.
	held held.Holder

	// writing is nil unless the last step writes drafts. It then says what is made of them.
	writing *task.Step
	// header is guarded by mu while tasks run.
	header outputHeader

	// streamed is set if an input can be read only once.
	streamed bool
	// resumed is set if the ledger began with an earlier run's results, which took elapsedBefore.
	resumed       bool
	elapsedBefore time.Duration

	summary   Summary
	skipped   []task.BadRecord
	toldSlots bool
	toldEdits sync.Map

	mu           sync.Mutex
	counterNames tally.Counters
}

// Run runs a job, which it leaves as it is. A problem that is found before any task has run is
// a *SetupError, and a task's failure a *TaskError. If the context ends first, the error is its cause.
func Run(ctx context.Context, job Job, env Env) (Summary, error) {
	env.Store = env.Store.With(ctx)
	r := newRun(job, env)
	r.held.Now, r.env.Store = env.Now, env.Store.WrapLocal(r.held.Wrap)
	defer r.held.Release()
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	defer r.cancel(nil)

	err := bug.Catch(func() error {
		finished, err := r.prepare()
		if err != nil || finished {
			return err
		}
		r.summary.Started = true
		return r.execute()
	})
	r.summary.Elapsed = time.Since(r.summary.Start)
	return r.summary, Explain(ctx, err, job, r.summary)
}

func newRun(job Job, env Env) *run {
	r := &run{Job: job.WithOwnSteps(), env: env, console: newConsole(env, len(job.Steps))}
	r.summary = Summary{Start: time.Now(), Phases: map[ledger.Phase]PhaseTime{}}
	r.id = cmp.Or(env.JobID, r.summary.Start.Format("200601021504")+strings.ToLower(rand.Text()[:6]))
	var previous *stepRun
	for _, step := range r.Steps {
		previous = &stepRun{run: r, step: step, previous: previous, mapReasons: reasons{}, reduceReasons: reasons{}}
		r.steps = append(r.steps, previous)
	}
	return r
}

func (r *run) lastStep() *stepRun { return r.steps[len(r.steps)-1] }

// resumable reports whether another run could carry on from this one's work.
func (r *run) resumable() bool { return r.Target.Path != "" && !r.streamed }

func (r *run) execute() error {
	var housekeeping sync.WaitGroup
	housekeeping.Go(func() { workdir.RemoveOld(r.env.Store, r.privateParent(), !stores.TraitsOf(r.TmpDir).OnThisMachine) })
	defer housekeeping.Wait()

	r.console.logs = filepath.Join(r.work.Name, filepath.Base(r.work.Logs))
	if !r.isRemote() { // On a cluster, a silent task may only be waiting in the queue.
		r.console.watchers = map[*watcher]bool{}
	}
	stopProgress := r.console.reportProgress()
	err := bug.Catch(r.runSteps)
	r.executor.Close()
	if err == nil {
		err = bug.Catch(r.publish)
	}
	stopProgress()
	if err != nil {
		r.keepWork(err)
		return err
	}
	if err := r.removeWork(); err != nil {
		r.console.warnf("the job is complete, but its work folder could not be removed: %v", err)
	}
	if cache := r.steps[0].cache; cache != nil {
		cache.RemoveUnused()
	}
	return nil
}

func (r *run) runSteps() error {
	for _, step := range r.steps {
		if err := step.execute(); err != nil {
			return err
		}
		r.held.Release()
	}
	if err := r.settleHeader(); err != nil || !r.hasWritePhase() {
		return err
	}
	return r.writePhase()
}
