package batch

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

func TestSmallTasksShareOneElementForEachSlot(t *testing.T) {
	withFake(t, func(f *fake) {
		f.mustRun(100, 0, light())
		f.executor.EndPhase()
		if !slices.Equal(f.sizes, []int{4}) || f.cancels != 0 || f.diskUse() != 0 {
			f.Errorf("arrays of %v, %d cancels, %d bytes left", f.sizes, f.cancels, f.diskUse())
		}
	})
}

func TestArraysKeepToTheClustersLimits(t *testing.T) {
	for limits, want := range map[Limits][]int{
		{ArraySize: 3, Queued: 99, Slots: 4}: {3, 3, 1},
		{ArraySize: 99, Queued: 5, Slots: 4}: {5, 2},
	} {
		withFake(t, func(f *fake) {
			f.limits = limits
			if f.mustRun(7, 0, heavy()); !slices.Equal(f.sizes, want) {
				f.Errorf("%+v: arrays of %v, want %v", limits, f.sizes, want)
			}
		})
	}
}

func TestThrottleHoldsAcrossArrays(t *testing.T) {
	for _, apart := range []time.Duration{0, 10 * time.Millisecond, 400 * time.Millisecond} {
		withFake(t, func(f *fake) {
			f.limits = Limits{ArraySize: 12, Queued: 99, Slots: 5, Throttle: 5}
			f.behave = func(e fakeElement) Status { return succeedAfter(time.Duration(e.Tasks[0].Number%7) * time.Second)(e) }
			if f.mustRun(60, apart, heavy()); f.busiest != 5 || len(f.sizes) < 5 {
				f.Errorf("%d ran at once, in arrays of %v", f.busiest, f.sizes)
			}
		})
	}
}

func TestAStepHasItsOwnThrottle(t *testing.T) {
	withFake(t, func(f *fake) {
		for _, c := range []struct{ jobs, want int }{{2, 2}, {7, 7}, {0, 4}} {
			spec := heavy()
			f.limits.Throttle, f.busiest, spec.Step.Jobs = 4, 0, c.jobs
			if f.mustRun(20, 0, spec); f.busiest != c.want {
				f.Errorf("%+v: %d ran at once", c, f.busiest)
			}
			f.executor.EndPhase()
		}
	})
}

var errQuota = QuotaError{errors.New("too many")}

func TestAQuotaShrinksTheArrays(t *testing.T) {
	withFake(t, func(f *fake) {
		f.refuseSubmit = func(queued int) error {
			if queued > 3 {
				return errQuota
			}
			return nil
		}
		if f.mustRun(20, 0, heavy()); f.busiest < 2 {
			f.Errorf("%d ran at once", f.busiest)
		}
	})
}

// failingFor returns a function that gives err until some time has passed.
func failingFor(d time.Duration, err error) func() error {
	end := time.Now().Add(d)
	return func() error {
		if time.Now().Before(end) {
			return err
		}
		return nil
	}
}

func TestAQuotaThatPassesIsForgotten(t *testing.T) {
	for _, lasts := range []time.Duration{time.Second / 2, 1500 * time.Millisecond, 5 * time.Second, 5 * time.Minute} {
		withFake(t, func(f *fake) {
			refuse := failingFor(lasts, errQuota)
			f.refuseSubmit, f.behave = func(int) error { return refuse() }, succeedAfter(time.Minute)
			for phase := range 2 {
				f.locked(func() { f.busiest = 0 })
				if f.mustRun(4, 0, heavy()); f.busiest != 4 || f.messages != nil {
					f.Errorf("refused for %v: %d ran at once in phase %d, messages %q", lasts, f.busiest, phase, f.messages)
				}
				f.executor.EndPhase()
			}
		})
	}
}

func TestAnAbsentClusterIsWaitedForAWhile(t *testing.T) {
	for _, absent := range []string{"submit", "poll"} {
		for _, away := range []time.Duration{3 * time.Second, 5 * time.Minute, time.Hour} {
			withFake(t, func(f *fake) {
				refuse := failingFor(away, UnreachableError{errors.New("no answer")})
				if absent == "poll" {
					f.refusePoll, f.behave = refuse, succeedAfter(away)
				} else {
					f.refuseSubmit = func(int) error { return refuse() }
				}
				err := f.run(1, 0, light())[0]
				if (err != nil) != (away == time.Hour) || len(f.messages) != min(1, int(away/time.Minute)) {
					f.Errorf("no %s for %v: error %v, messages %q", absent, away, err, f.messages)
				}
			})
		}
	}
}

func TestRunsAreWrittenOnceForAllReducers(t *testing.T) {
	spec := task.Spec{Step: &task.Step{Shuffle: &shuffle.Spec{Partitions: 1000}}, Runs: make([]sortspill.Run, 100_000)}
	for i := range spec.Runs {
		spec.Runs[i] = sortspill.Run{Name: fmt.Sprintf("/shared/.out.work/scratch/step1-map-%05d.run", i), Size: 100 << 20}
	}
	withFake(t, func(f *fake) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f.mustRun(1000, 0, spec)
		runtime.ReadMemStats(&after)
		allocated := after.TotalAlloc - before.TotalAlloc
		if !slices.Equal(f.sizes, []int{1000}) || f.diskUse() > 16<<20 || allocated > 512<<20 {
			f.Errorf("arrays of %v, %d bytes on disk, %d allocated", f.sizes, f.diskUse(), allocated)
		}
	})
}
