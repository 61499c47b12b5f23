package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/task"
)

func TestPollingBacksOff(t *testing.T) {
	withFake(t, func(f *fake) {
		f.limits.ArraySize, f.behave = 2, succeedAfter(10*time.Minute)
		if f.mustRun(8, 0, heavy()); f.polls < 20 || f.polls > 40 {
			f.Errorf("%d polls in 10 minutes", f.polls)
		}
	})
}

func TestAnElementThatEndsAfterItsFirstTask(t *testing.T) {
	for state, want := range map[State]struct{ again, failed, messages string }{
		Lost:     {"[1 2 3]", "map[]", "[Fake job 1_0 ended; resubmitting 3 tasks]"},
		Gone:     {"[1 2 3]", "map[]", "[Fake job 1_0 ended; resubmitting 3 tasks]"},
		TimedOut: {"[1 2 3]", "map[]", "[Fake job 1_0 reached its time limit after 1 task; resubmitting the rest in smaller batches]"},
		Failed:   {"[2 3]", "map[1:the task's Fake job 1_0 ended]", "[]"},
	} {
		withFake(t, func(f *fake) {
			f.limits.Slots, f.limits.Throttle = 1, 1
			var again []int
			f.behave = func(e fakeElement) Status {
				if e.id == "1_0" {
					e.commit(e.Tasks[0])
					return Status{State: state, Reason: "ended"}
				}
				for _, t := range e.Tasks {
					again = append(again, t.Spec.ID.Index)
				}
				return e.succeed()
			}
			failed := f.run(4, 0, light())
			slices.Sort(again) // Elements start in any order.
			if fmt.Sprint(again) != want.again || fmt.Sprint(failed) != want.failed || fmt.Sprint(f.messages) != want.messages {
				f.Errorf("state %d: ran %v again, errors %v, messages %q", state, again, failed, f.messages)
			}
		})
	}
}

func TestTimeLimitBlamesATaskThatHadAllOfIt(t *testing.T) {
	withFake(t, func(f *fake) {
		f.limits.Slots, f.limits.Throttle = 1, 1
		f.behave = func(e fakeElement) Status {
			for i, t := range e.Tasks {
				if i == 2 || t.Spec.ID.Index == 5 {
					return Status{State: TimedOut, Reason: "took too long"}
				}
				e.commit(t)
			}
			return Status{State: Gone}
		}
		if failed := f.run(9, 0, light()); len(failed) != 1 || !strings.Contains(fmt.Sprint(failed[5]), "took too long") {
			f.Errorf("errors %v", failed)
		}
	})
}

func TestResubmissionIsBounded(t *testing.T) {
	withFake(t, func(f *fake) {
		f.behave = func(fakeElement) Status { return Status{State: Lost} }
		if err := f.run(1, 0, light())[0]; len(f.sizes) != 6 || !strings.Contains(fmt.Sprint(err), "started 6 times") {
			f.Errorf("%d arrays, error %v", len(f.sizes), err)
		}
	})
}

func TestLateRecordsAreWaitedFor(t *testing.T) {
	withFake(t, func(f *fake) {
		f.behave = func(e fakeElement) Status {
			time.AfterFunc(time.Minute, func() { e.commit(e.Tasks...) })
			return Status{State: Gone}
		}
		if f.mustRun(1, 0, light()); len(f.sizes) != 1 {
			f.Errorf("arrays of %v", f.sizes)
		}
	})
}

func TestALostElementMayCommitBeforeItsReplacement(t *testing.T) {
	withFake(t, func(f *fake) {
		f.behave = func(e fakeElement) Status {
			if e.id == "1_0" {
				time.AfterFunc(time.Minute, func() { e.commit(e.Tasks...) })
				return Status{State: Lost}
			}
			time.Sleep(time.Hour)
			return Status{State: Failed}
		}
		start := time.Now()
		f.mustRun(1, 0, light())
		if f.executor.EndPhase(); time.Since(start) > 2*time.Minute || f.cancels != 1 {
			f.Errorf("took %v, with %d cancels", time.Since(start), f.cancels)
		}
	})
}

func TestOnlyAWaitThatNeedsAttentionGetsAWarning(t *testing.T) {
	for _, needed := range []bool{false, true} {
		withFake(t, func(f *fake) {
			f.behave = func(e fakeElement) Status {
				e.show(Status{Reason: "busy"})
				time.Sleep(time.Minute)
				e.show(Status{Reason: "busy", NeedsAttention: needed})
				return succeedAfter(time.Minute)(e)
			}
			f.mustRun(1, 0, light())
			if f.executor.EndPhase(); (len(f.messages) == 1) != needed || !slices.Equal(f.waits, []string{"waiting for Fake: busy", ""}) {
				f.Errorf("messages %q, progress line %q", f.messages, f.waits)
			}
		})
	}
}

func TestAHopelessPollFailsAtOnce(t *testing.T) {
	withFake(t, func(f *fake) {
		f.behave, f.refusePoll = succeedAfter(time.Minute), func() error { return HopelessError{errors.New("no image")} }
		if failed := f.run(1, 0, light()); len(failed) != 1 || failed[0].Error() != "no image" {
			f.Errorf("errors %v", failed)
		}
	})
}

func TestAPanicFailsTheTasksAndCancelsTheArrays(t *testing.T) {
	for _, during := range []string{"submit", "poll"} {
		withFake(t, func(f *fake) {
			f.behave, f.refusePoll = succeedAfter(time.Minute), func() error { panic("a mistake") }
			if during == "submit" {
				f.refuseSubmit = func(int) error { panic("a mistake") }
			}
			failed := f.run(3, 0, light())
			if f.executor.EndPhase(); len(failed) != 3 || !strings.Contains(failed[0].Error(), "a bug in mrstream") || f.cancels != 1 {
				f.Errorf("during %s: errors %v, %d cancels", during, failed, f.cancels)
			}
		})
	}
}

func TestRecoverReturnsOrdinarySuccesses(t *testing.T) {
	withFake(t, func(f *fake) {
		if finished, err := f.executor.Recover(f.Context()); finished != nil || err != nil || f.cancels != 0 {
			f.Errorf("got %v, %v from no folder", finished, err)
		}
		for _, spec := range []task.Spec{{Fingerprint: "ordinary"}, {Kind: task.FindBadRecords}, {Kind: task.FindBounds}} {
			spec.Step = &task.Step{}
			f.mustRun(2, 0, spec)
		}
		finished, err := f.open().Recover(f.Context())
		if err != nil || len(finished) != 2 || finished[0].Fingerprint != "ordinary" || finished[0].ID == finished[1].ID || f.cancels != 1 {
			f.Errorf("got %+v, %v, with %d cancels", finished, err, f.cancels)
		}
	})
}

func TestOneOfTwoAttemptsAtATaskIsEnded(t *testing.T) {
	for _, slots := range []int{1, 2} { // With one, they share an element.
		withFake(t, func(f *fake) {
			f.limits.Slots = slots
			var stopped atomic.Int32
			f.behave = func(e fakeElement) Status {
				time.Sleep(time.Minute)
				for _, t := range e.Tasks {
					if _, err := os.Stat(e.folder.stopPath(t.Number)); err == nil {
						stopped.Add(int32(1 + t.Spec.Attempt))
					}
				}
				return e.succeed()
			}
			first, second := light(), light()
			second.Step, second.Attempt = first.Step, 1
			ctx, cancel := context.WithTimeout(f.Context(), 10*time.Second)
			defer cancel()
			ended := make(chan error, 1)
			go func() {
				_, err := f.executor.Run(ctx, first, task.Live{})
				ended <- err
			}()
			f.mustRun(1, 0, second)
			if err := <-ended; !errors.Is(err, context.DeadlineExceeded) || stopped.Load() != 1 || !slices.Equal(f.sizes, []int{slots}) || f.messages != nil {
				f.Errorf("error %v, stopped %d, arrays of %v, messages %q", err, stopped.Load(), f.sizes, f.messages)
			}
		})
	}
}
