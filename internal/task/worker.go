package task

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task/stage"
	"github.com/mrstream/mrstream/pipes"
)

// A Worker runs tasks of one phase, one after another, and keeps their memory in between.
type Worker struct {
	Store stores.Set
	Gate  memory.Gate
	Guard *pipes.Guard
	// Slot tells it from the job's other workers on this machine.
	Slot int

	arenas      *shuffle.Arenas
	emptyFolder string
	shipped     *stage.Copy
}

// Free releases what the worker has kept.
func (w *Worker) Free() {
	if w.emptyFolder != "" {
		_ = w.Store.Remove(w.emptyFolder) // It goes with the work folder otherwise.
		w.emptyFolder = ""
	}
	if w.shipped != nil {
		w.shipped.Remove()
		w.shipped = nil
	}
	if w.arenas != nil {
		w.arenas.Free()
		w.arenas = nil
	}
}

// Live connects an attempt to whoever is watching. Any field may be nil.
type Live struct {
	Stdin io.Reader
	// Stdout takes the output in place of a part file.
	Stdout   io.Writer
	Stderr   func(line []byte)
	Status   func(text string)
	Progress func(bytes int64)
	// Began is told when the attempt has left any queue and started to run.
	Began func(at time.Time)
	// Active is called whenever a script prints, to stdout or stderr.
	Active func()
	// Debug is called at the end of a Narrow task.
	Debug Debugger
}

// An attempt is one run of a spec.
type attempt struct {
	Spec
	*Worker
	// Store is the worker's, with requests that end with the attempt.
	Store stores.Set
	ctx   context.Context
	live  Live
	room  *memory.Room
	// spare is the share's memory that is left for sorting or merging.
	spare int64

	result  Result
	scripts scriptState
	// headerLines counts those of --header-match that have been read.
	headerLines int64
	// spool takes a map task's records for a random order, and continues is told of each line that is not a record's first.
	spool     *shuffle.Spool
	continues func(offset int64)
	// localFile is the value of FileVariable, and fetchFolder holds it if it is a copy.
	localFile, fetchFolder string

	// A script's input and its output may each need a file at the same moment.
	createdMu sync.Mutex
	created   []string
}

func (w *Worker) newAttempt(ctx context.Context, spec Spec, live Live) *attempt {
	spare := spec.Share.Memory - spec.Share.Decoder - spec.Step.LeastMemory(spec.ID.Reduce)
	free := freeRecord + spare/16
	if live.Active == nil {
		live.Active = func() {}
	}
	return &attempt{
		Spec: spec, Worker: w, Store: w.Store.With(ctx), ctx: ctx, live: live,
		room: memory.NewRoom(ctx, w.Gate, int(free)), spare: leastArena + spare*3/4,
	}
}

// Run runs one attempt. If it fails it leaves no files but its log, and its error is a *Failure.
func (w *Worker) Run(ctx context.Context, spec Spec, live Live) (Result, error) {
	a, start := w.newAttempt(ctx, spec, live), time.Now()
	if live.Began != nil {
		live.Began(start)
	}
	makesOutput := spec.Kind == Map || spec.Kind == Reduce
	a.scripts.keepsFolder = makesOutput
	defer a.cleanFolder()
	defer a.removeFetched()
	err := cmp.Or(bug.Catch(a.work), a.closeLog())
	if err == nil && makesOutput {
		err = a.collectSideFiles()
	}
	a.result.Elapsed = time.Since(start)
	if err != nil {
		a.removeCreated()
		return a.result, NewFailure(err)
	}
	return a.result, nil
}

func (a *attempt) work() error {
	switch a.Kind {
	case Map:
		if a.IsUncut() {
			return a.cutOrMap()
		}
		return a.runMap()
	case Verify:
		return a.verify()
	case Cut:
		return a.cut()
	case Reduce:
		return a.runReduce()
	case Write:
		return a.runWrite()
	case Scatter:
		return a.scatter()
	case MergeRuns:
		return a.mergeToOneRun()
	case FindBounds:
		return a.findBounds()
	case FindBadRecords:
		return a.findBadRecords()
	case Narrow:
		return a.narrow()
	case CopyInput:
		return a.copyInput()
	}
	return fmt.Errorf("no task is of kind %d", a.Kind)
}

func (a *attempt) removeCreated() {
	for _, path := range a.created {
		_ = a.Store.Remove(path) // The folder is swept or removed later.
	}
	a.result.Runs, a.result.Files, a.result.Chunks, a.created = nil, nil, nil, nil
}

// newPath names a new file that is the attempt's alone.
func (a *attempt) newPath(folder, kind string) string {
	a.createdMu.Lock()
	defer a.createdMu.Unlock()
	path := fmt.Sprintf("%s/%s.%d.%s", folder, a.Name(), len(a.created), kind)
	a.created = append(a.created, path)
	return path
}

func (a *attempt) create(folder, kind string) (string, *stores.Writer, error) {
	path := a.newPath(folder, kind)
	file, err := a.Store.Create(path)
	return path, file, err
}

func (a *attempt) partFolder() string {
	if a.Step.StagesParts {
		return a.Staging
	}
	return a.Parts
}

// localScratch is for files that are read back at once, and at random.
func (a *attempt) localScratch() string {
	if !stores.TraitsOf(a.Scratch).OnThisMachine {
		return a.Parts
	}
	return a.Scratch
}

func (a *attempt) createRun() (string, io.WriteCloser, error) { return a.create(a.Scratch, "run") }

func (a *attempt) reader() format.Reader {
	return format.Reader{
		Options: a.Step.Input, Context: a.ctx, Store: a.Store, Stdin: a.live.Stdin,
		Limits: a.Step.Limits, Room: a.room, Memory: a.Share.Decoder, Progress: a.live.Progress,
		NoMapper: !a.Program(Mapper).IsProcess(),
	}
}
