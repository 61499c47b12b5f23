package task

import (
	"io"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/sortspill"
)

// A sorted visits records in order: those of one spill, or of a reducer's merge.
type sorted func(sortspill.Visit) error

func (a *attempt) runMap() (err error) {
	a.result.Skipped = a.Skip
	if a.Step.Shuffle == nil {
		a.result.Totals.MapOut, err = a.runToOutput(Mapper, a.feedMapper)
	} else {
		err = a.mapToRuns(a.combine)
	}
	if err != nil {
		return a.placeBadRecord(err)
	}
	if a.result.Fields != nil && !a.Program(Mapper).IsProcess() || a.Step.Input.PicksColumns() {
		a.result.Totals.MapIn = a.result.Totals.MapOut // Reading counts lines, and those are not all records.
	}
	// Checked last, since a file that grew while its script ran was not read whole either.
	for _, split := range a.Splits {
		sure, err := a.reader().Recheck(split.File)
		if err != nil {
			return err
		}
		if !sure {
			a.note(tally.MaybeChanged, 1, split.File.Name)
		}
	}
	return nil
}

func (a *attempt) mapToRuns(combine func(records sorted, into func(block []byte) error) error) (err error) {
	if a.arenas == nil {
		size := a.spare
		if a.Step.combines() {
			size += leastArena
		}
		if a.arenas, err = shuffle.NewArenas(*a.Step.Shuffle, int(size), a.Splits[0].Length, a.Step.combines()); err != nil {
			return err
		}
	}
	var warnings tally.Warnings
	collector := shuffle.Collector{
		Spec: a.shuffleSpec(), Arenas: a.arenas, Room: a.room, Limits: a.Step.Limits,
		Warnings: &warnings, Create: a.createRun, Compress: a.CompressSpills,
	}
	mapped, combined := collector.Start(a.Program(Mapper).Out, a.Step.Combiner.Out)
	defer collector.Free()
	a.spool = collector.Spool
	collector.Combine = func(each func(sortspill.Visit) error) error {
		if collector.Mapped != nil {
			a.Header = collector.Mapped.Header()
		}
		return combine(each, combined)
	}
	a.result.Totals.MapOut, err = a.runMapperToSort(a.checkUncombined(mapped))
	if err == nil {
		a.result.Runs, err = collector.Finish()
	}
	if rows := collector.Mapped; rows != nil {
		a.result.Totals.MapOut, a.result.Fields = rows.Records, rows.Tally(&warnings)
		if rows.Header().IsSet() {
			a.result.Header = rows.Header()
		}
	}
	if a.spool != nil {
		a.result.Totals.MapOut = a.spool.Records // The indexes of later tasks' records follow from it.
	}
	if a.gathersRecords() {
		a.result.Totals.MapIn = a.spool.Records
	}
	a.result.Warnings.Add(warnings)
	for _, run := range a.result.Runs {
		a.result.Totals.SpilledBytes += run.Size
	}
	return err
}

func (a *attempt) combine(records sorted, into func(block []byte) error) error {
	var read shuffle.Counts
	feed := a.feedSorted(Combiner, records, &read, nil)
	if sorted, own, render := a.Step.Shuffle.Wire, a.Step.Combiner.In, feed; own != sorted {
		feed = func(stdin io.Writer) error { return a.reframe(sorted, own, unchanged, render, stdin) }
	}
	printed, err := a.runToBlocks(Combiner, feed, into)
	a.result.Totals.CombineIn += read.Records
	a.result.Totals.CombineOut += printed
	return err
}

// runToBlocks runs a program, passes on its output in whole records, and counts them.
func (a *attempt) runToBlocks(role Role, feed func(io.Writer) error, into func(block []byte) error) (int64, error) {
	splitter := record.NewSplitter(a.Program(role).Out, a.Step.Limits, a.room, into)
	defer splitter.Free()
	err := a.run(role, feed, splitter)
	if err == nil {
		err = printedBy(role, splitter.Finish())
	}
	a.note(tally.LongRecords, splitter.Skipped, "printed by the "+string(role))
	return splitter.Records, err
}
