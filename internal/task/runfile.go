package task

import (
	"context"
	"sync"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/sortspill"
)

// OpenRun returns the function that opens runs, for reads that end with the context.
// Runs are read and never mapped, since mapped pages would count against the memory budget.
func OpenRun(ctx context.Context, files stores.Set) func(name string) (sortspill.File, error) {
	return func(name string) (sortspill.File, error) {
		file, err := files.With(ctx).Open(name)
		return runFile{file, ctx}, err
	}
}

type runFile struct {
	store.Reader
	ctx context.Context
}

func (f runFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := context.Cause(f.ctx); err != nil {
		return 0, err
	}
	return f.Reader.ReadAt(p, offset)
}

// Lend spares a merge the copy of a run that is held in memory.
func (f runFile) Lend(at int64, size int) []byte {
	lender, ok := f.Reader.(store.Lender)
	if !ok || f.ctx.Err() != nil {
		return nil
	}
	return lender.Lend(at, size)
}

var machineMemory = sync.OnceValue(memory.Physical)

// crowdTheCache reports whether runs are better dropped from the system's cache as they are
// read, lest the output push out what is still unread. Smaller ones may never reach the
// disk, which dropping would force, and long records are read twice.
func crowdTheCache(runs []sortspill.Run) bool {
	var total int64
	for i := range runs {
		if total += runs[i].Size; runs[i].Longest > freeRecord/2 {
			return false
		}
	}
	return total > machineMemory()/8
}

// openRunOnce is OpenRun for runs whose bytes are read only once.
func openRunOnce(ctx context.Context, files stores.Set) func(name string) (sortspill.File, error) {
	return func(name string) (sortspill.File, error) {
		file, err := files.With(ctx).Open(name)
		return &runReadOnce{runFile: runFile{file, ctx}}, err
	}
}

// A runReadOnce drops the stretch that it has been reading in order, every so often.
type runReadOnce struct {
	runFile
	start, end, dropped int64
}

const dropEvery = 1 << 20

func (f *runReadOnce) ReadAt(p []byte, offset int64) (int, error) {
	if offset != f.end {
		f.start, f.dropped = offset, offset
	}
	n, err := f.runFile.ReadAt(p, offset)
	if f.end = offset + int64(n); f.end-f.dropped >= dropEvery {
		// From the start again, since the system keeps any large page that a range only touches.
		f.Uncache(f.start, f.end)
		f.dropped = f.end
	}
	return n, err
}

// openRunToShare is openRunOnce for runs that several ranges of keys read at the same time.
func openRunToShare(ctx context.Context, files stores.Set) func(name string) (sortspill.File, error) {
	return func(name string) (sortspill.File, error) {
		file, err := files.With(ctx).Open(name)
		return &sharedRun{runFile: runFile{file, ctx}}, err
	}
}

type sharedRun struct {
	runFile
	dropped int64
}

// Passed drops what no range will read again, every so often.
func (f *sharedRun) Passed(from, to int64) {
	if to-max(from, f.dropped) >= dropEvery {
		f.Uncache(from, to)
		f.dropped = to
	}
}
