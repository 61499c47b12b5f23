package task

import (
	"bytes"
	"io"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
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
