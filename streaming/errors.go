package streaming

import (
	"errors"
	"strings"

	"github.com/mrstream/mrstream/internal/engine"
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

	lines []string
	cause error
}

func (e *TaskError) Error() string { return strings.Join(e.lines, "\n") }
func (e *TaskError) Unwrap() error { return e.cause }

// publicError turns an error of the engine into one of Run's.
func publicError(err error) error {
	if setup, ok := errors.AsType[*engine.SetupError](err); ok {
		return &SetupError{setup.Err}
	}
	failed, ok := errors.AsType[*engine.TaskError](err)
	if !ok {
		return err
	}
	e := &TaskError{Task: failed.Task(), Input: failed.Spec.DescribeInput(), lines: strings.Split(failed.Error(), "\n"), cause: failed.Err}
	if command, script := failed.Script(); script != nil {
		e.Command, e.Exit = command, script.Exit
	}
	return e
}
