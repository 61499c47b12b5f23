package attempts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/pipes"
)

// A rig is a loop on a fake executor, whose attempts end when the test says so. Attempts are named
// "task.attempt", and a search for bad records "task.search".
type rig struct {
	t     *testing.T
	stop  context.CancelCauseFunc
	ended chan error

	mu       sync.Mutex
	running  map[string]*call
	accepted []string
	outputs  []string
	// stubborn attempts don't end with their context.
	stubborn bool
}

type call struct {
	spec   task.Spec
	began  time.Time
	finish chan func() (task.Result, error)
}

func (r *rig) Run(ctx context.Context, spec task.Spec, live task.Live) (task.Result, error) {
	name, c := fmt.Sprint(spec.ID.Index, ".", spec.Attempt), &call{spec, time.Now(), make(chan func() (task.Result, error))}
	if spec.Kind == task.FindBadRecords {
		name = fmt.Sprint(spec.ID.Index, ".search")
	} else {
		fmt.Fprint(live.Stdout, name)
		if spec.Job != "queued" {
			live.Began(c.began)
		}
	}
	cancelled := ctx.Done()
	r.locked(func() {
		r.running[name] = c
		if r.stubborn {
			cancelled = nil
		}
	})
	defer r.locked(func() { delete(r.running, name) })
	select {
	case finish := <-c.finish:
		return finish()
	case <-cancelled:
		return task.Result{}, context.Cause(ctx)
	}
}

func (r *rig) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

type output struct {
	bytes.Buffer
	rig *rig
}

func (o *output) end(how string) {
	o.rig.locked(func() { o.rig.outputs = append(o.rig.outputs, how+o.String()) })
}
func (o *output) Commit() error { o.end("+"); return nil }
func (o *output) Discard()      { o.end("-") }

func start(t *testing.T, loop Loop, tasks int) *rig {
	specs := make(chan task.Spec, tasks)
	for i := range tasks {
		specs <- task.Spec{ID: task.ID{Index: i}}
	}
	close(specs)
	return startFrom(t, loop, specs)
}

func startFrom(t *testing.T, loop Loop, specs <-chan task.Spec) *rig {
	r := &rig{t: t, running: map[string]*call{}, ended: make(chan error, 1)}
	ctx, stop := context.WithCancelCause(t.Context())
	r.stop, loop.Executor = stop, r
	source := func(context.Context) (*Task, error) { //nolint:unparam // Run wants this signature.
		spec, more := <-specs
		if !more {
			return nil, nil
		}
		return &Task{
			Spec: spec, NewOutput: func() Output { return &output{rig: r} },
			Accept: func(result task.Result) error {
				r.locked(func() { r.accepted = append(r.accepted, result.Log) })
				return nil
			},
		}, nil
	}
	go func() { r.ended <- loop.Run(ctx, source) }()
	return r
}

// expect requires exactly these attempts to be running once nothing else can happen.
func (r *rig) expect(want string) {
	r.t.Helper()
	synctest.Wait()
	var names []string
	r.locked(func() {
		for name := range r.running {
			names = append(names, name)
		}
	})
	if slices.Sort(names); strings.Join(names, " ") != want {
		r.t.Fatalf("running %q, want %q", names, want)
	}
}

func (r *rig) call(name string) (c *call) {
	synctest.Wait()
	r.locked(func() { c = r.running[name] })
	if c == nil {
		r.t.Fatalf("%s is not running", name)
	}
	return c
}

func (r *rig) finish(name string, err error, skipped ...task.BadRecord) {
	c := r.call(name)
	c.finish <- func() (task.Result, error) {
		return task.Result{Log: name, Skipped: skipped, Elapsed: time.Since(c.began)}, err
	}
}

func (r *rig) wait(accepted, outputs string) error {
	r.t.Helper()
	err := <-r.ended
	slices.Sort(r.outputs)
	if got := strings.Join(r.accepted, " ") + "; " + strings.Join(r.outputs, " "); got != accepted+"; "+outputs {
		r.t.Errorf("accepted and printed %q, want %q and %q", got, accepted, outputs)
	}
	return err
}

var errMapper = &task.ScriptError{Role: task.Mapper, Exit: &pipes.Error{Status: 1}}

func TestSlotsBoundAttemptsAndARetryKeepsItsSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, Loop{Slots: 2, Attempts: 2}, 3)
		r.expect("0.0 1.0")
		r.finish("1.0", errMapper)
		r.expect("0.0 1.1")
		r.finish("1.1", nil)
		r.expect("0.0 2.0")
		r.finish("2.0", nil)
		r.finish("0.0", nil)
		if err := r.wait("1.1 2.0 0.0", "+0.0 +1.1 +2.0 -1.0"); err != nil {
			t.Error(err)
		}
	})
}

func TestLastFailureEndsTheOthersAndStartsNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cancelled []int
		r := start(t, Loop{Slots: 2, Attempts: 2, Hooks: Hooks{Start: func(spec task.Spec) (task.Live, func(Outcome)) {
			return task.Live{}, func(o Outcome) {
				if o.Cancelled {
					cancelled = append(cancelled, spec.ID.Index)
				}
			}
		}}}, 9)
		r.finish("0.0", errMapper)
		r.finish("0.1", errMapper)
		failure, ok := errors.AsType[*Failure](r.wait("", "-0.0 -0.1 -1.0"))
		if !ok || failure.Spec.Attempt != 1 || !errors.Is(failure, errMapper) || !slices.Equal(cancelled, []int{1}) {
			t.Errorf("failure %+v, cancelled %v", failure, cancelled)
		}
	})
}

func TestOnlyWhatMayPassIsRetried(t *testing.T) {
	for class, retried := range map[task.Class]bool{task.System: true, task.Script: true, task.Input: false, task.Resources: false, task.LostRun: false, task.Bug: false} {
		synctest.Test(t, func(t *testing.T) {
			r := start(t, Loop{Slots: 1, Attempts: 5}, 1)
			r.finish("0.0", &task.Failure{Class: class})
			r.expect(map[bool]string{true: "0.1"}[retried])
			r.stop(nil)
			<-r.ended
		})
	}
}

func TestPanicFailsTheLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, Loop{Slots: 2, Attempts: 3}, 2)
		r.call("0.0").finish <- func() (task.Result, error) { panic("oops") }
		if caught, ok := errors.AsType[*bug.Error](r.wait("", "-0.0 -1.0")); !ok || caught.Value != "oops" {
			t.Errorf("caught %v", caught)
		}
	})
}

func TestInterruptWaitsForAttemptsAndKeepsALateSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, Loop{Slots: 1, Attempts: 1}, 3)
		r.expect("0.0")
		r.stubborn = true
		r.finish("0.0", nil)
		r.expect("1.0")
		interrupt := errors.New("interrupt")
		r.stop(interrupt)
		r.expect("1.0")
		r.finish("1.0", nil)
		if err := r.wait("0.0 1.0", "+0.0 +1.0"); !errors.Is(err, interrupt) {
			t.Error(err)
		}
	})
}

func TestTwoAttemptsAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		script            func(*rig)
		accepted, outputs string
	}{
		"the second wins": {func(r *rig) { r.finish("0.1", nil) }, "1.0 0.1", "+0.1 +1.0 -0.0"},
		"the first wins":  {func(r *rig) { r.finish("0.0", nil) }, "1.0 0.0", "+0.0 +1.0 -0.1"},
		"one fails":       {func(r *rig) { r.finish("0.0", errMapper); r.expect("0.1"); r.finish("0.1", nil) }, "1.0 0.1", "+0.1 +1.0 -0.0"},
		"both succeed":    {func(r *rig) { r.finish("0.0", nil); r.expect("0.1"); r.finish("0.1", nil) }, "1.0 0.0", "+0.0 +1.0 -0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, Loop{Slots: 3, Attempts: 1, Speculate: true}, 2)
				r.expect("0.0 1.0")
				r.stubborn = name == "both succeed"
				r.finish("1.0", nil)
				time.Sleep(time.Minute)
				r.expect("0.0 0.1")
				c.script(r)
				if err := r.wait(c.accepted, c.outputs); err != nil {
					t.Error(err)
				}
			})
		})
	}
}

func TestBadRecordsAreSkippedWithinTheAllowance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, Loop{Slots: 1, Attempts: 1, Skips: &Skips{Allowed: 3, Used: 1}}, 2)
		r.finish("0.0", errMapper)
		if most := r.call("0.search").spec.MostBad; most != 2 {
			t.Errorf("asked for %d records", most)
		}
		r.finish("0.search", nil, task.BadRecord{Index: 7})
		if skip := r.call("0.1").spec.Skip; len(skip) != 1 || skip[0].Index != 7 {
			t.Errorf("skips %v", skip)
		}
		r.finish("0.1", nil)
		r.finish("1.0", errMapper)
		r.finish("1.search", nil, task.BadRecord{}, task.BadRecord{})
		failure, ok := errors.AsType[*Failure](r.wait("0.1", "+0.1 -0.0 -1.0"))
		if !ok || !strings.Contains(failure.NotSkipped.Error(), "more than 3 bad records") {
			t.Errorf("failure %+v", failure)
		}
	})
}
