package task

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/sortspill"
)

func (a *attempt) runReduce() (err error) {
	var read shuffle.Counts
	totals := &a.result.Totals
	allowance := a.newAllowance()
	defer allowance.Free()
	feed := a.feedReducer(&read, allowance)
	var top topWatch
	if a.Step.Output.Header.Keep && a.Step.Reducer.IsProcess() && !a.Header.IsSet() {
		feed = top.around(feed)
	}
	totals.ReduceOut, err = a.runToSink(Reducer, feed, allowance)
	if header := a.result.OutputHeader; len(header) > 0 && bytes.HasPrefix(top.start, header) {
		a.note(tally.RecordAsHeader, 1, text.Excerpt(bytes.TrimSuffix(header, []byte{'\n'})))
	}
	totals.ReduceIn, totals.Groups, totals.ReduceBytes = read.Records, read.Groups, read.Bytes
	if op := a.Step.Reducer.Fold.Op; op == fold.Top || op == fold.Summarize {
		totals.ReduceOut = read.Results
	} else if (a.Step.Shuffle.Picks() || a.Step.Shuffle.IsRandom()) && a.Step.Reducer.Command == "" {
		totals.ReduceOut = read.Records // The output counts lines, and those are not all records.
	}
	a.result.HotKeys = read.HotKeys()
	return err
}

// A topWatch keeps the start of what a program is fed.
type topWatch struct{ start []byte }

func (w *topWatch) around(feed func(io.Writer) error) func(io.Writer) error {
	const most = 64 << 10
	return func(stdin io.Writer) error {
		return feed(record.WriterFunc(func(p []byte) error {
			w.start = append(w.start, p[:min(len(p), most-len(w.start))]...)
			_, err := stdin.Write(p)
			return err
		}))
	}
}

// feedSorted returns the feed of a combiner or reducer. For a built-in one it is the program itself.
func (a *attempt) feedSorted(role Role, records sorted, counts *shuffle.Counts, allowance *memory.Allowance) func(io.Writer) error {
	return func(out io.Writer) error { return a.writeSorted(role, stretch{records, true}, counts, out, allowance) }
}

// A stretch is some whole groups of a sorted stream. The first gets the header.
type stretch struct {
	records sorted
	isFirst bool
}

func (a *attempt) writeSorted(role Role, part stretch, counts *shuffle.Counts, out io.Writer, allowance *memory.Allowance) error {
	spec, program := a.shuffleSpec(), a.Program(role)
	counts.Start(spec)
	switch program.Fold.Op {
	case "", fold.Top:
	case fold.Summarize:
		return a.summarize(spec, part, counts, out, allowance)
	default:
		return a.fold(program.Fold.New(out, role == Combiner, allowance), part.records, counts)
	}
	renderer := shuffle.NewRenderer(spec, a.room, out, counts)
	if part.isFirst && (program.IsProcess() || a.writesHeader()) {
		if err := renderer.Header(spec.Header.Line); err != nil {
			return renderer.Finish(err)
		}
	}
	err := renderer.Finish(part.records(renderer.Visit))
	counts.Results = renderer.Kept
	return err
}

// merge visits the task's partition in order.
func (a *attempt) merge(visit sortspill.Visit) error {
	return a.mergeRuns(a.Runs, a.Step.Shuffle.Stored(a.ID.Index), visit)
}

func (a *attempt) mergeRuns(runs []sortspill.Run, partition int, visit sortspill.Visit) error {
	return a.withMergeOptions(runs, func(options sortspill.MergeOptions) error { return sortspill.Merge(runs, partition, options, visit) })
}

func (a *attempt) mergeToOneRun() error {
	return a.withMergeOptions(a.Runs, func(options sortspill.MergeOptions) error {
		run, err := sortspill.Compact(a.Runs, options)
		a.result.Runs = []sortspill.Run{run}
		return err
	})
}

// runsFetchedAtOnce costs no memory, since each run is fetched into the buffer that it is merged from.
const runsFetchedAtOnce = 16

// fanIn is how many runs may be open at once.
func (a *attempt) fanIn() int { return a.Share.OpenFiles - a.Step.LeastOpenFiles(true) + 2 }

func (a *attempt) withMergeOptions(runs []sortspill.Run, merge func(sortspill.MergeOptions) error) error {
	// A merge holds the longest record beside its buffers.
	if slices.ContainsFunc(runs, func(run sortspill.Run) bool { return a.room.Exceeds(run.Longest) }) {
		if err := a.room.Enter(); err != nil {
			return err
		}
		defer a.room.Leave()
	}
	buffers, fanIn := int(a.spare), a.fanIn()
	if connection := int(stores.TraitsOf(a.Scratch).ReaderMemory); connection > 0 && len(runs) > 0 {
		// Each open run has a connection too.
		fanIn = min(fanIn, len(runs), buffers/2/connection)
		buffers -= fanIn * connection
	}
	open := OpenRun(a.ctx, a.Store)
	if crowdTheCache(runs) {
		open = openRunOnce(a.ctx, a.Store)
	}
	ahead := 1
	if a.FetchAhead {
		ahead = runsFetchedAtOnce
	}
	return merge(sortspill.MergeOptions{
		Ahead:    ahead,
		Memory:   buffers,
		FanIn:    fanIn,
		From:     a.From,
		To:       a.To,
		Open:     open,
		Create:   a.createRun,
		Remove:   a.Store.Remove,
		Progress: a.live.Progress,
	})
}

// partitionIsEmpty looks into one run after another, which takes no merge passes.
func (a *attempt) partitionIsEmpty() (bool, error) {
	found := errors.New("a record")
	for i := range a.Runs {
		err := a.mergeRuns(a.Runs[i:i+1], a.Step.Shuffle.Stored(a.ID.Index), func(_, _ []byte, _ int, _ bool) error { return found })
		if errors.Is(err, found) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// maxSampleArena holds the sample of a hundred reducers, and a larger one spills.
const maxSampleArena = 32 << 20

func (a *attempt) findBounds() error {
	defer a.removeCreated()
	size := min(a.spare/2, maxSampleArena)
	buffer, err := sortspill.NewBuffer(int(size), 1, nil)
	if err != nil {
		return err
	}
	defer buffer.Close()
	a.spare -= size
	a.result.Bounds, err = a.Step.Shuffle.Bounds(a.Runs, a.mergeRuns, &sortspill.Spiller{Buffer: buffer, Create: a.createRun, Compress: a.CompressSpills})
	return err
}
