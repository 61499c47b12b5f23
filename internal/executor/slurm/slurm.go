// Package slurm runs tasks as Slurm job arrays.
package slurm

import (
	"context"
	"errors"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
)

// Options are the user's choices.
type Options struct {
	Throttle int
	Sbatch   []string
}

// Check reports what is wrong before anything is touched.
func (o Options) Check() error { return errors.ErrUnsupported }

// Config is what an executor works with.
type Config struct {
	Options
	Dir        string
	Store      store.Store
	Note, Warn func(string)
	Status     func(string)
}

// An Executor runs tasks on a cluster.
type Executor struct{}

// New returns an executor, which needs a Close at the end.
func New(Config) *Executor { return &Executor{} }

// Run runs one attempt.
func (e *Executor) Run(context.Context, task.Spec, task.Live) (task.Result, error) {
	return task.Result{}, errors.ErrUnsupported
}

// EndPhase forgets a phase.
func (e *Executor) EndPhase() {}

// Close cancels whatever is left.
func (e *Executor) Close() {}

// Finished is a task that outlived its submitter.
type Finished struct {
	ID     task.ID
	Ticket string
	Result task.Result
}

// Harvest returns the successful tasks of a killed submitter.
func Harvest(context.Context, string) ([]Finished, error) { return nil, nil }
