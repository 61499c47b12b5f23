package task

import (
	"bytes"
	"io"

	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/sortspill"
)

// runToOutput runs a step's last program, and counts the records that it prints.
func (a *attempt) runToOutput(role Role, feed func(io.Writer) error) (int64, error) {
	allowance := a.newAllowance()
	defer allowance.Free()
	return a.runToSink(role, feed, allowance)
}

// runToSink is runToOutput for a feed that shares the task's allowance.
func (a *attempt) runToSink(role Role, feed func(io.Writer) error, allowance *memory.Allowance) (int64, error) {
	sink := output.NewSink(a.outputSpec(), output.Task{
		OmitHeader: !a.writesHeader(), NewStarts: a.newRecordStarts, HeaderLines: a.knownHeader(role),
		Wire: a.Program(role).Out, Limits: a.Step.Limits, Room: a.room, Create: a.createPart,
		Scratch: a.routeScratch(), Allowance: allowance, PartMemory: a.partMemory(), Overflow: a.overflow(),
	})
	defer sink.Free()
	drop, err := a.dropsOutput(role)
	switch {
	case err != nil:
	case drop:
		err = a.runAndDrop(role, feed)
	default:
		err = a.run(role, feed, sink)
	}
	if err == nil {
		err = printedBy(role, sink.Finish())
	}
	if a.Step.Output.Header.Keep {
		a.result.OutputHeader = sink.Header()
	}
	if sink.Rows != nil && a.Step.Output.Fields.Syntax != fields.Numbered {
		a.result.Fields = sink.Rows.Tally(&tally.Warnings{})
	}
	a.note(tally.LongRecords, sink.Skipped, "printed by the "+string(role))
	return sink.Records, err
}

func (a *attempt) dropsOutput(role Role) (bool, error) {
	if role != Reducer || !a.Step.Scripts.DropEmpty || a.Program(role).Command == "" {
		return false, nil
	}
	return a.partitionIsEmpty()
}

// runAndDrop runs a program of which only the exit status counts.
func (a *attempt) runAndDrop(role Role, feed func(io.Writer) error) error {
	var start []byte
	err := a.run(role, feed, record.WriterFunc(func(p []byte) error {
		start = append(start, p[:min(len(p), 200-len(start))]...)
		return nil
	}))
	if len(start) > 0 {
		line, _, _ := bytes.Cut(start, []byte("\n"))
		a.note(tally.DroppedOutput, 1, text.Excerpt(line))
	}
	a.result.Counters = nil
	return err
}

func (a *attempt) overflow() parquet.Scratch {
	create := func() (string, io.WriteCloser, error) { return a.create(a.localScratch(), "pages") }
	return parquet.Scratch{Create: create, Open: a.Store.Open, Remove: a.Store.Remove}
}

// routeScratch lends a router what the task doesn't use: a reducer's merge is over
// before the router's begins, and a map task that writes output sorts nothing.
func (a *attempt) routeScratch() output.Scratch {
	scratch := output.Scratch{Merge: sortspill.MergeOptions{
		FanIn: a.Share.OpenFiles - taskFiles, Open: OpenRun(a.ctx, a.Store), Create: a.createRun, Remove: a.Store.Remove,
	}}
	if stores.TraitsOf(a.Scratch).ReaderMemory > 0 {
		// Each open run has a connection, and so few fit in the task's overhead.
		scratch.Merge.FanIn = min(scratch.Merge.FanIn, 16)
	}
	if a.ID.Reduce {
		scratch.Merge.Memory = int(min(a.spare, output.MaxRouteArena))
	} else {
		scratch.Spare = max(a.spare-leastArena, 0)
	}
	return scratch
}
