package streaming

import (
	"context"

	"github.com/mrstream/mrstream/internal/schedule"
	"github.com/mrstream/mrstream/internal/store"
)

// A Split is a range of a file that one map task reads.
type Split struct {
	// Task is the number that the task's scripts see.
	Task int
	File string
	// Start and Length count decoded bytes where a compressed file is cut as it streams.
	Start, Length int64
	// Format and Codec are how the file is read. Codec is empty for a plain file.
	Format, Codec string
}

// Splits visits the splits of a job's first step, in input order, and runs nothing. It
// has to read through the inputs that are cut as they stream.
func Splits(ctx context.Context, job Job, options Options, visit func(Split) error) error {
	compiled, err := job.compile()
	if err != nil {
		return &SetupError{err}
	}
	env := options.env(store.Store{})
	sources, err := schedule.Plan(ctx, compiled, env)
	if err != nil {
		return &SetupError{err}
	}
	return schedule.EachSplit(ctx, compiled, env, sources, func(task int, split schedule.Split) error {
		return visit(Split{task, split.File.Name, split.Start, split.Length, split.File.Format, split.File.Codec})
	})
}
