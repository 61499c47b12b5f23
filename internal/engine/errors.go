package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/printer"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// A SetupError is a problem that was found before any task ran.
type SetupError struct{ Err error }

func (e *SetupError) Error() string { return text.Printable(e.Err.Error()) }
func (e *SetupError) Unwrap() error { return e.Err }

// A TaskError is the task that failed a job. Its text is a report of several lines.
type TaskError struct {
	attempts.Failure
	// Steps is how many the job has. Tasks is how many the task's phase has, or 0 if that was not known yet.
	Steps, Tasks int
	// Replay is the work folder, if it holds the task for mrstream replay.
	Replay string
	// OnCluster is set if the task had memory of its own.
	OnCluster bool
	// Apart is set if it saw none of this machine's files, but those that were shipped.
	Apart bool
}

// Task names the task, as in "map task 3 of 40".
func (e *TaskError) Task() string {
	name := fmt.Sprintf("%s task %d", e.Spec.ID.Phase(), e.Spec.Number+1)
	if e.Tasks > 0 {
		name += fmt.Sprint(" of ", e.Tasks)
	}
	if e.Steps > 1 {
		name = fmt.Sprintf("step %d, %s", e.Spec.ID.Step, name)
	}
	return name
}

// Script returns the command and its end, if a script is to blame.
func (e *TaskError) Script() (command string, script *task.ScriptError) {
	script, ok := errors.AsType[*task.ScriptError](e.Err)
	if !ok {
		return "", nil
	}
	return e.Spec.Program(script.Role).Command, script
}

// FailedWholePhase reports whether the cluster failed every task alike, so that this one is not to blame.
func (e *TaskError) FailedWholePhase() bool {
	_, byCluster := errors.AsType[*executor.ClusterError](e.Err)
	return byCluster
}

func (e *TaskError) Error() string {
	report := text.Printable(e.Err.Error())
	if e.FailedWholePhase() {
		return report
	}
	report += "\n"
	add := func(label string, values ...string) {
		values = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
		report += text.Rows(label, text.LabelWidth, values...)
	}
	command, script := e.Script()
	if script != nil {
		add("command", strings.Split(command, "\n")...)
		add("stage", script.Exit.Stage)
	}
	add("input", fmt.Sprintf("%s (%s)", e.Spec.DescribeInput(), e.Task()))
	if e.Spec.Attempt > 0 {
		add("attempts", fmt.Sprint(e.Spec.Attempt+1))
	}
	if script != nil {
		add("stderr", script.Exit.Stderr...)
	}
	if e.NotSkipped != nil {
		add("skipping", "did not help: "+e.NotSkipped.Error())
	}
	if script != nil {
		add("hint", scriptHints(e.Spec.Program(script.Role), script.Exit, e.OnCluster)...)
		if e.Apart {
			add("hint", shippingHint(script.Exit))
		}
	} else if e.ByInputRecord() && e.NotSkipped == nil {
		add("hint", "--skip-bad-records N leaves out up to N such records")
	}
	if e.Replay != "" {
		what := "line"
		if script.Role != task.Mapper {
			what = "key"
		} else if e.Spec.Step.Input.IsWhole() {
			what = "cause"
		}
		report += fmt.Sprintf("  find the %s with: mrstream replay %s", what, text.Printable(text.ShellWord(e.Replay)))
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

// Explain turns whatever ended a job into one of the errors of [Run].
func Explain(ctx context.Context, err error, job Job, summary Summary) error {
	if err == nil {
		return nil
	}
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	failed, byTask := errors.AsType[*TaskError](err)
	_, byStdout := errors.AsType[*printer.StdoutError](err)
	switch {
	case task.IsDiskFull(err) && !byStdout:
		if byTask {
			err = failed.Err
		}
		return &jobError{err, diskFullHint(err, job, summary)}
	case !summary.Started && task.ClassOf(err) != task.Bug:
		return &SetupError{err}
	case byTask:
		failed.Steps = len(job.Steps)
		return failed
	}
	return &jobError{err: err}
}
