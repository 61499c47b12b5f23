// Package replay runs a job's failed task again, and narrows its input to what breaks it.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/workdir"
	"github.com/mrstream/mrstream/pipes"
)

// withSpecimen enters the job's folder, where its relative paths and scripts are, and
// gathers the failed program's input.
func withSpecimen(ctx context.Context, failure workdir.Failure, use func(*task.Specimen) error) error {
	if err := os.Chdir(failure.Dir); err != nil {
		return fmt.Errorf("cannot enter the folder that the job ran in: %w", err)
	}
	worker := task.Worker{Store: store.Store{}.With(ctx), Gate: memory.NewGate(), Guard: &pipes.Guard{}}
	defer worker.Guard.Close()
	defer worker.Free()
	for _, split := range failure.Spec.Splits {
		if split.Chunk != nil {
			continue
		}
		// Only the first step's files are the user's, and have the store's versions.
		info, err := worker.Store.Stat(split.File.Path)
		if err != nil || info.Size != split.File.Size || failure.Spec.ID.Step == 1 && info.Version != split.File.Version {
			return fmt.Errorf("%s has changed or gone since the job ran, so the task's input is lost; run the job again", split.File.Name)
		}
	}
	specimen, err := worker.Specimen(ctx, failure.Spec, failure.Role, task.Live{})
	if err != nil {
		return err
	}
	defer specimen.Close()
	return use(specimen)
}

// WriteInput writes exactly what the failed program read.
func WriteInput(ctx context.Context, failure workdir.Failure, out io.Writer) error {
	return withSpecimen(ctx, failure, func(s *task.Specimen) error { return s.Input(out, 0, s.Units) })
}

// Narrow tells out what breaks the failed program, and reports whether it still fails.
func Narrow(ctx context.Context, failure workdir.Failure, out io.Writer) (reproduced bool, err error) {
	report := reporter{Failure: failure, out: out, ctx: ctx}
	err = withSpecimen(ctx, failure, func(s *task.Specimen) error {
		found, err := bisect(s)
		if err != nil {
			return err
		}
		reproduced = found.failure != nil
		return report.write(s, found)
	})
	if errors.Is(err, task.ErrCombinerPassed) {
		return false, report.write(nil, finding{})
	}
	return reproduced, err
}
