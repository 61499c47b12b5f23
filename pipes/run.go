package pipes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/system/bug"
)

// Options connect a command to its caller. The functions are called from
// goroutines of their own, and never after Run has returned. If one panics, Run ends
// the command and then panics itself.
type Options struct {
	// Feed writes the command's input; nil gives it none. If the command ends well
	// before its input does, writes fail with ErrInputClosed, which Feed may return.
	Feed func(stdin io.Writer) error
	// Stdout receives the output in blocks that need not end with a line.
	Stdout io.Writer
	// Stderr receives the lines that are not reports, without their ends. Very long
	// ones come in pieces. The first counter line that cannot be read is followed by
	// a line that says why.
	Stderr func(line []byte)
	// Counter and Status receive reporter:counter:GROUP,NAME,AMOUNT and reporter:status:TEXT.
	Counter func(group, name string, amount int64) error
	Status  func(text string)
	// ReportPrefix replaces "reporter:".
	ReportPrefix string

	// Timeout, if set, ends a command that neither reads nor prints for that long.
	// Time that it spends waiting for Feed or Stdout doesn't count.
	Timeout time.Duration
	// ExactStatus makes status 1 from grep a failure, like that of any other program.
	ExactStatus bool
	// IgnoreStatus makes a command succeed however it ends, once it has started.
	IgnoreStatus bool
	// PipeSize asks for pipes of that many bytes, where the system allows it.
	PipeSize int
	// Guard, if set, ends the command should the calling process be killed.
	Guard *Guard
}

// Result tells what a command did, whether it succeeded or not.
type Result struct {
	// Unread is set if the command ended without reading all its input.
	Unread bool
	// Abandoned is set if an idle background process that still held stdout was killed.
	Abandoned bool
	// CPU is the processor time of all stages, and PeakMemory the most that one had resident.
	CPU        time.Duration
	PeakMemory int64
}

// ErrInputClosed is what Feed's writes return once the command has ended well.
var ErrInputClosed = errors.New("the command stopped reading its input")

var errEnded = errors.New("the command was ended")

// Run runs the command to its end. A failure of the command is an [*Error]; an error
// from one of the options' functions, or the context's cause, is returned as it is.
func Run(ctx context.Context, command Command, options Options) (Result, error) {
	if err := context.Cause(ctx); err != nil {
		return Result{}, err
	}
	group, err := startGroup(command, options)
	if err != nil {
		return Result{}, err
	}
	defer group.close()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	options.Stderr = explainCounters(options)
	e := execution{
		Options: options, group: group, abort: abort,
		stdoutDone: make(chan struct{}), stderrDone: make(chan struct{}),
	}
	e.input = inputPipe{end: group.stdin, activity: &e.activity}
	var streams sync.WaitGroup
	for _, serve := range []func(){e.feed, e.drainStdout, e.drainStderr} {
		streams.Go(func() {
			defer e.catchPanic()
			serve()
		})
	}

	ended := e.supervise(ctx)
	group.kill(!ended || e.lingered)
	verdict := context.Cause(ctx)
	e.input.stop(verdict == nil && !e.timedOut && (options.IgnoreStatus || group.failures(options.ExactStatus) == nil))
	e.stopDraining(ctx)
	streams.Wait()
	if caught := e.panicked.Load(); caught != nil {
		killMarked(group.mark)
		panic(caught)
	}

	result := group.usage()
	result.Unread = e.input.refused || group.unreadInput() > 0
	result.Abandoned = e.abandoned
	if verdict != nil {
		return result, verdict
	}
	if failure := e.failure(command); failure != nil {
		return result, failure
	}
	return result, context.Cause(ctx)
}

type execution struct {
	Options
	group *group
	abort context.CancelCauseFunc

	input                  inputPipe
	activity               activity
	tail                   stderrTail
	stdoutDone, stderrDone chan struct{}

	timedOut, lingered, abandoned bool
	panicked                      atomic.Pointer[callbackPanic]
}

// A callbackPanic carries a panic to the goroutine that called Run, where it can be recovered.
type callbackPanic struct {
	value any
	stack []byte
	// brief is what mrstream reports, if the callback is one of its own.
	brief *bug.Error
}

func (p *callbackPanic) Error() string { return fmt.Sprintf("%v\n\n%s", p.value, p.stack) }

func (p *callbackPanic) Unwrap() []error {
	if err, ok := p.value.(error); ok {
		return []error{p.brief, err}
	}
	return []error{p.brief}
}

func (e *execution) catchPanic() {
	if value := recover(); value != nil {
		caught := &callbackPanic{value, debug.Stack(), bug.From(value)}
		e.panicked.CompareAndSwap(nil, caught)
		e.abort(caught)
	}
}

const (
	tick = 50 * time.Millisecond
	// failureGrace lets the other stages of a failed pipeline say what they have to.
	failureGrace = 200 * time.Millisecond
	// A background process that outlasts its script may have more to write. It is
	// waited for until it has not printed, computed or had input waiting for this long.
	stdoutGrace = 3 * time.Second
	stderrGrace = 250 * time.Millisecond
)

// supervise waits for the command, and reports whether it ended by itself.
func (e *execution) supervise(ctx context.Context) bool {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	stdout, stderr := e.stdoutDone, e.stderrDone
	// Ticks are counted, not clock time, so that a suspended job doesn't time out.
	var silent, idle, failing time.Duration
	failed := false
	for e.group.running > 0 || stdout != nil || stderr != nil {
		select {
		case <-ctx.Done():
			return false
		case <-stdout:
			stdout = nil
		case <-stderr:
			stderr = nil
		case exit := <-e.group.exits:
			e.group.record(exit)
			failed = !e.IgnoreStatus && e.group.failures(e.ExactStatus) != nil
			if e.group.running == 0 {
				idle = 0
			}
		case <-ticker.C:
			e.group.samplePeak()
			if silent, idle = silent+tick, idle+tick; e.activity.seen(e.group.unreadInput(), e.group.running > 0) {
				silent, idle = 0, 0
			}
			overdue := e.Timeout > 0 && silent > e.Timeout
			if failed {
				if failing += tick; failing >= failureGrace {
					return false
				}
			} else if e.group.running > 0 {
				if e.timedOut = overdue; e.timedOut {
					return false
				}
			} else if idle > 0 {
				if e.lingered = true; e.group.atWork(stdout != nil) {
					if e.timedOut = overdue; e.timedOut {
						return false
					}
					idle = 0
				} else if idle >= stdoutGrace || stdout == nil && idle >= stderrGrace {
					e.abandoned = stdout != nil
					return false
				}
			}
		}
	}
	return true
}

// stopDraining lets the pipes run empty. A process that has escaped the kill may
// hold them open for ever, so they are not read to their end.
func (e *execution) stopDraining(ctx context.Context) {
	deadline := time.Now().Add(failureGrace)
	_ = e.group.stderr.SetReadDeadline(deadline) // Pipes support deadlines.
	if ctx.Err() != nil {
		deadline = time.Now()
	}
	_ = e.group.stdout.SetDeadline(deadline)
}

// feed leaves stdin open after an error, so that the command is killed before it
// can take what it has read for the whole.
func (e *execution) feed() {
	defer e.activity.fed.Store(true)
	if e.Feed != nil {
		err := e.Feed(&e.input)
		if errors.Is(err, errEnded) {
			return
		}
		if err != nil && !errors.Is(err, ErrInputClosed) {
			e.abort(err)
			return
		}
	}
	e.group.samplePeak()
	e.group.stdin.Close()
}

func (e *execution) drainStdout() {
	defer close(e.stdoutDone)
	buffer := memory.TakeBlock()
	defer memory.ReturnBlock(buffer)
	for {
		n, err := e.group.stdout.Read(buffer)
		if n > 0 && e.Stdout != nil {
			e.activity.delivering.Add(1)
			_, writeErr := e.Stdout.Write(buffer[:n])
			e.activity.delivering.Add(-1)
			if writeErr != nil {
				e.abort(writeErr)
				return
			}
		}
		e.activity.events.Add(1)
		if err != nil {
			if !errors.Is(err, io.EOF) && !errors.Is(err, os.ErrDeadlineExceeded) {
				e.abort(err)
			}
			return
		}
	}
}
