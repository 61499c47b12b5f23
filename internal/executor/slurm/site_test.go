package slurm

import (
	"cmp"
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

func TestAnElementThatCouldNotStartIsResubmitted(t *testing.T) {
	for _, row := range []string{
		"CANCELLED|0|n1|None", "CANCELLED|0:0|n1|None", "FAILED|0:53|n1|JobLaunchFailure", "LAUNCH_FAILED|1:0|n1|None",
		"RUNNING|0|n1|None", "PENDING|0||launch failed requeued held", "PENDING|0:0||launch_failed_requeued_held",
	} {
		withFake(t, Options{}, func(f *fake) {
			var starts atomic.Int32
			f.drainReason = "Prolog error\n"
			f.behave = func(e fakeElement) string {
				if starts.Add(1) == 1 {
					return row
				}
				return e.succeed()
			}
			if f.mustRun(1, 0, task.Spec{}); len(f.messages) != 1 || !strings.Contains(f.messages[0], "could not be started") {
				f.Errorf("%q: messages %q", row, f.messages)
			}
		})
	}
}

func TestElementsCancelledAlongWithOneThatCouldNotStartAreResubmitted(t *testing.T) {
	withFake(t, Options{}, func(f *fake) {
		var starts atomic.Int32
		f.behave = func(e fakeElement) string {
			switch {
			case starts.Add(1) > 2:
				return e.succeed()
			case e.tasks[0].Spec.ID.Index == 0:
				_ = os.WriteFile(e.log, nil, 0o666)
				return "CANCELLED|15|n1|None"
			}
			f.locked(func() { f.rows["1|1"] = "COMPLETING|0|n2|None" })
			time.Sleep(time.Minute)
			return "CANCELLED|0|n2|None"
		}
		f.mustRun(2, 0, task.Spec{})
	})
}

func TestASlowPrologIsWaitedFor(t *testing.T) {
	withFake(t, Options{}, func(f *fake) {
		f.drainReason = "none\n"
		f.behave = func(e fakeElement) string { time.Sleep(10 * time.Minute); return e.succeed() }
		if f.mustRun(1, 0, task.Spec{}); len(f.arrays()) != 1 || f.messages != nil {
			f.Errorf("arrays %v, messages %q", f.arrays(), f.messages)
		}
	})
}

func TestALimitOnSubmittedJobsRecovers(t *testing.T) {
	for _, lasts := range []time.Duration{time.Second / 2, 1500 * time.Millisecond, 5 * time.Second, 5 * time.Minute} {
		withFake(t, Options{}, func(f *fake) {
			end := time.Now().Add(lasts)
			f.refuse = func(program string, _ int) error {
				if program == "sbatch" && time.Now().Before(end) {
					return errors.New("sbatch: error: AssocMaxSubmitJobLimit")
				}
				return nil
			}
			f.behave = func(e fakeElement) string { time.Sleep(time.Minute); return e.succeed() }
			for phase := range 2 {
				f.locked(func() { f.busiest = 0 })
				if f.mustRun(4, 0, heavy()); f.busiest != 4 || f.messages != nil {
					f.Errorf("refused for %v: %d ran at once in phase %d, messages %q", lasts, f.busiest, phase, f.messages)
				}
				f.EndPhase()
			}
		})
	}
}

func TestOnlyWhatNeedsAttentionIsTold(t *testing.T) {
	for reason, notes := range map[string]int{"Priority": 0, "Resources": 0, "QOSMaxCpuPerUserLimit": 0, "PartitionDown": 1, "QOSMaxWallDurationPerJobLimit": 1} {
		withFake(t, Options{}, func(f *fake) {
			var statuses []string
			f.config.Status = func(text string) { statuses = append(statuses, text) }
			f.refuse = func(program string, _ int) error {
				if program == "squeue" && len(f.calls["squeue"]) == 2 {
					return errors.New("Socket timed out on send/recv operation")
				}
				return nil
			}
			f.behave = func(e fakeElement) string {
				f.locked(func() { f.rows["1|0"] = "PENDING|0||" + reason })
				time.Sleep(time.Minute)
				return e.succeed()
			}
			f.mustRun(1, 0, task.Spec{})
			if f.EndPhase(); len(f.messages) != notes || !strings.Contains(fmt.Sprint(statuses), "waiting for Slurm: "+reason) {
				f.Errorf("%s: messages %q, statuses %q", reason, f.messages, statuses)
			}
		})
	}
}

func TestTheMemoryThatIsAskedFor(t *testing.T) {
	for _, name := range []string{"SBATCH_MEM_PER_NODE", "SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"} {
		t.Setenv(name, "")
	}
	for _, c := range []struct {
		option, nodes, settings string
		budget                  int64
		refused                 bool
		want                    string
	}{
		{option: "--mem-bind=local", nodes: "8000", budget: 512 << 20, want: "[--mem=1536M]"},
		{option: "--mem=1G", nodes: "8000", budget: 1 << 30, want: "[]"},
		{option: "--mem-per-cpu=1G", nodes: "8000", budget: 1 << 30, want: "[]"},
		{option: "--mem-per-gpu=1G", nodes: "8000", budget: 1 << 30, want: "[]"},
		{nodes: "1", budget: 4 << 30, want: "[]"},
		{nodes: "2000", budget: 1 << 30, want: "[--mem=2000M]"},
		{nodes: "900\n500", budget: 1 << 30, want: "[--mem=900M]"},
		{nodes: "8000", settings: "MaxMemPerNode = 1500", budget: 1 << 30, want: "[--mem=1500M]"},
		{nodes: "8000", budget: 1 << 30, refused: true, want: "[--mem=2048M]"},
		{budget: 1 << 30, refused: true, want: "[--mem=2048M]"},
		{nodes: "8000", budget: 100 << 30, refused: true, want: "[--mem=103424M] rejected"},
	} {
		withFake(t, Options{Sbatch: []string{cmp.Or(c.option, "--qos=x")}}, func(f *fake) {
			f.memory, f.settings = c.nodes, c.settings
			f.refuse = func(program string, _ int) error {
				if calls := f.calls["sbatch"]; c.refused && program == "sbatch" && strings.HasPrefix(calls[len(calls)-1][0], "--mem=") {
					return errors.New("sbatch: error: Memory specification can not be satisfied")
				}
				return nil
			}
			err := f.run(1, 0, task.Spec{Share: task.Share{Memory: c.budget}})[0]
			first := f.calls["sbatch"][0]
			got := fmt.Sprint(first[:slices.Index(first, f.config.Sbatch[0])])
			if err != nil {
				got += " rejected"
			}
			if got != c.want {
				f.Errorf("%+v: got %s (%v)", c, got, err)
			}
		})
	}
	t.Setenv("SBATCH_MEM_PER_CPU", "1G")
	if got, _ := (Options{}).memoryRequest(1, 0); got != nil {
		t.Errorf("got %q beside SBATCH_MEM_PER_CPU", got)
	}
}

func TestAPanicFailsTheTasksAndCancelsTheJobs(t *testing.T) {
	withFake(t, Options{}, func(f *fake) {
		f.behave = func(e fakeElement) string { time.Sleep(time.Minute); return e.succeed() }
		f.refuse = func(program string, _ int) error {
			if program == "squeue" && len(f.calls["squeue"]) == 1 {
				panic("a mistake")
			}
			return nil
		}
		failed := f.run(3, 0, task.Spec{})
		if f.EndPhase(); len(failed) != 3 || !strings.Contains(failed[0].Error(), "a bug in mrstream") || len(f.calls["scancel"]) != 1 {
			f.Errorf("errors %v, scancel %v", failed, f.calls["scancel"])
		}
	})
}

func TestACrashOnANodeIsCalledABug(t *testing.T) {
	for log, want := range map[string]string{
		"panic: a mistake\n\ngoroutine 7 [running]:\nmain.f()\n\t/src/task/map.go:31 +0x25\n": "on node n1: internal error: a mistake. This is a bug in mrstream",
		"fatal error: concurrent map writes\n":                                                "a bug in mrstream",
		"fatal error: runtime: out of memory\n":                                               "on node n1: fatal error: runtime: out of memory",
	} {
		withFake(t, Options{}, func(f *fake) {
			f.behave = func(e fakeElement) string {
				_ = os.WriteFile(e.log, []byte(log), 0o666)
				return "FAILED|2:0|n1|NonZeroExitCode"
			}
			if err := f.run(1, 0, task.Spec{})[0]; !strings.Contains(fmt.Sprint(err), want) {
				f.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestSbatchClustersMayNameOnlyThisCluster(t *testing.T) {
	scontrol := func(context.Context, []string, string, ...string) (string, error) {
		return "ClusterName             = here\n", nil
	}
	for value, allowed := range map[string]bool{"": true, "here": true, "other": false, "here,other": false, "all": false} {
		t.Setenv("SBATCH_CLUSTERS", value)
		if err := checkCluster(scontrol); (err == nil) != allowed {
			t.Errorf("%q: %v", value, err)
		}
	}
}
