package batch

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
)

// heldBy returns count tasks for each list of hosts, such as "n1,n2".
func heldBy(counts map[string]int) (specs []task.Spec) {
	like := light()
	for _, hosts := range slices.Sorted(maps.Keys(counts)) {
		for range counts[hosts] {
			like.ID.Index, like.Splits = len(specs), []format.Split{{File: format.File{Pipe: true}, Length: 128 << 20, Hosts: strings.Split(hosts, ",")}}
			specs = append(specs, like)
		}
	}
	return specs
}

func TestTasksGoToTheirDataButDoNotWaitLong(t *testing.T) {
	const each = 4 * time.Second
	for name, c := range map[string]struct {
		held map[string]int
		// full is a node that others' jobs fill.
		full       string
		throttle   int
		leastLocal int64
		mostTime   time.Duration
	}{
		"spread evenly":        {held: map[string]int{"n1": 10, "n2": 10, "N3.example.org": 10}, leastLocal: 30, mostTime: 7 * each},
		"spread by chance":     {held: map[string]int{"n1": 15, "n2": 9, "n3": 6}, leastLocal: 27, mostTime: 10 * each},
		"many rounds":          {held: map[string]int{"n1": 64, "n2": 60, "n3": 56}, leastLocal: 170, mostTime: 38 * each},
		"under --jobs":         {held: map[string]int{"n1": 8, "n2": 8, "n3": 8}, throttle: 2, leastLocal: 24, mostTime: 18 * each},
		"with replicas":        {held: map[string]int{"n1,n2,n3": 30}, leastLocal: 30, mostTime: 7 * each},
		"all on one node":      {held: map[string]int{"n1": 120}, leastLocal: 40, mostTime: 36 * each},
		"on a full node":       {held: map[string]int{"n1": 8, "n2": 8, "n3": 8}, full: "n1", leastLocal: 16, mostTime: homeWait + 5*each},
		"on no node":           {held: map[string]int{"elsewhere": 12}, mostTime: 3 * each},
		"on a full one, alone": {held: map[string]int{"n1": 8}, full: "n1", throttle: 1, mostTime: homeWait + 12*each},
	} {
		t.Run(name, func(t *testing.T) {
			withFake(t, func(f *fake) {
				s := newFakeSite(f, map[string]time.Duration{"n1": each, "n2": each, "n3": each})
				s.free[c.full] = 0
				if c.throttle > 0 {
					f.limits.Slots, f.limits.Throttle = c.throttle, c.throttle
				}
				specs := heldBy(c.held)
				took := s.runPhase(specs)
				if s.totals.DataLocalMaps < c.leastLocal || s.totals.MapsWithHosts != int64(len(specs)) || took > c.mostTime {
					f.Errorf("%d of %d tasks were local, in %v", s.totals.DataLocalMaps, s.totals.MapsWithHosts, took)
				}
				if c.full != "" && s.totals.DataLocalMaps > c.leastLocal {
					f.Errorf("%d tasks count as local", s.totals.DataLocalMaps)
				}
				if len(s.started) != len(specs) || f.messages != nil {
					f.Errorf("%d executions of %d tasks; messages %q", len(s.started), len(specs), f.messages)
				}
			})
		})
	}
}

func TestAClusterThatWillNotListItsNodes(t *testing.T) {
	withFake(t, func(f *fake) {
		s := newFakeSite(f, map[string]time.Duration{"n1": time.Second})
		f.nodes, f.nodesErr = nil, errors.New("forbidden")
		s.runPhase(lightSpecs(2))
		if f.messages != nil {
			f.Errorf("a job with no hosts was told %q", f.messages)
		}
		s.runPhase(heldBy(map[string]int{"n1": 4}))
		if len(f.messages) != 1 || s.totals.DataLocalMaps != 4 || slices.ContainsFunc(f.arrays, func(a Array) bool { return a.Node != "" }) {
			f.Errorf("messages %q, %d local tasks, arrays %+v", f.messages, s.totals.DataLocalMaps, f.arrays)
		}
	})
}

func TestWhichNodeAHostIs(t *testing.T) {
	m := hostMap{known: map[string]string{}, aliases: map[string][]string{"a": {"localhost", "10.0.0.1"}, "b.k8s.org": {"localhost", "10.0.0.12"}}}
	for host, want := range map[string]string{"A.example.org": "a", "b": "b.k8s.org", "b.hdfs.org": "", "10.0.0.1": "a", "10.0.0.2": "", "localhost": ""} {
		if got := m.nodeOf(host); got != want {
			t.Errorf("%s is %q, want %q", host, got, want)
		}
	}
}

func TestANodeWithTwoHostNamesStillHoldsItsInput(t *testing.T) {
	nodes := &hostMap{known: map[string]string{}, aliases: map[string][]string{"n1": {"10.0.0.1"}, "n2": nil}}
	p := phase{batchExecutor: &batchExecutor{hostMap: nodes}}
	spec := task.Spec{Splits: []format.Split{{Length: 9, Hosts: []string{"n1"}}, {Length: 5, Hosts: []string{"n2"}}, {Length: 1, Hosts: []string{"10.0.0.1"}}}}
	for range 200 { // The hosts come in a new order each time.
		if got := p.holders(spec); !slices.Equal(got, []string{"n1"}) {
			t.Fatalf("it is held by %q, want n1", got)
		}
	}
}
