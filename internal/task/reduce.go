package task

import (
	"context"
	"io"

	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/sortspill"
)

func (a *attempt) runReduce() (err error) {
	a.result.Totals.ReduceOut, err = a.runToOutput(Reducer, func(stdin io.Writer) error {
		renderer := shuffle.NewRenderer(*a.Step.Shuffle, stdin)
		err := a.merge(renderer.Visit)
		if err == nil {
			err = renderer.Flush()
		}
		totals := &a.result.Totals
		totals.ReduceIn, totals.Groups, totals.ReduceBytes = renderer.Records, renderer.Groups, renderer.Written()
		return err
	})
	return err
}

// merge visits the task's partition in order.
func (a *attempt) merge(visit sortspill.Visit) error {
	for _, run := range a.Runs {
		// A merge holds two runs at the least, whatever its memory.
		if int64(2*run.Longest) > a.spare {
			if err := a.room.Enter(); err != nil {
				return err
			}
			defer a.room.Leave()
			break
		}
	}
	return sortspill.Merge(a.Runs, a.ID.Index, sortspill.MergeOptions{
		Memory:   int(a.spare),
		FanIn:    a.Share.OpenFiles - a.Step.LeastOpenFiles(true) + 2,
		Open:     OpenRun(a.ctx, a.Store),
		Create:   a.createRun,
		Remove:   a.Store.Remove,
		Progress: a.live.Progress,
	}, visit)
}

// OpenRun returns the function that opens runs, for reads that end with the context.
func OpenRun(ctx context.Context, files store.Store) func(name string) (sortspill.File, error) {
	return func(name string) (sortspill.File, error) {
		file, err := files.Open(name)
		return runFile{file, ctx}, err
	}
}

type runFile struct {
	*store.File
	ctx context.Context
}

func (f runFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := context.Cause(f.ctx); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, offset)
}
