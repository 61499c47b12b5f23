package attempts

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// A Failure is the task that failed a loop.
type Failure struct {
	// Spec is that of its last attempt.
	Spec task.Spec
	Err  error
	// NotSkipped says why leaving out bad records did not help.
	NotSkipped error
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// ByInputRecord reports whether the task might succeed without some of its input records.
func (f *Failure) ByInputRecord() bool {
	script, byScript := errors.AsType[*task.ScriptError](f.Err)
	return byScript && script.Role == task.Mapper || f.Spec.Kind == task.Map && task.ClassOf(f.Err) == task.Record
}

// Skips counts the bad records that a job leaves out, over all its loops.
type Skips struct{ Allowed, Used int }

type state int

const (
	running   state = iota // one attempt, or two
	searching              // for the records that fail its mapper
	done
	failed
)

// A taskState is what the loop knows of one task. Its Spec is that of the next attempt.
type taskState struct {
	*Task
	state state
	// ctx ends the attempts that are still running when another has succeeded.
	ctx      context.Context
	cancel   context.CancelFunc
	attempts int // that are running
	failures int
	latest   *attempt
	// hurried is set once it has had a second attempt beside another.
	hurried bool
}

func (l *loop) add(next *Task) *taskState {
	t := &taskState{Task: next}
	t.ctx, t.cancel = context.WithCancel(l.ctx)
	l.tasks[t.Spec.ID] = t
	return t
}

// An attempt is one run of a task.
type attempt struct {
	spec   task.Spec
	output Output // or nil
	result task.Result
	// tell is the hook for its end.
	tell func(Outcome)
	// began is set by the executor, which may be long after the attempt was handed to it.
	began atomic.Pointer[time.Time]
}

func (l *loop) start(t *taskState) {
	a := &attempt{spec: t.Spec, tell: func(Outcome) {}}
	t.state, t.latest = running, a
	t.attempts++
	t.Spec.Attempt++
	var live task.Live
	if l.Hooks.Start != nil {
		live, a.tell = l.Hooks.Start(a.spec)
	}
	if t.NewOutput != nil {
		a.output = t.NewOutput()
		live.Stdout = a.output
	}
	live.Began = func(at time.Time) { a.began.Store(&at) }
	l.execute(t.ctx, a.spec, live, func(result task.Result, err error) {
		a.result = result
		l.ended(t, a, err)
	})
}

func (l *loop) ended(t *taskState, a *attempt, err error) {
	t.attempts--
	a.spec, t.Spec = a.spec.Settled(a.result), t.Spec.Settled(a.result)
	// A success counts even while the loop is ending, so that a resumed job need not redo it.
	cancelled := t.state == done || err != nil && l.ctx.Err() != nil
	a.tell(Outcome{Result: a.result, Err: err, Cancelled: cancelled})
	if err == nil && !cancelled {
		l.accept(t, a)
		return
	}
	if a.output != nil {
		a.output.Discard()
	}
	if !cancelled {
		l.afterFailure(t, &Failure{Spec: a.spec, Err: err})
	}
}

func (l *loop) accept(t *taskState, a *attempt) {
	t.state = done
	t.cancel()
	delete(l.tasks, t.Spec.ID)
	l.addPeer(a)
	l.inSlot(func() error {
		err := t.Accept(a.result)
		switch {
		case a.output == nil:
		case err == nil:
			err = a.output.Commit()
		default:
			a.output.Discard()
		}
		return err
	}, l.failOn)
}

func (l *loop) afterFailure(t *taskState, failure *Failure) {
	t.failures++
	switch {
	case t.attempts > 0: // The other one may yet succeed.
	case t.failures < l.Attempts && task.ClassOf(failure.Err).WorthRetrying():
		if l.Hooks.Retry != nil {
			l.Hooks.Retry(failure.Spec, failure.Err, t.failures+1)
		}
		l.start(t)
	case l.Skips == nil || l.Skips.Allowed == 0 || !failure.ByInputRecord():
		l.fail(t, failure, nil)
	case t.Spec.Skip != nil:
		l.fail(t, failure, fmt.Errorf("it still fails without the %s found", text.Count(len(t.Spec.Skip), "bad record")))
	default:
		l.search(t, failure)
	}
}

// search finds a task's bad records, and starts it again without them.
func (l *loop) search(t *taskState, failure *Failure) {
	tooMany := fmt.Errorf("the job has more than %s; raise --skip-bad-records, or mend the mapper", text.Count(l.Skips.Allowed, "bad record"))
	spec := failure.Spec
	spec.Kind, spec.MostBad = task.FindBadRecords, l.Skips.Allowed-l.Skips.Used
	if spec.MostBad <= 0 {
		l.fail(t, failure, tooMany)
		return
	}
	if l.Hooks.Search != nil {
		l.Hooks.Search(failure.Spec)
	}
	t.state = searching
	l.execute(t.ctx, spec, task.Live{}, func(found task.Result, err error) {
		l.Skips.Used += len(found.Skipped)
		if l.Skips.Used > l.Skips.Allowed {
			err = tooMany
		}
		if err != nil {
			l.fail(t, failure, err)
		} else if l.ctx.Err() == nil {
			t.Spec.Skip, t.failures = found.Skipped, 0
			l.start(t)
		}
	})
}

func (l *loop) fail(t *taskState, failure *Failure, notSkipped error) {
	t.state, failure.NotSkipped = failed, notSkipped
	l.failOn(failure)
}
