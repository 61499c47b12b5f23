package streaming

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"time"

	"github.com/mrstream/mrstream/internal/check"
	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/engine"
)

// Options connect a job to its caller. The functions are called one at a time.
type Options struct {
	// Stdin and Stdout default to the process's own. If a job fails while one of them is
	// blocked, Run returns without waiting for that call.
	Stdin  io.Reader
	Stdout io.Writer
	// Message receives notes, warnings and scripts' stderr.
	Message func(Message)
	// Progress is called several times a second, and at the end of each phase.
	Progress func(Progress)
}

// A Level says what a Message is.
type Level int

// The levels.
const (
	Note Level = iota
	Warning
	Stderr // a line that a script wrote
)

var levels = map[engine.Level]Level{engine.Note: Note, engine.Warning: Warning, engine.Stderr: Stderr}

// A Message is one line for the user. It may hold any bytes of the user's data.
type Message struct {
	Level Level
	// Task names the task whose script wrote a line of Stderr, as in "map 3".
	Task string
	Text string
}

// Progress is the state of the phase under way. A total of 0 is not known.
type Progress struct {
	Step, Steps       int
	Reducing          bool
	Bytes, BytesTotal int64
	Tasks, TasksTotal int
	Elapsed           time.Duration
	// Status is the last that a script reported with reporter:status:.
	Status string
	// Merging is set, beside Reducing, while sorted runs are merged before the reducers start.
	Merging bool
}

// A Result tells what a job did, as far as it got.
type Result struct {
	// RecordsIn went to the first step's mappers, and RecordsOut to the output.
	RecordsIn, RecordsOut int64
	// Counters are those of the scripts, by group and then name. Failed attempts don't count.
	Counters []Counter
	Elapsed  time.Duration
	// WorkFolder is what a failed job has kept, for mrstream replay. If it is Resumable,
	// the same job with Resume set does only what is missing.
	WorkFolder string
	Resumable  bool
}

// A Counter is the sum of a script's reporter:counter: lines.
type Counter struct {
	Group, Name string
	Value       int64
}

// Run runs a job. A problem that is found before any task has run is a [*SetupError],
// and a task's failure a [*TaskError]. If the context ends first, the error is its cause.
// However the job ends, none of its processes outlives the call.
func Run(ctx context.Context, job Job, options Options) (Result, error) {
	compiled, err := job.compile(ctx)
	if err != nil {
		return Result{}, &SetupError{err}
	}
	env := options.env()
	env.Store = compiled.OpenStores(ctx)
	if err := check.RequireSchema(ctx, compiled, env.Stdin); err != nil {
		return Result{}, publicError(err)
	}
	summary, err := engine.Run(ctx, compiled, env)
	return newResult(summary), publicError(err)
}

// compile copies the job, field by field, into its mirror, which mrstream's own commands share.
func (j Job) compile(ctx context.Context) (compiled engine.Job, err error) {
	var mirror compile.Job
	var encoded bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&encoded).Encode(j), gob.NewDecoder(&encoded).Decode(&mirror)); err != nil {
		return compiled, err
	}
	return mirror.Compile(ctx)
}

func (o Options) env() engine.Env {
	env := engine.Env{
		Stdin: o.Stdin, Stdout: o.Stdout,
		Message: func(engine.Message) {}, Progress: func(engine.Progress) {},
	}
	if o.Stdin == nil {
		env.Stdin = os.Stdin
	}
	if o.Stdout == nil {
		env.Stdout = os.Stdout
	}
	if o.Message != nil {
		env.Message = func(m engine.Message) { o.Message(Message{levels[m.Level], m.Task, m.Text}) }
	}
	if o.Progress != nil {
		env.Progress = func(p engine.Progress) {
			o.Progress(Progress{p.Step, p.Steps, p.Reducing, p.Bytes, p.BytesTotal, p.Tasks, p.TasksTotal, p.Elapsed, p.Status, p.Merging})
		}
	}
	return env
}

func newResult(summary engine.Summary) Result {
	result := Result{Elapsed: summary.Elapsed, RecordsIn: summary.RecordsIn(), RecordsOut: summary.RecordsOut}
	for _, counter := range summary.Counters {
		result.Counters = append(result.Counters, Counter(counter))
	}
	if kept := summary.Kept; kept != nil {
		result.WorkFolder, result.Resumable = kept.Name, kept.Resumable
	}
	return result
}
