package streaming

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/schedule"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/pipes"
)

// A SetupError is a problem that was found before any task ran.
type SetupError struct{ Err error }

func (e *SetupError) Error() string { return text.Printable(e.Err.Error()) }
func (e *SetupError) Unwrap() error { return e.Err }

// A TaskError is the task that failed a job. Its text is a report of several lines.
type TaskError struct {
	// Task is as in "map task 3 of 40", and Input says what it read.
	Task, Input string
	// Command and Exit are set if a script is to blame.
	Command string
	Exit    *pipes.Error

	failure *schedule.Failure
	hints   []string
}

func (e *TaskError) Unwrap() error { return e.failure.Err }

func (e *TaskError) Error() string {
	report := text.Printable(e.failure.Err.Error()) + "\n"
	add := func(label string, values ...string) {
		values = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
		report += text.Rows(label, text.LabelWidth, values...)
	}
	add("command", strings.Split(e.Command, "\n")...)
	if e.Exit != nil {
		add("stage", e.Exit.Stage)
	}
	add("input", fmt.Sprintf("%s (%s)", e.Input, e.Task))
	if e.failure.Attempts > 1 {
		add("attempts", fmt.Sprint(e.failure.Attempts))
	}
	if e.Exit != nil {
		add("stderr", e.Exit.Stderr...)
	}
	if e.failure.NotSkipped != nil {
		add("skipping", "did not help: "+e.failure.NotSkipped.Error())
	}
	add("hint", e.hints...)
	if folder := e.failure.Replay; folder != "" {
		what := "line"
		if script, _ := errors.AsType[*task.ScriptError](e.failure.Err); script.Role != task.Mapper {
			what = "key"
		}
		report += fmt.Sprintf("  find the %s with: mrstream replay %s", what, text.Printable(text.ShellWord(folder)))
	}
	return strings.TrimSuffix(report, "\n")
}

// jobError is any other failure of a job that had started.
type jobError struct {
	err  error
	hint string
}

func (e *jobError) Error() string { return text.Printable(e.err.Error() + e.hint) }
func (e *jobError) Unwrap() error { return e.err }

// explain turns an error of the engine into one of Run's.
func explain(err error, job schedule.Job, summary schedule.Summary) error {
	if _, toStdout := errors.AsType[*schedule.StdoutError](err); !toStdout && schedule.IsDiskFull(err) {
		return &jobError{err, diskFullHint(err, job, summary)}
	}
	if !summary.Started {
		return &SetupError{err}
	}
	failure, ok := errors.AsType[*schedule.Failure](err)
	if !ok {
		return &jobError{err: err}
	}
	spec := failure.Spec
	e := &TaskError{Task: fmt.Sprintf("%s task %d", spec.ID.Phase(), spec.Number+1), Input: spec.DescribeInput(), failure: failure}
	if failure.Tasks > 0 {
		e.Task += fmt.Sprint(" of ", failure.Tasks)
	}
	if len(job.Steps) > 1 {
		e.Task = fmt.Sprintf("step %d, %s", spec.ID.Step, e.Task)
	}
	if script, ok := errors.AsType[*task.ScriptError](err); ok {
		program := spec.Program(script.Role)
		e.Command, e.Exit, e.hints = program.Command, script.Exit, scriptHints(program, script.Exit)
	}
	return e
}
