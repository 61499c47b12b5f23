package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/executor/batch"
)

// A standIn answers for Slurm's commands, as versions and sites that the test cluster is not.
type standIn struct {
	*testing.T
	*cluster
	dir string
	// answers has what each command prints. Those of sinfo go by its --format.
	answers map[string]string
	// refuse may fail a command line.
	refuse func(line string) error
	calls  []string
}

func newStandIn(t *testing.T, options Options) *standIn {
	for _, name := range []string{"SBATCH_MEM_PER_NODE", "SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"} {
		t.Setenv(name, "")
	}
	s := &standIn{T: t, dir: t.TempDir(), answers: map[string]string{"sbatch": "1;cluster\n"}, refuse: func(string) error { return nil }}
	s.cluster = &cluster{
		options: options, config: executor.Config{Dir: "/work"}, slurm: s.call, elements: map[string]*element{},
		findProgram: func() (batch.Program, error) { return batch.Program{Path: "mrstream", Build: "build"}, nil },
	}
	return s
}

func (s *standIn) call(_ context.Context, _ []string, program string, args ...string) (string, error) {
	line := program + " " + strings.Join(args, " ")
	s.calls = append(s.calls, line)
	if _, format, ok := strings.Cut(line, "--format="); ok {
		program = format[:2]
	}
	return s.answers[program], s.refuse(line)
}

func (s *standIn) submit(size int, memory int64) ([]string, error) {
	return s.Submit(s.Context(), batch.Array{Name: "name", Dir: s.dir, Size: size, Throttle: size, Memory: memory})
}

// poll has squeue list the elements of array 1 as rows, from their states on. An empty row is not listed.
func (s *standIn) poll(rows ...string) []batch.Status {
	var ids []string
	s.answers["squeue"] = ""
	for i, row := range rows {
		ids = append(ids, fmt.Sprint("1_", i))
		if row != "" {
			s.answers["squeue"] += fmt.Sprintf("1|%d|%s\n", i, row)
		}
	}
	if len(s.elements) == 0 {
		if _, err := s.submit(len(rows), 0); err != nil {
			s.Fatal(err)
		}
	}
	statuses, err := s.Poll(s.Context(), "name", ids)
	if err != nil {
		s.Fatal(err)
	}
	return statuses
}

// writeLog plays the script of the first element.
func (s *standIn) writeLog(text string) {
	if err := os.WriteFile(filepath.Join(s.dir, "0.log"), []byte(text), 0o666); err != nil {
		s.Fatal(err)
	}
}

func (s *standIn) expect(got batch.Status, state batch.State, reason string) {
	s.Helper()
	if got.State != state || !strings.Contains(got.Reason, reason) {
		s.Errorf("%q: got %+v, want state %d and %q", s.answers["squeue"], got, state, reason)
	}
}

func TestWhatTheStatesOfAStartedElementMean(t *testing.T) {
	for state, rows := range map[batch.State]map[string]string{
		batch.Running:  {"RUNNING|0|n1|None": "", "COMPLETING|0:0|n1|None": ""},
		batch.Gone:     {"COMPLETED|0|n1|None": "ended on node n1", "": "no longer known"},
		batch.TimedOut: {"TIMEOUT|15|n1|TimeLimit": "time limit on node n1 (TIMEOUT, TimeLimit); raise --slurm-time"},
		batch.Lost: {
			"NODE_FAIL|0||None": "lost its node", "PREEMPTED|15|n1|None": "preempted",
			"FAILED|36608|n1|None": "SIGTERM", "FAILED|143:0|n1|None": "SIGTERM", "FAILED|0:15|n1|RaisedSignal": "SIGTERM",
		},
		batch.Failed: {
			"CANCELLED|15|n2|None":       "was cancelled on node n2 (CANCELLED)",
			"OUT_OF_MEMORY|253|n1|None":  "ran out of memory on node n1 (OUT_OF_MEMORY); ask for more",
			"FAILED|9|n1|RaisedSignal":   "was killed by SIGKILL on node n1 (FAILED, RaisedSignal)",
			"FAILED|0:9|n1|RaisedSignal": "was killed by SIGKILL on node n1",
			"FAILED|256|n1|NonZeroExitC": "failed on node n1 (FAILED, NonZeroExitC) with exit status 1",
			"FAILED|3:0|n1|None":         "with exit status 3",
		},
	} {
		for row, reason := range rows {
			s := newStandIn(t, Options{})
			s.writeLog("")
			s.expect(s.poll(row)[0], state, reason)
		}
	}
}

func TestWhatTheStatesOfAnElementWithoutALogMean(t *testing.T) {
	for _, row := range []string{
		"CANCELLED|0|n1|None", "CANCELLED|0:0|n1|None", "FAILED|0:53|n1|JobLaunchFailure", "LAUNCH_FAILED|1:0|n1|None",
		"PENDING|0||launch failed requeued held", "PENDING|0:0||launch_failed_requeued_held",
	} {
		s := newStandIn(t, Options{})
		s.expect(s.poll(row)[0], batch.Lost, "could not be started")
	}
	for row, reason := range map[string]string{
		"FAILED|97:0|n1|None": "node n1 cannot run mrstream", "FAILED|98:0|n1|None": "node n1 cannot see /work",
		"FAILED|25088|n1|None": "node n1 cannot see /work", "": "was cancelled before it started",
	} {
		s := newStandIn(t, Options{})
		s.expect(s.poll(row, "RUNNING|0|n2|None")[0], batch.Failed, reason)
	}
}

func TestElementsCancelledAlongWithOneThatCouldNotStartAreLost(t *testing.T) {
	s := newStandIn(t, Options{})
	s.writeLog("")
	s.expect(s.poll("CANCELLED|15|n1|None", "COMPLETING|0|n2|None")[0], batch.Pending, "")
	s.expect(s.poll("CANCELLED|15|n1|None", "CANCELLED|0|n2|None")[0], batch.Lost, "with another that could not be started")
}

func TestARunningElementIsLostOnlyIfItsPrologFailed(t *testing.T) {
	s := newStandIn(t, Options{})
	s.answers["%E"] = "none\n"
	for range 3 {
		s.expect(s.poll("RUNNING|0|n1|None")[0], batch.Running, "")
	}
	s.answers["%E"] = "Prolog error\n"
	s.expect(s.poll("RUNNING|0|n1|None")[0], batch.Lost, "could not be started on node n1")
	if !slices.Contains(s.calls, "scancel 1_0") {
		t.Errorf("it keeps its place: %q", s.calls)
	}
}

func TestReasonsForWaiting(t *testing.T) {
	for reason, want := range map[string]batch.Status{
		"None": {}, "JobArrayTaskLimit": {},
		"Priority":                      {Reason: "Priority (other jobs come first)"},
		"QOSMaxCpuPerUserLimit":         {Reason: "QOSMaxCpuPerUserLimit"},
		"PartitionDown":                 {Reason: "PartitionDown (the partition is down)", NeedsAttention: true},
		"QOSMaxWallDurationPerJobLimit": {Reason: "QOSMaxWallDurationPerJobLimit", NeedsAttention: true},
	} {
		if got := newStandIn(t, Options{}).poll("PENDING|0||" + reason)[0]; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestACrashOnANodeIsCalledABug(t *testing.T) {
	for log, want := range map[string]string{
		"panic: a mistake\n\ngoroutine 7 [running]:\nmain.f()\n\t/src/task/map.go:31 +0x25\n": "on node n1: internal error: a mistake. This is a bug in mrstream",
		"fatal error: concurrent map writes\n":                                                "a bug in mrstream",
		"fatal error: runtime: out of memory\n":                                               "on node n1: fatal error: runtime: out of memory",
	} {
		s := newStandIn(t, Options{})
		s.writeLog(log)
		s.expect(s.poll("FAILED|2:0|n1|NonZeroExitCode")[0], batch.Failed, want)
	}
}

func TestLimits(t *testing.T) {
	for settings, want := range map[string]batch.Limits{
		"MaxArraySize            = 3\n":                                {ArraySize: 3, Queued: 5000, Slots: 4},
		"MaxArraySize = 99\nSchedulerParameters = a,max_array_tasks=4": {ArraySize: 4, Queued: 5000, Slots: 4},
		"MaxJobCount = 10\n":                                           {ArraySize: 1001, Queued: 5, Slots: 4},
	} {
		s := newStandIn(t, Options{})
		s.answers["scontrol"], s.answers["%C"] = settings, "1/3/9/13\n"
		if got, err := s.Limits(t.Context()); got != want || err != nil {
			t.Errorf("%q: got %+v, %v", settings, got, err)
		}
	}
}

func TestWhyAnArrayWasRefused(t *testing.T) {
	for said, want := range map[string]string{
		"sbatch: error: QOSMaxSubmitJobPerUserLimit":           "batch.QuotaError",
		"Unable to contact slurm controller (connect failure)": "batch.UnreachableError",
		"Invalid partition name specified":                     "the job was rejected by Slurm: Invalid",
	} {
		s := newStandIn(t, Options{})
		s.refuse = func(string) error { return batch.Complaint(said) }
		if _, err := s.submit(1, 0); !strings.Contains(fmt.Sprintf("%T %[1]v", err), want) {
			t.Errorf("got %T %[1]v, want %s", err, want)
		}
	}
}

func TestScancelMayFailForJobsThatHaveEnded(t *testing.T) {
	for state, fails := range map[string]bool{"COMPLETED": false, "RUNNING": true} {
		synctest.Test(t, func(t *testing.T) {
			s := newStandIn(t, Options{})
			s.answers["squeue"] = "1|0|" + state + "|0|n1|None\n"
			s.refuse = func(line string) error {
				if strings.HasPrefix(line, "scancel") {
					return errors.New("Kill job error")
				}
				return nil
			}
			if err := s.Cancel(t.Context(), "name"); (err != nil) != fails {
				t.Errorf("%s: got %v", state, err)
			}
		})
	}
}
