package pipes

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// An Error is the failure of a command that started.
type Error struct {
	// Stage is the part of a pipeline that is to blame; empty if there is only one.
	Stage string
	// One of Status, Signal and Timeout says how it ended.
	Status  int
	Signal  syscall.Signal
	Timeout time.Duration
	// OutputClosed is set if the stage seems to have failed only because a later one,
	// which did well, had stopped reading.
	OutputClosed bool
	// Stderr holds the command's last lines.
	Stderr []string
}

// Error returns a phrase that can follow the command's name.
func (e *Error) Error() string {
	switch signal := unix.SignalName(syscall.Signal(e.Status - 128)); {
	case e.Timeout > 0:
		return fmt.Sprintf("timed out after %s without reading, printing or reporting", e.Timeout)
	case e.Signal != 0:
		return fmt.Sprintf("was killed by %s (signal %d)", unix.SignalName(e.Signal), e.Signal)
	case e.Status > 128 && signal != "":
		return fmt.Sprintf("failed with exit status %d, which is how a shell reports %s", e.Status, signal)
	}
	return fmt.Sprintf("failed with exit status %d", e.Status)
}

// failures returns the stages that have failed so far.
func (g *group) failures(exact bool) (failed []*process) {
	for _, p := range g.processes {
		if p.killed {
			continue
		}
		status, signal := p.ending()
		noMatch := !exact && p.isGrep
		// A later stage that ended early and badly is a failure of its own.
		cutOff := p.cutOff && (signal == unix.SIGPIPE || status == 128+int(unix.SIGPIPE))
		if (status != 0 || signal != 0) && !noMatch && !cutOff {
			failed = append(failed, p)
		}
	}
	return failed
}

func (p *process) ending() (status int, signal syscall.Signal) {
	if !p.ended {
		return 0, 0
	}
	if p.state == nil {
		return -1, 0
	}
	if wait, ok := p.state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 0, wait.Signal()
	}
	if p.watched && p.state.ExitCode() == neverStarted {
		return 1, 0
	}
	return p.state.ExitCode(), 0
}

func (e *execution) failure(command Command) error {
	failure := &Error{Stderr: e.tail.lines()}
	if e.timedOut {
		failure.Timeout = e.Timeout
		return failure
	}
	failed := e.group.failures(e.ExactStatus)
	if failed == nil || e.IgnoreStatus {
		return nil
	}
	// Bad output upsets later stages, so the first failure is the cause, unless it
	// is itself a complaint that a later stage has gone.
	culprit := failed[0]
	if culprit.cutOff && slices.ContainsFunc(failure.Stderr, func(line string) bool { return strings.Contains(line, "Broken pipe") }) {
		culprit = failed[len(failed)-1]
		failure.OutputClosed = len(failed) == 1
	}
	failure.Status, failure.Signal = culprit.ending()
	if len(command.stages) > 1 {
		failure.Stage = culprit.text
	}
	return failure
}
