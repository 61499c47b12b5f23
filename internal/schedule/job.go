// Package schedule runs a job: it hands tasks to an executor, accepts one attempt of
// each, keeps the journal from which the job can resume, and commits the output.
package schedule

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/mrstream/mrstream/internal/commit"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/stage"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/workdir"
)

// A Job is checked and complete: no field stands for a default.
type Job struct {
	Input plan.Request
	Steps []*task.Step
	// Target has no Path if the results go to stdout.
	Target commit.Target
	Budget plan.Budget
	TmpDir string
	// Cluster is nil if tasks run on this machine. Otherwise Budget is that of one task.
	Cluster *Cluster

	// Ship, if it is not nil, has tasks run in a folder of their own, with these files.
	Ship []stage.Item

	Attempts, ReduceAttempts int
	Timeout                  time.Duration
	SkipBad                  int
	CompressSpills           bool
	Resume                   bool
	Restart                  bool
}

// Env is the world that a job runs in. Message and Progress are called one at a time.
type Env struct {
	Store    store.Store
	Stdin    io.Reader
	Stdout   io.Writer
	Message  func(Message)
	Progress func(Progress)
	// Executor, if set, is used in place of the job's own.
	Executor executor.Executor
}

// run is a job under way.
type run struct {
	Job
	env      Env
	id       string
	ctx      context.Context
	cancel   context.CancelCauseFunc
	work     *workdir.Folder
	commit   commit.Publisher
	executor executor.Executor
	ledger   *ledger
	console  *console
	// streamed is set if an input can be read only once.
	streamed bool

	mu      sync.Mutex
	summary Summary
	skipped int
	bad     []task.BadRecord
}

// Run runs a job to its end, or to the context's.
func Run(ctx context.Context, job Job, env Env) (Summary, error) {
	env.Store = env.Store.With(ctx)
	r := &run{Job: job, env: env, console: newConsole(env, len(job.Steps))}
	r.summary.Start = time.Now()
	r.id = r.summary.Start.Format("200601021504") + strings.ToLower(rand.Text()[:6])
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	defer r.cancel(nil)

	sources, finished, err := r.prepare()
	if err == nil && !finished {
		r.summary.Started = true
		err = r.execute(sources)
	}
	r.summary.Elapsed = time.Since(r.summary.Start)
	return r.summary, err
}

func (r *run) execute(sources []plan.Source) error {
	var housekeeping sync.WaitGroup
	housekeeping.Go(func() { workdir.RemoveOld(r.env.Store, r.privateParent(), store.IsURL(r.TmpDir)) })
	defer housekeeping.Wait()

	r.executor = r.newExecutor()
	stopProgress := r.console.reportProgress()
	results, err := r.runSteps(sources)
	r.executor.Close()
	if err == nil {
		err = r.publish(results)
	}
	stopProgress()
	if err != nil {
		r.keepWork(err)
		return err
	}
	if err := r.work.Remove(); err != nil {
		r.console.warnf("the job is complete, but its work folder could not be removed: %v", err)
	}
	return nil
}

// runSteps returns the results of the tasks that made the last step's output, in order.
func (r *run) runSteps(sources []plan.Source) (results []*task.Result, err error) {
	for _, step := range r.Steps {
		if step.Number > 1 {
			if sources, err = nextSources(step, results); err != nil {
				return nil, err
			}
		}
		if results, err = (&stepRun{run: r, step: step, sources: sources}).execute(); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// nextSources makes a step's input of the parts of the step before.
func nextSources(step *task.Step, results []*task.Result) ([]plan.Source, error) {
	var files []format.File
	for i, result := range results {
		for _, part := range result.Files {
			if part.Name == "" {
				files = append(files, format.File{
					Name: fmt.Sprintf("step %d's %s", step.Number-1, partName(i, len(results))),
					Path: part.Path, Size: part.Size, Version: fmt.Sprint(part.Sum), Format: step.Input.Format,
				})
			}
		}
	}
	return plan.Sources(files, plan.Splitting{})
}

func (r *run) reader(step *task.Step) format.Reader { return NewReader(r.ctx, step, r.env) }
