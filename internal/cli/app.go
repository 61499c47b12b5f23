// Package cli is the mrstream command: its arguments, what it shows, and its exit status.
package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/text"
)

// Exit statuses.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitSignals = 128
)

// An exitStatus ends a command that has said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func usagef(format string, args ...any) error {
	return &engine.SetupError{Err: fmt.Errorf(format, args...)}
}

// Main runs the command line and returns the exit status.
func Main(args []string) int {
	defer runtime.KeepAlive(tuneRuntime())
	ctx, stop := watchSignals()
	defer stop()
	return printError(bug.Catch(func() error { return newApp().RunContext(ctx, args) }))
}

// printError prints an error, and returns its exit status.
func printError(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if errors.Is(err, syscall.EPIPE) {
		return exitSignals + int(syscall.SIGPIPE) // As any filter does before head.
	}
	message := err.Error()
	if _, isReport := errors.AsType[*engine.TaskError](err); !isReport {
		message = text.Printable(message)
	}
	fmt.Fprintln(os.Stderr, paint(red, "mrstream:"), message)
	if by, ok := errors.AsType[interrupted](err); ok {
		return exitSignals + int(by)
	}
	if _, ok := errors.AsType[*engine.SetupError](err); ok {
		return exitUsage
	}
	return exitFailed
}
