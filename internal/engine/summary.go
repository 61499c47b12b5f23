package engine

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
)

// A Summary is what a job did, as far as it got.
type Summary struct {
	// Started is set once the job is past the problems that can be found beforehand.
	Started bool
	Start   time.Time
	Elapsed time.Duration
	Steps   []StepSummary
	// Attempts is empty unless Env.ListAttempts is set.
	Attempts []Attempt
	// Phases adds up the attempts of this start of the job, failed ones too.
	Phases map[ledger.Phase]PhaseTime
	// RecordsOut is how many the last step has made.
	RecordsOut int64
	Counters   tally.Counters
	Skipped    int
	BadFiles   []plan.BadFile
	Kept       *Kept
}

// RecordsIn returns how many records went to the first step's mappers.
func (s Summary) RecordsIn() int64 {
	if len(s.Steps) == 0 {
		return 0
	}
	return s.Steps[0].Totals.MapIn
}

// DescribeSkipped counts what was left out, as in "2 bad files and 1 bad record". It is "" if nothing was.
func (s Summary) DescribeSkipped() string {
	var counts []string
	if len(s.BadFiles) > 0 {
		counts = append(counts, text.Count(len(s.BadFiles), "bad file"))
	}
	if s.Skipped > 0 {
		counts = append(counts, text.Count(s.Skipped, "bad record"))
	}
	return strings.Join(counts, " and ")
}

// A StepSummary adds up a step's accepted tasks.
type StepSummary struct {
	Maps, Reduces int
	InputFiles    int
	InputBytes    int64
	Totals        tally.Totals
	Partitions    []Partition
}

// A PhaseTime is when a phase's attempts ran, counted from the job's start, and what they did.
type PhaseTime struct {
	Start, End time.Duration
	Totals     tally.Totals
	Pace       Pace
}

// A Partition is one reducer's input.
type Partition struct {
	Records, Bytes int64
	HotKeys        []shuffle.HotKey
}

// An Attempt is one run of a task.
type Attempt struct {
	Step, Task, Number int
	Reduce, Write      bool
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
	Name string
	// Remote lists the job's folders in stores on other machines.
	Remote    []string
	Size      int64
	Resumable bool
}

// addAttempt leaves out those that only move records, and run no program of the job.
func (r *run) addAttempt(spec task.Spec, outcome attempts.Outcome) {
	if spec.ID.Merge || spec.IsUncut() {
		return
	}
	result, end := outcome.Result, time.Since(r.summary.Start)
	start, phase := end-result.Elapsed, ledger.Phase{Step: spec.ID.Step, Reduce: spec.ID.Reduce, Write: spec.ID.Write}
	sum, begun := r.summary.Phases[phase]
	if !begun || start < sum.Start {
		sum.Start = start
	}
	sum.End = end
	sum.Totals.Add(result.Totals)
	if outcome.Err == nil && spec.Kind == task.Map {
		sum.Pace.add(spec, result.Elapsed)
	}
	r.summary.Phases[phase] = sum
	if r.env.ListAttempts {
		r.summary.Attempts = append(r.summary.Attempts, Attempt{
			Step: spec.ID.Step, Task: spec.Number, Number: spec.Attempt, Reduce: spec.ID.Reduce, Write: spec.ID.Write, Input: spec.DescribeInput(),
			Start: start, End: end, Totals: result.Totals, PeakMemory: result.PeakMemory, Err: outcome.Err, Cancelled: outcome.Cancelled,
		})
	}
}

// remarks are what a step's tasks have to tell the user.
type remarks struct {
	warnings tally.Warnings
	skipped  []task.BadRecord
	// mapFields and reduceFields count the missing fields of the two phases.
	mapFields, reduceFields tally.Fields
	mapped                  int64 // records
}

// summarize adds the step's accepted tasks to the job's summary.
func (s *stepRun) summarize() (said remarks, err error) {
	r := s.run
	summary := StepSummary{Maps: r.ledger.Count(s.maps()), Reduces: r.ledger.Count(s.reduces())}
	for _, source := range s.sources {
		summary.InputBytes += source.Size()
		for _, split := range source.Splits {
			if split.Start == 0 {
				summary.InputFiles++
			}
		}
	}
	var overflow error
	err = s.eachEntry(func(e *ledger.Entry) {
		result := &e.Result
		summary.Totals.Add(result.Totals)
		if e.ID.Reduce && summary.Reduces == s.step.Reducers() {
			summary.Partitions = append(summary.Partitions, Partition{result.Totals.ReduceIn, result.Totals.ReduceBytes, result.HotKeys})
		}
		said.warnings.Add(result.Warnings)
		if e.ID.Reduce {
			said.reduceFields.Add(result.Fields...)
		} else {
			said.mapFields.Add(result.Fields...)
		}
		said.skipped = append(said.skipped, result.Skipped...)
		for _, file := range result.Files {
			if !file.IsPart() && !r.Target.IsFolder() {
				said.warnings.Note(tally.DroppedSideFiles, 1, func() string { return file.Name })
			}
		}
		for _, counter := range result.Counters {
			overflow = cmp.Or(overflow, r.summary.Counters.Add(counter, s.step.Scripts.CounterLimit))
		}
	})
	said.mapped = summary.Totals.MapIn
	if s.isLast() && s.step.Shuffle == nil {
		r.summary.RecordsOut = summary.Totals.MapOut
	} else if s.isLast() {
		r.summary.RecordsOut = summary.Totals.ReduceOut
	}
	r.summary.Steps = append(r.summary.Steps, summary)
	return said, cmp.Or(err, overflow)
}

// tell passes on a finished step's warnings, and finds the lines of its bad records for the list of them.
func (s *stepRun) tell(said remarks) error {
	r := s.run
	for _, counts := range []tally.Fields{said.mapFields, said.reduceFields} {
		if err := s.checkFields(counts); err != nil {
			return err
		}
		s.warnOfMissing(counts)
	}
	for _, w := range said.warnings {
		r.console.warnf("%s%s", r.console.stepPrefix(s.step.Number), describe(w, s.step))
	}
	if len(said.skipped) > 0 && said.mapped == 0 {
		return errors.New("the mapper failed on every record, so none was skipped; run the job without --skip-bad-records to see why")
	}
	places := make([]format.Place, len(said.skipped))
	for i, record := range said.skipped {
		places[i] = record.Place
	}
	reader := NewReader(r.ctx, s.step, r.env)
	reader.Memory = r.Budget.Memory
	if err := reader.Resolve(places); err != nil {
		return err
	}
	for i, record := range said.skipped {
		record.Place = places[i]
		r.skipped = append(r.skipped, record)
	}
	r.summary.Skipped = len(r.skipped)
	return nil
}
