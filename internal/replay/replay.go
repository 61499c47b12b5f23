// Package replay runs a job's failed task again, and narrows its input to what breaks it.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mrstream/mrstream/internal/format"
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

// A finding is a stretch of units [from, to) on which the program fails, and on no
// part of which it was seen to. It is empty if the program fails whatever it reads.
type finding struct {
	from, to int64
	failure  *task.ScriptError
	// typical is set if a sample of the other units all fail too.
	typical bool
}

func bisect(s *task.Specimen) (finding, error) {
	var best finding
	var err error
	fails := func(from, to int64) bool {
		var failure *task.ScriptError
		if err == nil {
			failure, err = s.Try(from, to)
		}
		if failure != nil {
			best = finding{from: from, to: to, failure: failure}
		}
		return failure != nil
	}
	if !fails(0, s.Units) {
		return best, err
	}
	for best.to-best.from > 1 {
		if from, middle, to := best.from, (best.from+best.to)/2, best.to; !fails(from, middle) && !fails(middle, to) {
			// It takes units of both halves. Draw in each end as far as it will go.
			for passes := middle; best.to-passes > 1; {
				if try := (passes + best.to) / 2; !fails(best.from, try) {
					passes = try
				}
			}
			for passes := middle; passes-best.from > 1; {
				if try := (best.from + passes) / 2; !fails(try, best.to) {
					passes = try
				}
			}
			return best, err
		}
	}
	if best.from == 0 && best.to == 1 && err == nil {
		var always bool
		// A program that passes on no input at all has a quarrel with the records.
		if always, err = s.FailsOnAll(); always && !fails(0, 0) {
			best.typical = true
		}
	}
	return best, err
}

// places returns where a mapper's units stand in their files.
func places(ctx context.Context, spec task.Spec, records []task.BadRecord) ([]format.Place, error) {
	found := make([]format.Place, len(records))
	for i, record := range records {
		found[i] = record.Place
	}
	reader := format.Reader{Options: spec.Step.Input, Context: ctx, Store: store.Store{}.With(ctx), Memory: spec.Share.Decoder}
	return found, reader.Resolve(found)
}
