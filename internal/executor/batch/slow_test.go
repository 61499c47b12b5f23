package batch

import (
	"errors"
	"slices"
	"testing"
	"time"
)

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
