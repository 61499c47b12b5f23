package task

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/sortspill"
)

// ScattersPrintedLines reports whether the step gives a random order to each line of a mapper's or
// an earlier step's output, where it cannot know which lines belong together.
func (s *Step) ScattersPrintedLines() bool {
	spec, isPrinted := s.Shuffle, s.Number > 1 || slices.ContainsFunc(s.Mappers, Program.IsProcess)
	return spec != nil && spec.IsRandom() && !spec.Picks() && spec.Wire.IsText() && isPrinted
}

// spoolsInput reports whether the task's input goes to a random order as lines that no script has seen.
func (a *attempt) spoolsInput() bool {
	mapper := a.Program(Mapper)
	return a.spool != nil && a.Step.Number == 1 && !mapper.IsProcess() && mapper.In.IsText() && !a.Step.Shuffle.Picks()
}

// gathersRecords reports whether a record of that input can have several lines.
func (a *attempt) gathersRecords() bool {
	return a.spoolsInput() && !a.Step.Input.IsWhole() && (a.Step.Input.Multiline.HasRecords() || slices.ContainsFunc(a.Splits, func(split format.Split) bool {
		// What a compressed file holds is not known until it is read.
		return split.File.Format == format.CSV || format.NamedLayout(split.File.Path) != ""
	}))
}

// readWholeRecords is readSplits for such an input. It tells the spool where each record ends.
func (a *attempt) readWholeRecords(out *record.Writer) error {
	var failure error
	endRecord := func() {
		if failure == nil {
			failure = cmp.Or(out.Flush(), a.spool.EndRecord())
		}
	}
	continues := false
	a.continues = func(int64) { continues = true }
	out.Keep = func(_, _ int64) bool {
		if !continues {
			endRecord()
		}
		continues = false
		return failure == nil
	}
	var noted int64
	endSplit := func(split int) {
		endRecord()
		a.note(tally.LongRecords, a.spool.Skipped-noted, "in "+a.Splits[max(split, 0)].File.Name)
		noted = a.spool.Skipped
	}
	err := a.readSplits(out, func(next int) { endSplit(next - 1) })
	if err == nil {
		endSplit(len(a.Splits) - 1)
	}
	return cmp.Or(failure, err)
}

// noteScattered tells of a file whose lines belong together, and that the job was not told about.
func (a *attempt) noteScattered(split format.Split, stats format.Stats) {
	advice := stats.Layout.Advice()
	switch {
	case !a.spoolsInput() || !split.IsFirst():
	case advice.Harm != "":
		a.note(tally.Scattered, 1, fmt.Sprintf("%s is %s; add %s", split.File.Name, advice.What, advice.Flag))
	case stats.CSVSign != "":
		a.note(tally.Scattered, 1, split.File.Name+" is CSV; name it with --csv")
	}
}

// scatter sorts runs that map tasks have spooled, by their records' places in a random order.
func (a *attempt) scatter() error {
	runs, err := a.scatterRuns()
	if a.result.Runs = runs; err != nil || len(runs) <= a.MostRuns {
		return err
	}
	a.Runs = runs
	return cmp.Or(a.mergeToOneRun(), a.Store.RemoveEach(a.Inputs()))
}

func (a *attempt) scatterRuns() ([]sortspill.Run, error) {
	var input int64
	for _, run := range a.Runs {
		input += run.Size
	}
	// One run is read at a time, so most of the memory can go to the sort.
	reading := min(a.spare/2, leastArena)
	size := a.spare - reading
	a.spare = reading
	defer func() { a.spare += size }()
	arenas, err := shuffle.NewArenas(*a.Step.Shuffle, int(size), input, false)
	if err != nil {
		return nil, err
	}
	defer arenas.Free()
	collector := shuffle.Collector{Spec: *a.Step.Shuffle, Arenas: arenas, Room: a.room, Create: a.createRun, Compress: a.CompressSpills}
	return collector.Scatter(a.Runs, a.FirstRecord, a.mergeRuns)
}
