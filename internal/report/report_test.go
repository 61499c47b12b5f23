package report

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/pipes"
)

var update = flag.Bool("update", false, "rewrite testdata/report.json")

func TestAClusterRefusalBlamesNoTask(t *testing.T) {
	refusal := errors.New("no such partition")
	for cause, blames := range map[error]bool{refusal: true, &executor.ClusterError{Err: refusal}: false} {
		failed := &engine.TaskError{}
		failed.Err, failed.Spec.ID.Reduce, failed.Spec.Step = cause, true, &task.Step{Shuffle: &shuffle.Spec{}}
		if got := newFailure(failed, strings.Clone); (got != nil) != blames {
			t.Errorf("for a %T the failure is %+v", cause, got)
		}
	}
}

// sampleRun has a retried map and two even partitions, and deserves no hint.
func sampleRun() Run {
	const s = time.Second
	crash := &task.ScriptError{Role: task.Mapper, Exit: &pipes.Error{Status: 1, Stderr: []string{"ValueError: n/a"}}}
	return Run{
		Version: "1.0.0", OwnTime: s / 4, Cores: 4, Warnings: []string{"map 1: starting attempt 2 of 2"},
		Job: compile.Job{
			Inputs: []string{"logs"}, Output: "out", Memory: 1 << 26, SplitSize: 1 << 20, Env: []string{"MODE=fast"},
			Steps: []compile.Step{{Mapper: "./parse", Reducer: "./sum", Key: "1", Sort: "2n", Reducers: 2}},
		},
		Command: "run", PackingAdvice: "--pack-files gives each task many files", Compiled: engine.Job{Steps: []*task.Step{{}}},
		Summary: engine.Summary{
			Started: true, Start: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Elapsed: 10 * s,
			RecordsOut: 40, Counters: tally.Counters{{Group: "Lines", Name: "odd", Value: 3}},
			Phases: map[ledger.Phase]engine.PhaseTime{
				{Step: 1}:               {End: 3 * s, Totals: tally.Totals{MapperCPU: 3 * s / 2}},
				{Step: 1, Reduce: true}: {Start: 3 * s, End: 10 * s, Totals: tally.Totals{ReducerCPU: 2 * s}},
			},
			Steps: []engine.StepSummary{{
				Maps: 1, Reduces: 2, InputFiles: 1, InputBytes: 50000,
				Totals: tally.Totals{MapIn: 2000, MapOut: 2000, ReduceIn: 2000, ReduceOut: 40, Groups: 40, SpilledBytes: 9000},
				Partitions: []engine.Partition{
					{Records: 1200, Bytes: 12000, HotKeys: []shuffle.HotKey{{Key: "a", Records: 90}}},
					{Records: 800, Bytes: 8000, HotKeys: []shuffle.HotKey{{Key: "b", Records: 70}}},
				},
			}},
			Attempts: []engine.Attempt{
				{Step: 1, Input: "logs/1", End: s, Err: crash, Totals: tally.Totals{MapperCPU: s / 2}},
				{Step: 1, Input: "logs/1", Number: 1, Start: s, End: 3 * s, PeakMemory: 1 << 23, Totals: tally.Totals{MapperCPU: s}},
				{Step: 1, Input: "partition 0", Reduce: true, Start: 3 * s, End: 10 * s, Totals: tally.Totals{ReducerCPU: s}},
				{Step: 1, Input: "partition 1", Reduce: true, Task: 1, Start: 3 * s, End: 9 * s, Totals: tally.Totals{ReducerCPU: s}},
			},
		},
	}
}

func encoded(t *testing.T, run Run) string {
	var out bytes.Buffer
	if err := New(run).writeJSON(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestJSONMatchesFixture(t *testing.T) {
	got := encoded(t, sampleRun())
	if *update {
		if err := os.WriteFile("testdata/report.json", []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile("testdata/report.json"); err != nil || got != string(want) {
		t.Errorf("the JSON has changed (%v); unless it only gained fields, raise schemaVersion:\n%s", err, got)
	}
}

func TestEveryFieldIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reports.md")
	if err != nil {
		t.Fatal(err)
	}
	var visit func(reflect.Type)
	visit = func(kind reflect.Type) {
		if kind.Kind() == reflect.Slice || kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		if kind.Kind() != reflect.Struct || kind == reflect.TypeFor[time.Time]() {
			return
		}
		for field := range kind.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !bytes.Contains(manual, []byte("`"+name+"`")) {
				t.Errorf("docs/reports.md lacks the field %s", name)
			}
			visit(field.Type)
		}
	}
	visit(reflect.TypeFor[Report]())
}

func TestHints(t *testing.T) {
	did := func(r *Run) *engine.StepSummary { return &r.Summary.Steps[0] }
	lone := func(r *Run) { did(r).Partitions = did(r).Partitions[:1] }
	skewed := func(r *Run) { did(r).Partitions[0].Records, did(r).Partitions[1].Records = 1900, 100 }
	hot := func(r *Run) { did(r).Partitions[0].HotKeys[0].Records = 1100 }
	tiny := func(r *Run) { did(r).InputFiles, did(r).Maps = 5000, 5000 }
	type changes []func(*Run)
	for name, c := range map[string]struct {
		changes
		want string
	}{
		"even":          {nil, ""},
		"lone":          {changes{lone}, "took 70% of the time; if it treats each key by itself, try --reducers 4"},
		"lone, sorting": {changes{lone, func(r *Run) { r.Job.Steps[0].Reducer = "" }}, "; try --reducers 4 --partition range"},
		"lone, Hadoop":  {changes{lone, func(r *Run) { r.Command = "streaming" }}, "try -numReduceTasks 4"},
		"lone, one key": {changes{lone, hot}, `mostly on the key "a"; reducers cannot share a key, so try a combiner or a finer key`},
		"one core":      {changes{lone, func(r *Run) { r.Job.Jobs = 1 }}, ""},
		"slow reader":   {changes{lone, func(r *Run) { r.Job.Output = "" }}, ""},
		"slow maps":     {changes{lone, func(r *Run) { r.Summary.Elapsed = time.Minute }}, ""},
		"skew":          {changes{skewed}, `partition 0 holds 95% of the records; its hottest keys are "a" (90)`},
		"skew in bytes": {changes{func(r *Run) { did(r).Partitions[1].Bytes = 108000 }}, `partition 1 holds 90% of the bytes; its hottest keys are "b" (70)`},
		"tiny files":    {changes{tiny}, "5,000 files of 10 B on average took a map task each; --pack-files gives each task many files"},
		"packed":        {changes{tiny, func(r *Run) { did(r).Maps = 3 }}, ""},
		"longer phase":  {changes{tiny, skewed}, `"a" (90)`},
		"failed":        {changes{lone, func(r *Run) { r.Err = errors.New("no") }}, ""},
	} {
		run := sampleRun()
		for _, change := range c.changes {
			change(&run)
		}
		if _, got := Summarize(run); !strings.HasSuffix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: the hint is %q, want it to end with %q", name, got, c.want)
		}
	}
}

func TestCredentialsAreHidden(t *testing.T) {
	const secret = "hunter2-x9"
	command := func(format string) func(*Run) {
		return func(r *Run) { r.Job.Steps[0].Mapper = fmt.Sprintf(format, secret) }
	}
	for i, give := range []func(*Run){
		func(r *Run) { r.Job.Env = []string{"ANYTHING=" + secret} },
		func(r *Run) { r.Environ = []string{"AWS_SECRET_ACCESS_KEY=" + secret} },
		func(r *Run) { r.Environ = []string{"DATABASE_URL=postgres://me:" + secret + "@db/x"} },
		func(r *Run) {
			r.Command = "streaming"
			r.Job.Env = []string{"fs_s3a_secret_key=" + secret}
		},
		command("API_TOKEN=%s ./m"), command("./m --password '%s'"), command("./m --api-key=%s"),
		command("curl -u me:%s x"), command("curl -H 'Authorization: Bearer %s' x"),
	} {
		run := sampleRun()
		give(&run)
		run.Err, run.Warnings = errors.New("refused "+secret), []string{secret}
		run.Summary.Attempts[0].Err.(*task.ScriptError).Exit.Stderr = []string{"denied: " + secret} //nolint:errorlint // It is not wrapped.
		if got := encoded(t, run); strings.Contains(got, secret) || !strings.Contains(got, "denied: "+hidden) {
			t.Errorf("case %d is not hidden:\n%s", i, got)
		}
	}
	run := sampleRun()
	run.Job.Steps[0].Mapper = `./m --key name --max-tokens=4096 --token "$TOKEN"`
	if got := New(run).Steps[0].Mapper; got != run.Job.Steps[0].Mapper {
		t.Errorf("a harmless command became %s", got)
	}
}
