package kubernetes

import (
	"context"
	"errors"
	"slices"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

type node struct {
	Metadata struct {
		Name   string
		Labels map[string]string
	}
	Spec struct {
		Unschedulable bool
		Taints        []struct{ Key string }
	}
	Status struct {
		Addresses  []struct{ Address string }
		Conditions conditions
	}
}

// Nodes needs a permission that the smallest Role lacks.
func (c *cluster) Nodes(ctx context.Context) (map[string][]string, error) {
	nodes, err := list[node](ctx, c.kubectl, "nodes")
	if batch.Said(err, rejected) {
		return nil, errors.New("that takes the permission to list nodes")
	}
	aliases := map[string][]string{}
	for _, n := range nodes {
		_, ready := n.Status.Conditions.find("Ready", "True")
		if !ready || n.Spec.Unschedulable || slices.Contains(n.Spec.Taints, struct{ Key string }{"node-role.kubernetes.io/control-plane"}) {
			continue
		}
		names := []string{n.Metadata.Labels["kubernetes.io/hostname"]}
		for _, address := range n.Status.Addresses {
			names = append(names, address.Address)
		}
		aliases[n.Metadata.Name] = names
	}
	return aliases, err
}

// placement returns the part of a pod's spec that chooses an array's nodes, within those that the template allows.
func (c *cluster) placement(array batch.Array) object {
	var rules []any
	addRule := func(operator, node string) {
		rules = append(rules, object{"key": "metadata.name", "operator": operator, "values": []any{node}}) // A rule on a field takes one value.
	}
	if array.Node != "" {
		addRule("In", array.Node)
	}
	for _, node := range array.Avoid {
		addRule("NotIn", node)
	}
	if rules == nil {
		return nil
	}
	// A node must match one term, and all the rules of that term.
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	terms := slices.Clone(listIn(at(c.template.spec, "affinity", "nodeAffinity", required), "nodeSelectorTerms"))
	if len(terms) == 0 {
		terms = []any{object{}}
	}
	for i, term := range terms {
		own, _ := term.(object)
		terms[i] = merge(own, object{"matchFields": slices.Concat(listIn(own, "matchFields"), rules)})
	}
	return object{"affinity": object{"nodeAffinity": object{required: object{"nodeSelectorTerms": terms}}}}
}
