// Package report tells what a job did: as a hint, as JSON, and as a page.
package report

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
)

// A Run is a job that has ended, and what its process knows of it.
type Run struct {
	// Command is run or streaming. Job is what the user asked for, and Compiled what the engine ran.
	Command  string
	Job      compile.Job
	Compiled engine.Job
	// PackingAdvice says how the command packs small files.
	PackingAdvice string
	Summary       engine.Summary
	Err           error
	// Interrupted is set if a signal or a closed stdout ended it.
	Interrupted bool
	Warnings    []string
	// Version, OwnTime and Cores are mrstream's version, processor time and usable cores.
	Version string
	OwnTime time.Duration
	Cores   int
	// Environ is searched for credentials to keep out of the report.
	Environ []string
}

// New describes a run. Every text that comes from the user has its credentials hidden.
func New(run Run) *Report { return describe(run, newRedactor(run).hide) }

// Summarize returns a line on where a successful run's time went, and a hint if one applies.
func Summarize(run Run) (costs, hint string) {
	r := describe(run, func(s string) string { return s })
	var users []string
	for _, user := range r.Processor.users() {
		users = append(users, user.name+" "+text.Duration(user.time.Duration()))
	}
	costs = "processor time: " + strings.Join(users, ", ")
	if r.SpilledBytes > 0 {
		costs += "; " + text.Size(r.SpilledBytes) + " spilled"
	}
	if first := r.Steps[0]; first.DataLocal != nil {
		costs += "; " + text.Number(*first.DataLocal) + " of " + text.Count(first.Maps, "map task") + " data-local"
	}
	return costs, r.Hint
}

func describe(run Run, hide func(string) string) *Report {
	summary := run.Summary
	r := &Report{
		Version: schemaVersion, Mrstream: run.Version, Status: succeeded, Warnings: convert(run.Warnings, hide),
		Started: summary.Start.Truncate(time.Millisecond), Elapsed: toSeconds(summary.Elapsed),
		RecordsIn: summary.RecordsIn(), RecordsOut: summary.RecordsOut, RecordsSkipped: int64(summary.Skipped), FilesSkipped: int64(len(summary.BadFiles)),
		Processor: processorTime(run), Job: newJob(run, hide),
		Counters: convert(summary.Counters, func(c tally.Counter) counter { return counter{hide(c.Group), hide(c.Name), c.Value} }),
		Attempts: convert(summary.Attempts, func(a engine.Attempt) attempt { return newAttempt(a, hide) }),
	}
	slices.SortStableFunc(r.Attempts, func(a, b attempt) int { return cmp.Compare(a.Start, b.Start) })
	for i := range max(len(run.Job.Steps), 1) {
		r.Steps = append(r.Steps, newStep(run, i, hide))
		r.SpilledBytes += r.Steps[i].SpilledBytes
	}
	switch {
	case run.Err == nil:
		r.Hint = r.hint(run)
	case run.Interrupted:
		r.Status, r.Error = interrupted, hide(run.Err.Error())
	default:
		r.Status, r.Error, r.Failure = failed, hide(run.Err.Error()), newFailure(run.Err, hide)
	}
	return r
}

// newFailure returns nil if no one task is to blame, as when a disk is full.
func newFailure(err error, hide func(string) string) *failure {
	blamed, ok := errors.AsType[*engine.TaskError](err)
	if !ok || blamed.FailedWholePhase() {
		return nil
	}
	spec := blamed.Spec
	f := &failure{Step: spec.ID.Step, Phase: spec.ID.Phase(), Task: spec.Number + 1, Input: hide(spec.DescribeInput())}
	command, script := blamed.Script()
	if script != nil {
		f.Command, f.Stderr = hide(command), convert(script.Exit.Stderr, hide)
	}
	return f
}

// convert never returns nil, which JSON would write as null.
func convert[From, To any](list []From, one func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = one(item)
	}
	return converted
}

// processorTime counts the attempts of this run, failed ones too.
func processorTime(run Run) processor {
	var mappers, combiners, reducers time.Duration
	for _, a := range run.Summary.Phases {
		mappers += a.Totals.MapperCPU
		combiners += a.Totals.CombinerCPU
		reducers += a.Totals.ReducerCPU
	}
	return processor{toSeconds(mappers), toSeconds(combiners), toSeconds(reducers), toSeconds(run.OwnTime)}
}

func newJob(run Run, hide func(string) string) job {
	given := run.Job
	j := job{
		Command: run.Command, Inputs: convert(given.Inputs, hide), FilesFrom: hide(given.FilesFrom), Output: hide(given.Destination()),
		Jobs: cmp.Or(given.Jobs, run.Cores), Memory: given.Memory, SplitSize: given.SplitSize,
		Env: convert(given.Env, func(pair string) string {
			name, _, _ := strings.Cut(pair, "=")
			return name
		}),
	}
	if len(j.Inputs) == 0 && j.FilesFrom == "" && !run.Compiled.Input.Listed {
		j.Inputs = []string{"-"}
	}
	return j
}

// newStep gives a step that never started its commands, and no figures.
func newStep(run Run, i int, hide func(string) string) step {
	var given compile.Step
	var did engine.StepSummary
	if i < len(run.Job.Steps) {
		given = run.Job.Steps[i]
	}
	if i < len(run.Summary.Steps) {
		did = run.Summary.Steps[i]
	}
	totals := did.Totals
	s := step{
		Number: i + 1, Mapper: hide(given.Mapper), Combiner: hide(given.Combiner), Reducer: hide(given.Reducer),
		MapFor: convert(given.MapFor, func(m compile.MapFor) mapFor { return mapFor{hide(m.Glob), hide(m.Mapper)} }),
		Key:    given.Key, Sort: given.Sort, Partition: given.Partition, RandomOrder: given.RandomOrder,
		InputFiles: int64(did.InputFiles), InputBytes: did.InputBytes, Maps: int64(did.Maps), Reduces: int64(did.Reduces),
		MapIn: totals.MapIn, MapOut: totals.MapOut, CombineIn: totals.CombineIn, CombineOut: totals.CombineOut,
		ReduceIn: totals.ReduceIn, ReduceOut: totals.ReduceOut, Groups: totals.Groups, SpilledBytes: totals.SpilledBytes,
		Partitions: []partition{}, jobs: cmp.Or(given.Jobs, run.Job.Jobs, run.Cores),
		mapTime: run.Summary.Phases[ledger.Phase{Step: i + 1}], reduceTime: run.Summary.Phases[ledger.Phase{Step: i + 1, Reduce: true}],
	}
	if totals.MapsWithHosts > 0 {
		s.DataLocal = &totals.DataLocalMaps
	}
	for number, p := range did.Partitions {
		keys := make([]hotKey, len(p.HotKeys))
		for k, hot := range p.HotKeys {
			keys[k] = hotKey{hide(hot.Key), hot.Records}
		}
		s.Partitions = append(s.Partitions, partition{number, p.Records, p.Bytes, keys})
	}
	return s
}

func newAttempt(from engine.Attempt, hide func(string) string) attempt {
	totals := from.Totals
	a := attempt{
		Step: from.Step, Phase: mapPhase, Task: from.Task + 1, Number: from.Number + 1, Input: hide(from.Input),
		Status: succeeded, Start: toSeconds(from.Start), End: toSeconds(from.End),
		Processor: toSeconds(totals.MapperCPU + totals.CombinerCPU + totals.ReducerCPU), PeakMemory: from.PeakMemory,
	}
	if from.Reduce {
		a.Phase = reducePhase
	} else if from.Write {
		a.Phase = writePhase
	}
	if from.Cancelled {
		a.Status = cancelled
	} else if from.Err != nil {
		a.Status, a.Error = failed, hide(from.Err.Error())
		if script, ok := errors.AsType[*task.ScriptError](from.Err); ok {
			a.Stderr = convert(script.Exit.Stderr, hide)
		}
	}
	return a
}
