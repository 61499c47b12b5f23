package batch

import (
	"maps"
	"slices"
)

// nodeRecords is how the nodes have done in a job, by name.
type nodeRecords struct {
	// finished counts the tasks that succeeded there, and overtaken those that needed a second attempt elsewhere.
	finished, overtaken map[string]int
}

func (n nodeRecords) isSlow(node string) bool { return n.overtaken[node] > n.finished[node] }

// avoided returns the nodes that an array of some requests is to keep away from: the slow ones,
// and those where the requests' rivals run. It leaves at least as many that are known to work.
func (n nodeRecords) avoided(requests []*request) []string {
	avoid := map[string]bool{}
	for node := range n.overtaken {
		if n.isSlow(node) {
			avoid[node] = true
		}
	}
	for _, r := range requests {
		if r.rival != nil {
			avoid[r.rival.node()] = true
		}
	}
	left := 0
	for node := range n.finished {
		if !avoid[node] {
			left++
		}
	}
	if left < len(avoid) {
		return nil
	}
	return slices.Sorted(maps.Keys(avoid))
}

// add must come before the request is finished, which ends its context.
func (n nodeRecords) add(r *request, record *commitRecord) {
	if record.Failure != nil {
		return
	}
	n.finished[record.Node]++
	if r.challenged && r.ctx.Err() == nil {
		n.overtaken[r.node()]-- // It was a long task, and no slow node.
	}
}

// meetRival looks whether a new request is a second attempt at a task that is still running. If so,
// the tasks behind that one in its batch are taken back, since they would be as slow.
func (p *phase) meetRival(second *request) error {
	if second.Spec.Attempt == 0 {
		return nil
	}
	for _, e := range p.elements() {
		i := slices.IndexFunc(e.requests, func(r *request) bool {
			return r.Spec.ID == second.Spec.ID && r.Spec.Kind == second.Spec.Kind && !r.needless() && r.node() != ""
		})
		if i >= 0 {
			second.rival, e.requests[i].challenged = e.requests[i], true
			p.nodes.overtaken[second.rival.node()]++
			return p.recall(e, i+1)
		}
	}
	return nil
}

// recall takes back all but an element's first few requests, to run on any node.
func (p *phase) recall(e *element, keep int) error {
	if keep == len(e.requests) {
		return nil
	}
	if err := p.folder.write(recallPath(e.batch), keep); err != nil {
		return err
	}
	for _, r := range e.requests[keep:] {
		r.home, r.recalled, r.resubmitted = "", true, true
	}
	p.enqueue(e.requests[keep:])
	e.requests, p.untracked = e.requests[:keep], true // With no request left, it is not followed.
	return nil
}
