package slurm

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

func withFake(t *testing.T, options Options, test func(f *fake)) {
	synctest.Test(t, func(t *testing.T) { test(newFake(t, options)) })
}

func (f *fake) arrays() (ranges []string) {
	for _, args := range f.calls["sbatch"] {
		ranges = append(ranges, strings.TrimPrefix(args[slices.Index(args, "--parsable")+1], "--array="))
	}
	return ranges
}

func TestSmallTasksShareOneElementForEachProcessor(t *testing.T) {
	withFake(t, Options{}, func(f *fake) {
		f.mustRun(100, 0, task.Spec{})
		f.EndPhase()
		if got := f.arrays(); !slices.Equal(got, []string{"0-3"}) || f.calls["scancel"] != nil || f.diskUse() != 0 {
			f.Errorf("arrays %v, scancel %v, %d bytes left", got, f.calls["scancel"], f.diskUse())
		}
	})
}

// heavy returns a spec that is too large to share an element.
func heavy() task.Spec {
	return task.Spec{Step: &task.Step{Shuffle: &shuffle.Spec{Partitions: 1}}, Runs: []sortspill.Run{{Size: 1 << 30}}}
}

func TestArraysKeepToTheClustersLimits(t *testing.T) {
	for settings, want := range map[string][]string{
		"MaxArraySize            = 3\n":                                {"0-2", "0-2", "0-0"},
		"MaxArraySize = 99\nSchedulerParameters = a,max_array_tasks=4": {"0-3", "0-2"},
		"MaxJobCount = 10\n":                                           {"0-4", "0-1"},
	} {
		withFake(t, Options{}, func(f *fake) {
			f.settings = settings
			if f.mustRun(7, 0, heavy()); !slices.Equal(f.arrays(), want) {
				f.Errorf("%q: arrays %v, want %v", settings, f.arrays(), want)
			}
		})
	}
}

func TestThrottleHoldsAcrossArrays(t *testing.T) {
	for _, apart := range []time.Duration{0, 10 * time.Millisecond, 400 * time.Millisecond} {
		withFake(t, Options{Throttle: 5}, func(f *fake) {
			f.settings = "MaxArraySize = 12"
			f.behave = func(e fakeElement) string {
				time.Sleep(time.Duration(e.tasks[0].Number%7) * time.Second)
				return e.succeed()
			}
			if f.mustRun(60, apart, heavy()); f.busiest != 5 || len(f.arrays()) < 5 {
				f.Errorf("%d ran at once, in %v", f.busiest, f.arrays())
			}
		})
	}
}

func TestPollingBacksOff(t *testing.T) {
	withFake(t, Options{}, func(f *fake) {
		f.settings = "MaxArraySize = 2"
		f.behave = func(e fakeElement) string { time.Sleep(10 * time.Minute); return e.succeed() }
		if f.mustRun(8, 0, heavy()); len(f.calls["squeue"]) < 20 || len(f.calls["squeue"]) > 40 {
			f.Errorf("%d calls of squeue in 10 minutes", len(f.calls["squeue"]))
		}
	})
}

func TestEndingsOfAnElement(t *testing.T) {
	for row, want := range map[string]string{
		"NODE_FAIL|0||None":           "",
		"PREEMPTED|15|n1|None":        "",
		"FAILED|36608|n1|None":        "",
		"FAILED|143:0|n1|None":        "",
		"FAILED|0:15|n1|RaisedSignal": "",
		"FAILED|0:9|n1|RaisedSignal":  "was killed by SIGKILL on node n1",
		"FAILED|97:0|n1|None":         "node n1 cannot run mrstream",
		"FAILED|98:0|n1|None":         "node n1 cannot see ",
		"FAILED|3:0|n1|None":          "with exit status 3",
		"COMPLETED|0|n1|None":         "",
		"":                            "",
		"TIMEOUT|15|n1|TimeLimit":     "",
		"CANCELLED|15|n2|None":        "job 1_0 was cancelled on node n2 (CANCELLED)",
		"OUT_OF_MEMORY|253|n1|None":   "ran out of memory on node n1 (OUT_OF_MEMORY); ask for more",
		"FAILED|9|n1|RaisedSignal":    "was killed by SIGKILL on node n1 (FAILED, RaisedSignal)",
		"FAILED|256|n1|NonZeroExitC":  "failed on node n1 (FAILED, NonZeroExitC) with exit status 1",
	} {
		withFake(t, Options{Throttle: 1}, func(f *fake) {
			var started []int
			f.behave = func(e fakeElement) string {
				for _, t := range e.tasks {
					started = append(started, t.Spec.ID.Index)
				}
				if len(started) > 4 {
					return e.succeed()
				}
				e.commit(e.tasks[0])
				return row
			}
			failed, again := f.run(4, 0, task.Spec{}), []int{1, 2, 3}
			if want != "" {
				again = again[1:]
			}
			slices.Sort(started[4:]) // Elements start in any order.
			if len(failed) != 3-len(again) || want != "" && !strings.Contains(fmt.Sprint(failed[1]), want) || !slices.Equal(started[4:], again) {
				f.Errorf("%q: errors %v, started %v", row, failed, started)
			}
		})
	}
}

func TestTimeLimitBlamesATaskThatHadAllOfIt(t *testing.T) {
	withFake(t, Options{Throttle: 1}, func(f *fake) {
		f.behave = func(e fakeElement) string {
			for i, t := range e.tasks {
				if i == 2 || t.Spec.ID.Index == 5 {
					return "TIMEOUT|15|n1|TimeLimit"
				}
				e.commit(t)
			}
			return "COMPLETED|0|n1|None"
		}
		failed := f.run(9, 0, task.Spec{})
		if len(failed) != 1 || !strings.Contains(fmt.Sprint(failed[5]), "time limit on node n1 (TIMEOUT, TimeLimit); raise --slurm-time") {
			f.Errorf("errors %v", failed)
		}
	})
}

func TestResubmissionIsBounded(t *testing.T) {
	withFake(t, Options{}, func(f *fake) {
		f.behave = func(fakeElement) string { return "NODE_FAIL|0|n1|None" }
		if err := f.run(1, 0, task.Spec{})[0]; len(f.arrays()) != 6 || !strings.Contains(fmt.Sprint(err), "started 6 times") {
			f.Errorf("%d arrays, error %v", len(f.arrays()), err)
		}
	})
}

func TestLateRecordsAreWaitedFor(t *testing.T) {
	withFake(t, Options{}, func(f *fake) {
		f.behave = func(e fakeElement) string {
			time.AfterFunc(time.Minute, func() { e.commit(e.tasks...) })
			return "COMPLETED|0|n1|None"
		}
		if f.mustRun(1, 0, task.Spec{}); len(f.arrays()) != 1 {
			f.Errorf("arrays %v", f.arrays())
		}
	})
}

func TestAPendingElementThatLeavesTheListWasCancelled(t *testing.T) {
	withFake(t, Options{}, func(f *fake) {
		f.behave = func(e fakeElement) string {
			if e.tasks[0].Spec.ID.Index == 1 {
				return ""
			}
			return e.succeed()
		}
		if failed := f.run(2, 0, task.Spec{}); len(failed) != 1 || !strings.Contains(fmt.Sprint(failed[1]), "was cancelled before it started") {
			f.Errorf("errors %v", failed)
		}
	})
}

func TestALostElementMayCommitBeforeItsReplacement(t *testing.T) {
	withFake(t, Options{}, func(f *fake) {
		var starts atomic.Int32
		f.behave = func(e fakeElement) string {
			if starts.Add(1) == 1 {
				time.AfterFunc(time.Minute, func() { e.commit(e.tasks...) })
				return "NODE_FAIL|0|n1|None"
			}
			time.Sleep(time.Hour)
			return "CANCELLED|15|n1|None"
		}
		start := time.Now()
		f.mustRun(1, 0, task.Spec{})
		if f.EndPhase(); time.Since(start) > 2*time.Minute || len(f.calls["scancel"]) != 1 {
			f.Errorf("took %v, with scancel %v", time.Since(start), f.calls["scancel"])
		}
	})
}

func TestAnAbsentControllerIsWaitedForAWhile(t *testing.T) {
	for _, absent := range []string{"sbatch", "squeue"} {
		for away, succeeds := range map[time.Duration]bool{5 * time.Minute: true, time.Hour: false} {
			withFake(t, Options{}, func(f *fake) {
				back := time.Now().Add(away)
				f.behave = func(e fakeElement) string { time.Sleep(time.Until(back)); return e.succeed() }
				f.refuse = func(program string, _ int) error {
					if program == absent && time.Now().Before(back) {
						return errors.New("Unable to contact slurm controller (connect failure)")
					}
					return nil
				}
				err := f.run(1, 0, task.Spec{})[0]
				if (err == nil) != succeeds || len(f.messages) != 1 {
					f.Errorf("%s away for %v: error %v, messages %q", absent, away, err, f.messages)
				}
			})
		}
	}
}

func TestALimitOnSubmittedJobsShrinksTheArrays(t *testing.T) {
	withFake(t, Options{}, func(f *fake) {
		f.refuse = func(program string, queued int) error {
			if program == "sbatch" && queued > 3 {
				return errors.New("sbatch: error: QOSMaxSubmitJobPerUserLimit")
			}
			return nil
		}
		if f.mustRun(20, 0, heavy()); f.busiest < 2 {
			f.Errorf("%d ran at once", f.busiest)
		}
	})
}

func TestHarvestReturnsOrdinarySuccesses(t *testing.T) {
	withFake(t, Options{}, func(f *fake) {
		for _, spec := range []task.Spec{{Ticket: "ordinary"}, {Isolate: 1}, {FindBounds: true}} {
			f.mustRun(2, 0, spec)
		}
		finished, err := harvest(context.Background(), f.call, f.config.Dir)
		if err != nil || len(finished) != 2 || finished[0].Ticket != "ordinary" || finished[0].ID == finished[1].ID || len(f.calls["scancel"]) != 1 {
			f.Errorf("got %+v, %v, scancel %v", finished, err, f.calls["scancel"])
		}
		if finished, err := Harvest(context.Background(), f.config.Dir+"-none"); finished != nil || err != nil {
			f.Errorf("got %v, %v from no folder", finished, err)
		}
	})
}

func TestRunsAreWrittenOnceForAllReducers(t *testing.T) {
	spec := task.Spec{Step: &task.Step{Shuffle: &shuffle.Spec{Partitions: 1000}}, Runs: make([]sortspill.Run, 100_000)}
	for i := range spec.Runs {
		spec.Runs[i] = sortspill.Run{Name: fmt.Sprintf("/shared/.out.work/scratch/step1-map-%05d.run", i), Size: 100 << 20}
	}
	withFake(t, Options{}, func(f *fake) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f.mustRun(1000, 0, spec)
		runtime.ReadMemStats(&after)
		allocated := after.TotalAlloc - before.TotalAlloc
		f.Logf("%d bytes on disk, %d allocated in all", f.diskUse(), allocated)
		if !slices.Equal(f.arrays(), []string{"0-999"}) || f.diskUse() > 16<<20 || allocated > 512<<20 {
			f.Errorf("arrays %v, %d bytes on disk, %d allocated", f.arrays(), f.diskUse(), allocated)
		}
	})
}

func TestOptionsThatAreRefused(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for word, want := range map[string]string{
		"--array=1-2": "--array cannot", "--out=x": "--output cannot", "-ofile": "--output cannot", "-HW": "--wait cannot",
		"--export=NONE": "--export cannot", "high": "not an option", "--qos high": "not an option", "--": "not an option",
		"--qos=high": "needs sbatch", "--exclude=n1": "needs sbatch", "--wait-all-nodes=1": "needs sbatch", "-pa": "needs sbatch", "--comment=a b": "needs sbatch",
	} {
		if err := (Options{Sbatch: []string{word}}).Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", word, err, want)
		}
	}
}
