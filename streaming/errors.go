package streaming

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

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
	lines := []string{text.Printable(e.failure.Err.Error())}
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				lines, label = append(lines, fmt.Sprintf("  %-8s %s", label, text.Printable(value))), ""
			}
		}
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
		lines = append(lines, text.Printable(fmt.Sprintf("  find the %s with: mrstream replay %s", what, text.ShellWord(folder))))
	}
	return strings.Join(lines, "\n")
}

// jobError is any other failure of a job that had started.
type jobError struct {
	err  error
	hint string
}

func (e *jobError) Error() string { return text.Printable(e.err.Error() + e.hint) }
func (e *jobError) Unwrap() error { return e.err }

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
		e.Command, e.Exit, e.hints = program.Command, script.Exit, hints(program, script.Exit)
	}
	return e
}

func diskFullHint(err error, job schedule.Job, summary schedule.Summary) string {
	folder := "the work folder"
	if write, ok := errors.AsType[*fs.PathError](err); ok {
		folder = filepath.Dir(write.Path)
	}
	hint := fmt.Sprintf("; the disk that holds %s is full. Free some space", folder)
	if !strings.Contains(filepath.Base(folder), "scratch") && job.Target.Path != "" {
		hint += ", or choose an output on another disk"
	}
	hint += ", or put temporary files on another disk with --tmp-dir"
	if !job.CompressSpills && slices.ContainsFunc(job.Steps, func(step *task.Step) bool { return step.Shuffle != nil }) {
		hint += ", or shrink the sorted runs with --compress-spills"
	}
	if summary.Kept != nil && summary.Kept.Resumable {
		hint += "; then add --resume"
	}
	return hint
}

func hints(program task.Program, exit *pipes.Error) (hints []string) {
	ended := func(signal syscall.Signal) bool { return exit.Signal == signal || exit.Status == 128+int(signal) }
	said := func(words string) bool {
		return slices.ContainsFunc(exit.Stderr, func(line string) bool { return strings.Contains(line, words) })
	}
	if ended(syscall.SIGKILL) {
		hints = append(hints, "SIGKILL usually means that memory ran out; lower --jobs or --split-size, or have the script hold less")
	}
	if exit.OutputClosed {
		hints = append(hints, "a later stage stopped reading, which Python takes for an error; start the script with: import signal; signal.signal(signal.SIGPIPE, signal.SIG_DFL)")
	}
	if ended(syscall.SIGPIPE) && exit.Stage == "" {
		hints = append(hints, "inside a compound command, a stage that a later one cuts off (sort | head) counts as failed; make the pipeline the whole command")
	}
	if exit.Status == 1 && len(exit.Stderr) == 0 && strings.Contains(program.Command, "grep") {
		hints = append(hints, "grep exits with 1 when nothing matches, which is forgiven only where grep is itself a stage of the command's pipeline")
	}
	if said("UnicodeDecodeError") {
		hints = append(hints, "the input is not in the encoding that Python expects; read sys.stdin.buffer, or add --env PYTHONIOENCODING=utf-8:surrogateescape")
	}
	return hints
}
