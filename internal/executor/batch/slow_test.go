package batch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/task"
)

// A fakeSite gives a fake cluster nodes of two slots each, on which a task takes a given time.
type fakeSite struct {
	*fake
	names []string
	takes map[string]time.Duration
	free  map[string]int
	// started lists the node of each execution.
	started []string
}

func newFakeSite(f *fake, takes map[string]time.Duration) *fakeSite {
	s := &fakeSite{fake: f, takes: takes, free: map[string]int{}}
	for name := range takes {
		s.names, s.free[name] = append(s.names, name), 2
	}
	slices.Sort(s.names)
	f.limits.Slots, f.behave = 2*len(takes), s.play
	return s
}

func (s *fakeSite) place(array Array) (node string) {
	s.locked(func() {
		for _, name := range s.names {
			if node == "" && s.free[name] > 0 && cmp.Or(array.Node, name) == name && !slices.Contains(array.Avoid, name) {
				node = name
				s.free[name]--
			}
		}
	})
	return node
}

func (s *fakeSite) play(e fakeElement) Status {
	e.show(Status{State: Pending})
	node := s.place(e.array)
	for ; node == ""; node = s.place(e.array) {
		if !Sleep(s.Context(), time.Second) {
			return Status{State: Gone}
		}
	}
	defer s.locked(func() { s.free[node]++ })
	e.show(Status{State: Running})
	for i, t := range e.Tasks {
		var keep int
		if e.folder.read(recallPath(batchPath(e.array.Dir, e.index)), &keep) == nil && i >= keep {
			break
		}
		s.locked(func() { s.started = append(s.started, node) })
		stop := newUpdater(node).start(e.folder, t.Number, "-x", e.UpdatePause)
		finished := Sleep(s.Context(), s.takes[node])
		stop()
		if finished {
			_ = e.folder.commit(t.Number, "-x", &commitRecord{Node: node, Result: task.Result{Elapsed: s.takes[node]}})
		}
	}
	return Status{State: Gone}
}

// runPhase returns how long the tasks took.
func (s *fakeSite) runPhase(specs []task.Spec) time.Duration {
	start := time.Now()
	var mu sync.Mutex
	loop := attempts.Loop{Executor: s.executor, Slots: len(specs), Attempts: 1, Speculate: true}
	err := loop.Run(s.Context(), func(context.Context) (next *attempts.Task, _ error) {
		mu.Lock()
		defer mu.Unlock()
		if len(specs) > 0 {
			next, specs = &attempts.Task{Spec: specs[0], Accept: func(task.Result) error { return nil }}, specs[1:]
		}
		return next, nil
	})
	if err != nil {
		s.Fatal(err)
	}
	s.executor.EndPhase()
	return time.Since(start)
}

func lightSpecs(n int) (specs []task.Spec) {
	for spec := light(); spec.ID.Index < n; spec.ID.Index++ {
		specs = append(specs, spec)
	}
	return specs
}

const usualTime = 10 * time.Second

func TestASlowNodeDoesNotDoubleAPhase(t *testing.T) {
	for _, rounds := range []int{2, 3, 4, 10} {
		withFake(t, func(f *fake) {
			s := newFakeSite(f, map[string]time.Duration{"n1": 10 * usualTime, "n2": usualTime, "n3": usualTime})
			if took, healthy := s.runPhase(lightSpecs(6*rounds)), time.Duration(rounds)*usualTime; took >= 2*healthy {
				f.Errorf("%d rounds took %v, and %v on healthy nodes", rounds, took, healthy)
			}
			if len(s.started) != 6*rounds+2 {
				f.Errorf("%d executions of %d tasks; only the two on the slow node should run twice", len(s.started), 6*rounds)
			}
			if rounds < 10 { // By then the slow node has finished its tasks.
				before := len(f.arrays)
				s.runPhase(lightSpecs(4))
				if avoid := f.arrays[before].Avoid; !slices.Equal(avoid, []string{"n1"}) {
					f.Errorf("the next phase avoids %q", avoid)
				}
			}
		})
	}
}

func TestWhichNodesAreAvoided(t *testing.T) {
	rivalOn := func(node string) []*request {
		r := &request{rival: new(request)}
		r.rival.runsOn.Store(&node)
		return []*request{r}
	}
	type counts = map[string]int
	for name, c := range map[string]struct {
		nodes    nodeRecords
		requests []*request
		want     []string
	}{
		"a slow one":                {nodeRecords{counts{"b": 3}, counts{"a": 1}}, nil, []string{"a"}},
		"one where a script hung":   {nodeRecords{counts{"a": 3, "b": 3}, counts{"a": 1}}, nil, nil},
		"the rival's":               {nodeRecords{counts{"a": 3, "b": 3}, counts{"a": 1}}, rivalOn("a"), []string{"a"}},
		"never the only one":        {nodeRecords{counts{"a": 3}, counts{"a": 1}}, rivalOn("a"), nil},
		"never most of the cluster": {nodeRecords{counts{"c": 3}, counts{"a": 1, "b": 1}}, nil, nil},
	} {
		if got := c.nodes.avoided(c.requests); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnArrayThatIsRefusedForItsNodesGoesAnywhere(t *testing.T) {
	withFake(t, func(f *fake) {
		nodes := f.executor.(*batchExecutor).nodes
		nodes.overtaken["n1"], nodes.finished["n2"] = 1, 1
		refusal := errors.New("no such configuration")
		f.refuseSubmit = func(int) (err error) {
			err, refusal = refusal, nil
			return err
		}
		f.mustRun(3, 0, light())
		if len(f.arrays) != 1 || f.arrays[0].Avoid != nil {
			f.Errorf("arrays %+v", f.arrays)
		}
	})
}
