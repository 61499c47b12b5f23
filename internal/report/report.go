// Package report tells what a job did: as a hint, as JSON, and as a page.
package report

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/dialect"
	"github.com/mrstream/mrstream/internal/schedule"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/streaming"
)

// schemaVersion rises when a field is removed or changes its meaning. docs/reports.md
// describes every field, and a test holds it to that.
const schemaVersion = 1

// A Run is a job that has ended, and what its process knows of it.
type Run struct {
	Job     streaming.Job
	Result  streaming.Result
	Summary schedule.Summary
	Err     error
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

// A Report is the JSON document, and all that the page is made from.
type Report struct {
	Version        int       `json:"version"`
	Mrstream       string    `json:"mrstream"`
	Status         string    `json:"status"`
	Error          string    `json:"error,omitempty"`
	Hint           string    `json:"hint,omitempty"`
	Warnings       []string  `json:"warnings"`
	Started        time.Time `json:"started"`
	Elapsed        seconds   `json:"seconds"`
	RecordsIn      int64     `json:"records_in"`
	RecordsOut     int64     `json:"records_out"`
	RecordsSkipped int64     `json:"records_skipped"`
	SpilledBytes   int64     `json:"spilled_bytes"`
	Processor      processor `json:"processor_seconds"`
	Job            job       `json:"job"`
	Steps          []step    `json:"steps"`
	Counters       []counter `json:"counters"`
	Attempts       []attempt `json:"attempts"`
}

type processor struct {
	Mappers   seconds `json:"mappers"`
	Combiners seconds `json:"combiners"`
	Reducers  seconds `json:"reducers"`
	Mrstream  seconds `json:"mrstream"`
}

type job struct {
	Command   string   `json:"command"`
	Inputs    []string `json:"inputs"`
	Output    string   `json:"output,omitempty"`
	Jobs      int      `json:"jobs"`
	Memory    int64    `json:"memory_bytes,omitempty"`
	SplitSize int64    `json:"split_bytes,omitempty"`
	Env       []string `json:"env_names"`
}

type step struct {
	Number    int      `json:"step"`
	Mapper    string   `json:"mapper,omitempty"`
	MapFor    []mapFor `json:"map_for,omitempty"`
	Combiner  string   `json:"combiner,omitempty"`
	Reducer   string   `json:"reducer,omitempty"`
	Key       string   `json:"key,omitempty"`
	Sort      string   `json:"sort,omitempty"`
	Partition string   `json:"partition_by,omitempty"`

	InputFiles   int64       `json:"input_files"`
	InputBytes   int64       `json:"input_bytes"`
	Maps         int64       `json:"maps_done"`
	Reduces      int64       `json:"reduces_done"`
	MapIn        int64       `json:"map_in"`
	MapOut       int64       `json:"map_out"`
	CombineIn    int64       `json:"combine_in"`
	CombineOut   int64       `json:"combine_out"`
	ReduceIn     int64       `json:"reduce_in"`
	ReduceOut    int64       `json:"reduce_out"`
	Groups       int64       `json:"groups"`
	SpilledBytes int64       `json:"spilled_bytes"`
	Partitions   []partition `json:"partitions"`
}

type mapFor struct {
	Glob   string `json:"glob"`
	Mapper string `json:"mapper"`
}

type partition struct {
	Number  int      `json:"partition"`
	Records int64    `json:"records"`
	Bytes   int64    `json:"bytes"`
	HotKeys []hotKey `json:"hot_keys"`
}

type hotKey struct {
	Key     string `json:"key"`
	Records int64  `json:"records"`
}

type counter struct {
	Group string `json:"group"`
	Name  string `json:"name"`
	Value int64  `json:"value"`
}

type attempt struct {
	Step       int      `json:"step"`
	Phase      string   `json:"phase"`
	Task       int      `json:"task"`
	Number     int      `json:"attempt"`
	Input      string   `json:"input"`
	Status     string   `json:"status"`
	Start      seconds  `json:"start"`
	End        seconds  `json:"end"`
	Processor  seconds  `json:"processor_seconds"`
	PeakMemory int64    `json:"peak_memory_bytes,omitempty"`
	Error      string   `json:"error,omitempty"`
	Stderr     []string `json:"stderr,omitempty"`
}

// Statuses of jobs and attempts, and phases.
const (
	succeeded   = "succeeded"
	failed      = "failed"
	interrupted = "interrupted"
	cancelled   = "cancelled"

	mapPhase    = "map"
	reducePhase = "reduce"
)

type seconds float64

func toSeconds(d time.Duration) seconds { return seconds(d.Microseconds()) / 1e6 }

// Duration converts s, for wording.
func (s seconds) Duration() time.Duration { return time.Duration(s * 1e9) }

// Took is the attempt's time on the clock.
func (a attempt) Took() seconds { return a.End - a.Start }

// New describes a run. Every text that comes from the user has its credentials hidden.
func New(run Run) *Report { return describe(run, newRedactor(run).hide) }

// Summarize returns a line on where a successful run's time went, and a hint if one applies.
func Summarize(run Run) (costs, hint string) {
	r := describe(run, func(s string) string { return s })
	var users []string
	for _, user := range r.Processor.users() {
		users = append(users, user.name+" "+text.Duration(user.time.Duration()))
	}
	if costs = "processor time: " + strings.Join(users, ", "); r.SpilledBytes > 0 {
		costs += "; " + text.Size(r.SpilledBytes) + " spilled"
	}
	return costs, r.Hint
}

func describe(run Run, hide func(string) string) *Report {
	summary := run.Summary
	r := &Report{
		Version: schemaVersion, Mrstream: run.Version, Status: succeeded, Warnings: convert(run.Warnings, hide),
		Started: summary.Start.Truncate(time.Millisecond), Elapsed: toSeconds(summary.Elapsed),
		RecordsIn: run.Result.RecordsIn, RecordsOut: run.Result.RecordsOut, RecordsSkipped: int64(summary.Skipped),
		Processor: processorTime(run), Job: newJob(run, hide),
		Counters: convert(run.Result.Counters, func(c streaming.Counter) counter { return counter{hide(c.Group), hide(c.Name), c.Value} }),
		Attempts: convert(summary.Attempts, func(a schedule.Attempt) attempt { return newAttempt(a, hide) }),
	}
	slices.SortStableFunc(r.Attempts, func(a, b attempt) int { return cmp.Compare(a.Start, b.Start) })
	for i := range max(len(run.Job.Steps), 1) {
		r.Steps = append(r.Steps, newStep(run, i, hide))
		r.SpilledBytes += r.Steps[i].SpilledBytes
	}
	switch {
	case run.Err == nil:
		r.Hint = r.hint()
	case run.Interrupted:
		r.Status, r.Error = interrupted, hide(run.Err.Error())
	default:
		r.Status, r.Error = failed, hide(run.Err.Error())
	}
	return r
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
	for _, a := range run.Summary.Attempts {
		mappers += a.Totals.MapperCPU
		combiners += a.Totals.CombinerCPU
		reducers += a.Totals.ReducerCPU
	}
	return processor{toSeconds(mappers), toSeconds(combiners), toSeconds(reducers), toSeconds(run.OwnTime)}
}

func newJob(run Run, hide func(string) string) job {
	given := run.Job
	j := job{
		Command: "run", Inputs: convert(given.Inputs, hide), Output: hide(given.Output),
		Jobs: cmp.Or(given.Jobs, run.Cores), Memory: given.Memory, SplitSize: given.SplitSize,
		Env: convert(given.Env, func(pair string) string {
			name, _, _ := strings.Cut(pair, "=")
			return name
		}),
	}
	if dialect.Of(&given) != nil {
		j.Command = "streaming"
	} else if len(j.Inputs) == 0 {
		j.Inputs = []string{"-"}
	}
	return j
}

// newStep gives a step that never started its commands, and no figures.
func newStep(run Run, i int, hide func(string) string) step {
	var given streaming.Step
	var did schedule.StepSummary
	if i < len(run.Job.Steps) {
		given = run.Job.Steps[i]
	}
	if i < len(run.Summary.Steps) {
		did = run.Summary.Steps[i]
	}
	totals := did.Totals
	s := step{
		Number: i + 1, Mapper: hide(given.Mapper), Combiner: hide(given.Combiner), Reducer: hide(given.Reducer),
		MapFor: convert(given.MapFor, func(m streaming.MapFor) mapFor { return mapFor{hide(m.Glob), hide(m.Mapper)} }),
		Key:    given.Key, Sort: given.Sort, Partition: given.Partition,
		InputFiles: int64(did.InputFiles), InputBytes: did.InputBytes, Maps: int64(did.Maps), Reduces: int64(did.Reduces),
		MapIn: totals.MapIn, MapOut: totals.MapOut, CombineIn: totals.CombineIn, CombineOut: totals.CombineOut,
		ReduceIn: totals.ReduceIn, ReduceOut: totals.ReduceOut, Groups: totals.Groups, SpilledBytes: totals.SpilledBytes,
		Partitions: []partition{},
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

func newAttempt(from schedule.Attempt, hide func(string) string) attempt {
	totals := from.Totals
	a := attempt{
		Step: from.Step, Phase: mapPhase, Task: from.Task + 1, Number: from.Number + 1, Input: hide(from.Input),
		Status: succeeded, Start: toSeconds(from.Start), End: toSeconds(from.End),
		Processor: toSeconds(totals.MapperCPU + totals.CombinerCPU + totals.ReducerCPU), PeakMemory: from.PeakMemory,
	}
	if from.Reduce {
		a.Phase = reducePhase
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
