package engine

import (
	"context"
	"os"

	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
)

// Split is what EachSplit visits.
type Split = format.Split

// taskNumber numbers a task by its source, and a later chunk past all sources. That is
// unique and repeatable without waiting for earlier streams to end.
func taskNumber(source, chunk, sources int) int { return source + chunk*sources }

// EachSplit visits the splits that the job's map tasks would get.
func EachSplit(ctx context.Context, job Job, env Env, sources []plan.Source, visit func(task int, split Split) error) error {
	reader := NewReader(ctx, job.Steps[0], env)
	reader.Memory = job.Budget.Memory
	for index, source := range sources {
		if source.IsStream() {
			err := eachChunk(reader, source, func(chunk int, split Split) error { return visit(taskNumber(index, chunk, len(sources)), split) })
			if err != nil {
				return err
			}
			continue
		}
		for _, split := range source.Splits {
			if err := visit(index, split); err != nil {
				return err
			}
		}
	}
	return nil
}

func eachChunk(reader format.Reader, source plan.Source, visit func(chunk int, split Split) error) error {
	cutter, err := source.Open(reader)
	if err != nil {
		return err
	}
	defer cutter.Close()
	for chunk := 0; ; chunk++ {
		split, err := cutter.Next(os.DevNull)
		if err != nil || split.Length == 0 && chunk > 0 {
			return err
		}
		if err := visit(chunk, split); err != nil {
			return err
		}
	}
}
