// Package slurm runs tasks as Slurm job arrays.
//
// Slurm decides where and when they run, and says why one did not. Whether a task
// succeeded is read only from its commit record: Slurm forgets jobs, and may report one
// as lost that goes on to finish.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mrstream/mrstream/internal/executor/remote"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
)

// Config is what an executor works with.
type Config struct {
	Options
	// Dir is the executor's alone, absolute, and seen by the nodes. The first Run empties it.
	Dir        string
	Store      store.Store
	Note, Warn func(string)
	// Status is told why the job waits, and "" once it doesn't.
	Status func(string)
}

// An Executor runs tasks on a cluster.
type Executor struct {
	config      Config
	slurm       client
	findProgram func() (remote.Program, error)
	// deliveries bounds the files that are open for finished tasks.
	deliveries chan struct{}

	mu    sync.Mutex
	phase *phase

	// site is set by the first phase that reaches Slurm.
	site *site
}

// New returns an executor, which needs a Close at the end.
func New(config Config) *Executor {
	return &Executor{config: config, slurm: runCommand, findProgram: remote.FindProgram, deliveries: make(chan struct{}, 16)}
}

// Run runs one attempt. Calls that come close together share an array. If the context
// ends, the task may run on until EndPhase.
func (e *Executor) Run(ctx context.Context, spec task.Spec, live task.Live) (task.Result, error) {
	if err := context.Cause(ctx); err != nil {
		return task.Result{}, err
	}
	r := &request{ctx: ctx, Task: remote.Task{Spec: spec}, done: make(chan struct{})}
	e.mu.Lock()
	if e.phase == nil {
		e.phase = startPhase(e, spec.ID)
	}
	p := e.phase
	p.add(r)
	e.mu.Unlock()
	select {
	case <-ctx.Done():
		return task.Result{}, context.Cause(ctx)
	case <-p.failed:
		return task.Result{}, p.failure
	case <-r.done:
	}
	if r.err != nil {
		return task.Result{}, r.err
	}
	e.deliveries <- struct{}{}
	defer func() { <-e.deliveries }()
	if err := r.record.CheckInputs(e.config.Store, spec); err != nil {
		return task.Result{Log: r.record.Result.Log}, err
	}
	return r.record.Deliver(e.config.Store, live)
}

// EndPhase cancels whatever is left of a phase, and waits briefly until it has stopped.
// No Run may be under way.
func (e *Executor) EndPhase() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.phase != nil {
		e.phase.end()
		e.phase = nil
	}
}

// Close ends the last phase.
func (e *Executor) Close() { e.EndPhase() }

// Finished is a task that succeeded, perhaps after its submitter had gone.
type Finished struct {
	ID     task.ID
	Ticket string
	Result task.Result
}

// Harvest cancels the arrays that a killed submitter left in dir, and returns the tasks
// that succeeded, oldest first.
func Harvest(ctx context.Context, dir string) ([]Finished, error) {
	return harvest(ctx, runCommand, dir)
}

func harvest(ctx context.Context, slurm client, dir string) (finished []Finished, err error) {
	var files store.Store
	phases, err := files.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// A phase removes its folder at its end, so there is one at the most.
	for _, phase := range phases {
		if !strings.HasPrefix(phase.Name(), namePrefix) {
			continue
		}
		// The job may go on without Slurm: what still runs does no harm, and stops once the folder is gone.
		_ = slurm.cancel(ctx, phase.Name())
		records, err := remote.Folder{Store: files, Path: filepath.Join(dir, phase.Name())}.Successes()
		if err != nil {
			return nil, fmt.Errorf("cannot read what the cluster finished: %w", err)
		}
		for _, record := range records {
			finished = append(finished, Finished{record.ID, record.Ticket, record.Result})
		}
	}
	return finished, context.Cause(ctx)
}
