package schedule

import (
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/tally"
)

// A Summary is what a job did, as far as it got.
type Summary struct {
	// Started is set once the job is past the problems that can be found beforehand.
	Started  bool
	Start    time.Time
	Elapsed  time.Duration
	Steps    []StepSummary
	Attempts []Attempt
	Counters tally.Counters
	Skipped  int
	Kept     *Kept
}

// A StepSummary adds up a step's accepted tasks.
type StepSummary struct {
	Maps, Reduces int
	InputFiles    int
	InputBytes    int64
	RecordsOut    int64
	Totals        tally.Totals
	Partitions    []Partition
}

// A Partition is one reducer's input.
type Partition struct {
	Records, Bytes int64
	HotKeys        []shuffle.HotKey
}

// An Attempt is one run of a task.
type Attempt struct {
	Step, Task, Number int
	Reduce             bool
	Input              string
	// Start and End count from the job's start.
	Start, End time.Duration
	Totals     tally.Totals
	PeakMemory int64
	// Err is nil if it succeeded. Cancelled is set if it was ended through no fault of its own.
	Err       error
	Cancelled bool
}

// Kept describes the work folder that a failed job leaves.
type Kept struct {
	Name      string
	Size      int64
	Resumable bool
}

// summarize adds the step's accepted tasks to the job's summary.
func (s *stepRun) summarize() {
	maps, reduces := s.ledger.results(s.step.Number, false), s.ledger.results(s.step.Number, true)
	summary := StepSummary{Maps: len(maps), Reduces: len(reduces)}
	for _, source := range s.sources {
		summary.InputBytes += source.Size()
		for _, split := range source.Splits {
			if split.Start == 0 {
				summary.InputFiles++
			}
		}
	}
	for _, result := range slices.Concat(maps, reduces) {
		summary.Totals.Add(result.Totals)
		for _, counter := range result.Counters {
			_ = s.summary.Counters.Add(counter, s.step.Scripts.CounterLimit) // The ledger has checked the limit.
		}
	}
	if summary.RecordsOut = summary.Totals.ReduceOut; s.step.Shuffle == nil {
		summary.RecordsOut = summary.Totals.MapOut
	}
	if s.step.Shuffle != nil && len(reduces) == s.step.Shuffle.Partitions {
		for _, result := range reduces {
			summary.Partitions = append(summary.Partitions, Partition{result.Totals.ReduceIn, result.Totals.ReduceBytes, result.HotKeys})
		}
	}
	s.summary.Steps = append(s.summary.Steps, summary)
}
