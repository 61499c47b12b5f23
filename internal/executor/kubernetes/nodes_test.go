package kubernetes

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

func TestOnlyNodesThatTakeWorkAreListed(t *testing.T) {
	const ready = `"status": {"conditions": [{"type": "Ready", "status": "True"}], "addresses": [{"address": "10.0.0.1"}]}`
	c := cluster{kubectl: client{run: func(context.Context, []byte, ...string) ([]byte, error) {
		return []byte(`{"items": [
			{"metadata": {"name": "good", "labels": {"kubernetes.io/hostname": "host"}}, ` + ready + `},
			{"metadata": {"name": "down"}, "status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}},
			{"metadata": {"name": "cordoned"}, "spec": {"unschedulable": true}, ` + ready + `},
			{"metadata": {"name": "control"}, "spec": {"taints": [{"key": "node-role.kubernetes.io/control-plane"}]}, ` + ready + `}]}`), nil
	}}}
	if nodes, err := c.Nodes(t.Context()); err != nil || !reflect.DeepEqual(nodes, map[string][]string{"good": {"host", "10.0.0.1"}}) {
		t.Errorf("nodes %v, error %v", nodes, err)
	}
}

func TestPlacementNarrowsEachOfTheTemplatesTerms(t *testing.T) {
	const own = `{"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":
		{"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone"}]}, {"matchFields": [{"key": "mine"}]}]}}}}`
	var c cluster
	if err := json.Unmarshal([]byte(own), &c.template.spec); err != nil {
		t.Fatal(err)
	}
	const rule = `{"key":"metadata.name","operator":"NotIn","values":["n1"]}`
	const want = `[{"matchExpressions":[{"key":"zone"}],"matchFields":[` + rule + `]},{"matchFields":[{"key":"mine"},` + rule + `]}]`
	for range 2 { // The template must not change.
		if got, _ := json.Marshal(c.placement(batch.Array{Avoid: []string{"n1"}})); !strings.Contains(string(got), want) {
			t.Errorf("got %s", got)
		}
	}
	if got := c.placement(batch.Array{}); got != nil {
		t.Errorf("an array for any node gets %v", got)
	}
}
