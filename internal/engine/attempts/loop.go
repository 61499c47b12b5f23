// Package attempts runs tasks until each has one successful attempt, or one of them has failed
// for good. A single goroutine owns every task's state. Whatever can block runs on another, in
// one of a fixed number of slots, and reports back to it.
package attempts

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
)

// An Executor runs one attempt, and returns when that has ended. Ending the context ends it.
type Executor interface {
	Run(ctx context.Context, spec task.Spec, live task.Live) (task.Result, error)
}

// A Task is one piece of work for a Loop.
type Task struct {
	Spec task.Spec
	// NewOutput, if set, gives each attempt a place for its records, in place of a part file.
	NewOutput func() Output
	// Accept gets the result of the first attempt to succeed. Its error ends the loop.
	Accept func(task.Result) error
}

// An Output takes what one attempt prints. It ends with one call of Commit or Discard.
type Output interface {
	io.Writer
	Commit() error
	Discard()
}

// Direct returns an Output that passes all on to w at once, whatever becomes of the attempt.
func Direct(w io.Writer) Output { return direct{w} }

type direct struct{ io.Writer }

func (direct) Commit() error { return nil }
func (direct) Discard()      {}

// A Source returns the next task, or nil once there are no more. Each free slot calls it, so it
// is called from several goroutines at once. It may block until the context ends.
type Source func(context.Context) (*Task, error)

// Numbered returns the source of so many tasks, in order. It passes over those for which newTask returns nil.
func Numbered(count int, newTask func(i int) (*Task, error)) Source {
	var taken atomic.Int64
	return func(context.Context) (t *Task, err error) {
		for t == nil && err == nil {
			i := int(taken.Add(1) - 1)
			if i >= count {
				break
			}
			t, err = newTask(i)
		}
		return t, err
	}
}

// A Loop holds the rules for running a set of tasks.
type Loop struct {
	Executor Executor
	// Slots is how many attempts may run at once.
	Slots int
	// Attempts is how often a task may fail before it fails the loop.
	Attempts int
	// Skips, if set, lets a map task go on without the records that fail its mapper.
	Skips *Skips
	// Speculate gives a task that takes much longer than its peers a second attempt beside its
	// first. The first of the two to succeed counts.
	Speculate bool
	// Failed, if set, is told at once of the error that ends the loop, so that it can end
	// whatever attempts may be waiting for.
	Failed func(error)
	Hooks  Hooks
}

// Hooks tell of attempts. Any may be nil. They are called one at a time, and must not block.
type Hooks struct {
	// Start is called before each attempt. It returns the callbacks that watch the attempt, and
	// the function that is told of its end.
	Start func(task.Spec) (task.Live, func(Outcome))
	// Retry is called when an attempt has failed and the one with that number, from 1, follows.
	Retry func(spec task.Spec, err error, number int)
	// Search is called before a failed task's bad records are looked for.
	Search func(task.Spec)
	// Hurry is called before a straggler gets its second attempt.
	Hurry func(spec task.Spec, ran, expected time.Duration)
}

// An Outcome is how an attempt ended.
type Outcome struct {
	Result task.Result
	Err    error
	// Cancelled is set if the loop ended the attempt, or has no use for its result.
	Cancelled bool
}

// loop is a Loop under way. Only the goroutine of Run touches it.
type loop struct {
	Loop
	ctx    context.Context
	cancel context.CancelCauseFunc
	source Source

	tasks map[task.ID]*taskState // those that are not done yet
	peers map[task.Kind]*peers
	// busy counts the goroutines at work, and running those of them that are with the executor.
	busy, running int
	// ready are the tasks whose slot a second attempt took while the source was making them.
	ready     []*Task
	exhausted bool
	events    chan func()
}

// Run returns once no attempt is running. The error is a *Failure if a task is to blame, and the
// context's cause if that ended first.
func (l Loop) Run(ctx context.Context, source Source) error {
	state := &loop{Loop: l, source: source, tasks: map[task.ID]*taskState{}, peers: map[task.Kind]*peers{}, events: make(chan func())}
	state.ctx, state.cancel = context.WithCancelCause(ctx)
	defer state.cancel(nil)
	var checks <-chan time.Time
	if l.Speculate {
		checks = time.Tick(stragglerCheck)
	}
	for state.fillSlots(); state.busy > 0; state.fillSlots() {
		select {
		case event := <-state.events:
			state.busy--
			state.failOn(bug.Catch(func() error { event(); return nil }))
		case <-checks:
			state.failOn(bug.Catch(func() error { state.hurry(); return nil }))
		}
	}
	return context.Cause(state.ctx)
}

// RunOne runs a loop of one task, and returns its result.
func (l Loop) RunOne(ctx context.Context, spec task.Spec, newOutput func() Output) (result task.Result, err error) {
	only := &Task{Spec: spec, NewOutput: newOutput, Accept: func(accepted task.Result) error {
		result = accepted
		return nil
	}}
	l.Slots = 1
	err = l.Run(ctx, func(context.Context) (next *Task, _ error) {
		next, only = only, nil
		return next, nil
	})
	return result, err
}

func (l *loop) fillSlots() {
	for l.ctx.Err() == nil {
		switch {
		case len(l.ready) > 0 && l.running < l.Slots:
			l.start(l.add(l.ready[0]))
			l.ready = l.ready[1:]
		case !l.exhausted && l.busy < l.Slots:
			l.fetch()
		default:
			return
		}
	}
}

// inSlot runs work on a goroutine of its own, and then next, with its error, on the loop's.
// The slot is free again by then, and next has the first claim to it.
func (l *loop) inSlot(work func() error, next func(error)) {
	l.busy++
	go func() {
		err := bug.Catch(work)
		l.events <- func() { next(err) }
	}()
}

// execute is inSlot for a call of the executor.
func (l *loop) execute(ctx context.Context, spec task.Spec, live task.Live, next func(task.Result, error)) {
	var result task.Result
	l.running++
	l.inSlot(func() (err error) {
		result, err = l.Executor.Run(ctx, spec, live)
		return err
	}, func(err error) {
		l.running--
		next(result, err)
	})
}

func (l *loop) fetch() {
	var next *Task
	l.inSlot(func() (err error) {
		next, err = l.source(l.ctx)
		return err
	}, func(err error) {
		l.failOn(err)
		if next == nil {
			l.exhausted = true
		} else {
			l.ready = append(l.ready, next)
		}
	})
}

func (l *loop) failOn(err error) {
	if err == nil {
		return
	}
	l.cancel(err)
	if l.Failed != nil {
		l.Failed(context.Cause(l.ctx))
	}
}
