package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

// simulated runs nothing. It holds each task until a cluster's worth are out, and fails the
// last reducer, so that the work folder stays to be measured.
type simulated struct {
	t               testing.TB
	maps, reducers  int64
	mapped, reduced atomic.Int64
	full            chan struct{}
}

const runSize = 100 << 20

var errLastReducer = errors.New("the last reducer")

func (s *simulated) Run(_ context.Context, spec task.Spec, _ task.Live) (task.Result, error) {
	if !spec.ID.Reduce {
		if s.mapped.Add(1) == min(s.maps, int64(s.Traits().InFlight)) {
			close(s.full)
		}
		<-s.full
		run := sortspill.Run{Name: fmt.Sprintf("%s/%s.1.run", spec.Scratch, spec.Name()), Size: runSize, Longest: 100}
		return task.Result{Runs: []sortspill.Run{run}}, nil
	}
	if spec.ID.Merge {
		return task.Result{Runs: []sortspill.Run{{Name: spec.Scratch + "/" + spec.Name(), Size: spec.Weight}}}, nil
	}
	if bytes := sizeOfRuns(spec.Runs); bytes != s.maps*runSize {
		s.t.Errorf("reducer %d has %d runs of %d bytes", spec.Number, len(spec.Runs), bytes)
	}
	if s.reduced.Add(1) == s.reducers {
		return task.Result{}, errLastReducer
	}
	return task.Result{}, nil
}

func (*simulated) Traits() executor.Traits                              { return executor.Traits{Remote: true, InFlight: 16_384} }
func (*simulated) Recover(context.Context) ([]executor.Finished, error) { return nil, nil }
func (s *simulated) Open(executor.Config) executor.Executor             { return s }
func (*simulated) EndPhase()                                            {}
func (*simulated) Close()                                               {}

// simulate returns the bytes that the coordinator allocated in all, and those that it wrote.
func simulate(t testing.TB, maps, reducers int) (allocated, written int64) {
	input := filepath.Join(t.TempDir(), "in")
	if err := os.WriteFile(input, make([]byte, 16*maps), 0o666); err != nil {
		t.Fatal(err)
	}
	cluster := &simulated{t: t, maps: int64(maps), reducers: int64(reducers), full: make(chan struct{})}
	job := Job{
		Input:  plan.Request{Inputs: []string{input}, Splitting: plan.Splitting{Size: 16}, HasMapper: true},
		Target: commit.Target{Path: input + ".out"}, Executor: cluster, Attempts: 1, ReduceAttempts: 1,
		Budget: plan.Budget{Jobs: 1, Memory: 1 << 30, OpenFiles: 1024},
		Steps: []*task.Step{{
			Number: 1, Limits: record.Limits{Max: 1 << 20}, Mappers: []task.Program{{Command: "cat"}},
			Shuffle: &shuffle.Spec{Partitions: reducers}, Output: output.Spec{Format: output.Text},
		}},
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	summary, err := Run(t.Context(), job, Env{Message: func(Message) {}, Progress: func(Progress) {}})
	runtime.ReadMemStats(&after)
	if !errors.Is(err, errLastReducer) || summary.Steps[0].Maps != maps {
		t.Fatalf("%v after %+v", err, summary.Steps)
	}
	return int64(after.TotalAlloc - before.TotalAlloc), summary.Kept.Size
}

func TestNothingGrowsAsMapsTimesReducers(t *testing.T) {
	const maps, few, more = 5000, 200, 1000 // Both jobs merge their runs.
	allocatedFew, writtenFew := simulate(t, maps, few)
	allocated, written := simulate(t, maps, few+more)
	// Less than two bytes for each pair, where a reducer's own few thousand are one already.
	if pairs := int64(maps * more); allocated-allocatedFew > 2*pairs || written-writtenFew > pairs/5 {
		t.Errorf("%d more reducers allocated %d more bytes and wrote %d more", more, allocated-allocatedFew, written-writtenFew)
	}
}

func BenchmarkCoordinator(b *testing.B) {
	for b.Loop() {
		_, written := simulate(b, 100_000, 1000)
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.Sys>>20), "peak-MiB")
		b.ReportMetric(float64(written>>20), "journal-MiB")
		if memory.Sys > 1<<30 {
			b.Errorf("the coordinator took %d MiB", memory.Sys>>20)
		}
	}
}
