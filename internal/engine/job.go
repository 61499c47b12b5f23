// Package engine runs a job: it hands tasks to an executor, accepts one attempt of
// each, keeps the journal from which the job can resume, and commits the output.
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/engine/held"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/engine/workdir"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/stage"
	"github.com/mrstream/mrstream/internal/task/tally"
)

// A Job is checked and complete: no field stands for a default.
type Job struct {
	Input plan.Request
	Steps []*task.Step
	// Target has no Path if the results go to stdout.
	Target commit.Target
	Budget plan.Budget
	TmpDir string
	Access store.Access
	// Executor runs the tasks. If it does so on other machines, Budget is that of one task.
	Executor executor.Factory
	// OtherClusters are where an earlier run of the job may have left tasks.
	OtherClusters []executor.Factory
	// Ship, if it is not nil, has tasks run in a folder of their own, with these files.
	Ship []stage.Item
	// OnlyShipped keeps the caller's other files out of that folder.
	OnlyShipped bool
	// ShipPaths go to nodes that share no disk, beside the files that the commands name.
	ShipPaths []string

	Attempts, ReduceAttempts int
	Timeout                  time.Duration
	SkipBad                  int
	Speculate                bool
	CompressSpills           bool
	Resume                   bool
	Restart                  bool
	// Cache is the folder that keeps the first step's map results, if any does.
	Cache string
	// Depends has more files and folders that scripts read.
	Depends []string
	// Notes are for the user, at the start.
	Notes []string
}

// Env is the world that a job runs in. Message and Progress are called one at a time.
type Env struct {
	// Store is opened with the job's Access.
	Store    stores.Set
	Stdin    io.Reader
	Stdout   io.Writer
	Message  func(Message)
	Progress func(Progress)
	// JobID, if set, identifies the job to scripts. It must differ from one start to the next.
	JobID string
	// ListAttempts has the summary list every attempt, which takes memory for each.
	ListAttempts bool
	// Now, if set, is the clock by which held runs come to be saved.
	Now func() time.Time
}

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

// WithOwnSteps returns a copy whose steps can take what a run finds out, such as a separator.
func (j Job) WithOwnSteps() Job {
	given := j.Steps
	j.Steps = nil
	for _, step := range given {
		j.Steps = append(j.Steps, new(*step))
	}
	return j
}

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
