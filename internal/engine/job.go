// Package engine runs a job: it hands tasks to an executor, accepts one attempt of
// each, keeps the journal from which the job can resume, and commits the output.
package engine

import (
	"io"
	"time"

	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/stage"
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
	// Notes and Warnings are for the user, at the start.
	Notes, Warnings []string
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
