package batch

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
)

// A fakeSite gives a fake cluster nodes of two slots each, on which a task takes a given time.
type fakeSite struct {
	*fake
	names []string
	takes map[string]time.Duration
	free  map[string]int
	// started lists the node of each execution.
	started []string
	totals  tally.Totals
}

func newFakeSite(f *fake, takes map[string]time.Duration) *fakeSite {
	s := &fakeSite{fake: f, takes: takes, free: map[string]int{}}
	f.nodes = map[string][]string{}
	for name := range takes {
		s.names, s.free[name], f.nodes[name] = append(s.names, name), 2, nil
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

func (s *fakeSite) accept(result task.Result) error {
	s.locked(func() { s.totals.Add(result.Totals) })
	return nil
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
			next, specs = &attempts.Task{Spec: specs[0], Accept: s.accept}, specs[1:]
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
