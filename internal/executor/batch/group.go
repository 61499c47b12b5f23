package batch

import (
	"cmp"
	"math"
	"slices"
)

// A group is waiting requests that can be one array: they use the same shared file, and are bound for the same node or for any.
type group struct {
	shared int
	home   string
	// batches holds all its requests, of which the first chosen batches are to be submitted.
	batches [][]*request
	chosen  int
}

// groups packs the waiting requests into batches.
func (p *phase) groups() (groups []*group, _ error) {
	type key struct {
		shared int
		home   string
	}
	members, totals := map[key][]*request{}, map[int]int64{}
	for _, r := range p.waiting {
		shared, err := p.share(r.Spec)
		if err != nil {
			return nil, err
		}
		k := key{shared, r.home}
		if members[k] == nil {
			groups = append(groups, &group{shared: shared, home: r.home})
		}
		members[k] = append(members[k], r)
		totals[shared] += weightOf(r.Spec, p.shared[shared].runBytes)
	}
	for _, g := range groups {
		g.batches = p.packGroup(members[key{g.shared, g.home}], p.shared[g.shared].runBytes, totals[g.shared])
	}
	return groups, nil
}

// packGroup gives requests the part of the cluster's slots that they have of the total weight.
func (p *phase) packGroup(requests []*request, ofRuns, total int64) (batches [][]*request) {
	slices.SortFunc(requests, func(a, b *request) int {
		return cmp.Or(cmp.Compare(b.Spec.Weight, a.Spec.Weight), a.Spec.ID.Index-b.Spec.ID.Index, a.Spec.ID.Chunk-b.Spec.ID.Chunk)
	})
	var own int64
	weights := make([]int64, len(requests))
	for i, r := range requests {
		weights[i] = weightOf(r.Spec, ofRuns)
		own += weights[i]
	}
	// Slots that are taken now will be free later, so the batches are sized for all of them.
	slots := float64(min(p.limits.Slots, p.mostQueued())) * float64(own) / float64(total)
	if slices.ContainsFunc(requests, func(r *request) bool { return r.home != "" || r.recalled }) {
		slots *= 2 // These cannot use every node, and smaller batches even that out.
	}
	for _, n := range pack(weights, int(math.Round(slots)), p.longest) {
		batches, requests = append(batches, requests[:n:n]), requests[n:]
	}
	return batches
}

// choose picks as many batches as there is room for, each from the group whose node has the fewest elements.
func (p *phase) choose(groups []*group) {
	room := p.room()
	if len(groups) > 1 && p.limits.Throttle > 0 {
		room = min(room, p.limits.Throttle) // Each array has a throttle of its own.
	}
	queued := map[string]int{}
	for _, a := range p.arrays {
		queued[a.home] += len(a.elements)
	}
	for open := slices.Clone(groups); room > 0 && len(open) > 0; room-- {
		g := slices.MinFunc(open, func(a, b *group) int { return queued[a.home] - queued[b.home] })
		queued[g.home]++
		g.chosen++
		if g.chosen == min(len(g.batches), p.limits.ArraySize) {
			open = slices.DeleteFunc(open, func(other *group) bool { return other == g })
		}
	}
}
