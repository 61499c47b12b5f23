// Package dialect holds the settings that only the Hadoop front end makes. Each names
// a behaviour of the engine; Hadoop's own names and quirks stop in that front end.
package dialect

import (
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/output"
	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/stage"
	"github.com/mrstream/mrstream/internal/task"
)

// A Dialect takes the place of what a job of one step says about formats, keys and
// partitions. The job's Inputs are then exactly its files, and may be none.
type Dialect struct {
	Input     format.Options
	Splitting plan.Splitting
	// Each program's Command comes from the job's step, and counts only if the program
	// has Words, a Fold or a Select.
	Mapper, Combiner, Reducer task.Program
	// Shuffle is nil for a map-only job. Its Wire is taken from the reducer.
	Shuffle *shuffle.Spec
	Output  output.Spec
	// Scripts gets its Env from the job.
	Scripts task.Scripts
	// Ship goes into the folder that tasks run in.
	Ship []stage.Item

	// ReduceAttempts, if set, replaces the job's Attempts for reducers.
	ReduceAttempts int
	// Unmarked leaves out _SUCCESS.
	Unmarked bool
}

// A Slot is embedded in streaming.Job. It exports nothing, so it is no part of the public API.
type Slot struct{ dialect *Dialect }

func (s *Slot) slot() *Slot { return s }

type holder interface{ slot() *Slot }

// Set gives a *streaming.Job its dialect.
func Set(job holder, d *Dialect) { job.slot().dialect = d }

// Of returns the dialect of a *streaming.Job, or nil.
func Of(job holder) *Dialect { return job.slot().dialect }
