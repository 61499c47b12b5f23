// Package replay runs a job's failed task again, and narrows its input to what breaks it.
package replay

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/workdir"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

// runAs enters the job's folder, where its relative paths and scripts are, and runs the failed
// task's spec as another kind of task, on this machine.
func runAs(ctx context.Context, kind task.Kind, failure workdir.Failure, live task.Live) (task.Result, error) {
	if err := os.Chdir(failure.Dir); err != nil {
		return task.Result{}, fmt.Errorf("cannot enter the folder that the job ran in: %w", err)
	}
	files, spec := stores.Open(ctx, failure.Spec.Access), failure.Spec
	for _, split := range spec.Splits {
		if split.Chunk != nil {
			continue
		}
		// Only the first step's files are the user's, and have the store's versions.
		info, err := files.Stat(split.File.Path)
		if err != nil || info.Size != split.File.Size || spec.ID.Step == 1 && info.Version != split.File.Version {
			return task.Result{}, fmt.Errorf("%s has changed or gone since the job ran, so the task's input is lost; run the job again, with --resume to keep what is finished", split.File.Name)
		}
	}
	local := executor.NewLocal(files)
	defer local.Close()
	spec.Kind, spec.Role = kind, failure.Role
	watch := func(task.Spec) (task.Live, func(attempts.Outcome)) { return live, func(attempts.Outcome) {} }
	return attempts.Loop{Executor: local, Attempts: 1, Hooks: attempts.Hooks{Start: watch}}.RunOne(ctx, spec, nil)
}

// WriteInput writes exactly what the failed program read.
func WriteInput(ctx context.Context, failure workdir.Failure, out io.Writer) error {
	_, err := runAs(ctx, task.CopyInput, failure, task.Live{Stdout: out})
	return err
}

// Narrow tells out what breaks the failed program, and reports whether it still fails.
func Narrow(ctx context.Context, failure workdir.Failure, out io.Writer) (reproduced bool, err error) {
	result, err := runAs(ctx, task.Narrow, failure, task.Live{})
	if err != nil {
		return false, err
	}
	report := reporter{Failure: failure, out: out, ctx: ctx}
	return result.Finding.Failure != nil, report.write(result.Finding)
}
