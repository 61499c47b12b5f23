package check

import (
	"context"
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/format/output"
)

// RequireSchema refuses a job whose Parquet output has no types. It tries the job on a sample, so
// that its error can suggest some.
func RequireSchema(ctx context.Context, job engine.Job, stdin io.Reader) error {
	if !job.Steps[len(job.Steps)-1].Output.LacksSchema() {
		return nil
	}
	_, err := Run(ctx, job, Options{Records: DefaultRecords, Quiet: true, Stdin: stdin, Stdout: io.Discard})
	missing, suggested := errors.AsType[*output.NoSchemaError](err)
	if !suggested {
		missing = &output.NoSchemaError{}
	}
	switch _, refused := errors.AsType[*engine.SetupError](err); {
	case refused || ctx.Err() != nil:
		return err
	case err != nil && !suggested:
		missing.Advice = "; none can be suggested, because the job fails on a sample, as mrstream check shows"
	}
	return &engine.SetupError{Err: missing}
}
