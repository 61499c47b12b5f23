package batch

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// homeWait is how long a batch waits for the node that holds its input, while another may be idle.
	homeWait = 15 * time.Second
	// freeingPoll is the most time between polls after that, since each may find work for an idle node.
	freeingPoll = 4 * time.Second
)

// homes is how a phase's tasks are bound to the nodes that hold their input.
type homes struct {
	// load is the weight that each node has been given.
	load map[string]int64
	// working are the nodes that have started one of their elements, and shunned those that have let all wait.
	working, shunned map[string]bool
	// idleSince is since when some node has had nothing waiting for it.
	idleSince time.Time
	// freeing is set while elements are overdue, and freed is how many were last allowed to run anywhere.
	freeing bool
	freed   int
}

func newHomes() homes {
	return homes{load: map[string]int64{}, working: map[string]bool{}, shunned: map[string]bool{}}
}

// chooseHome binds a first attempt to the holder of its input that has been given the least so far.
func (p *phase) chooseHome(r *request) {
	holders := slices.DeleteFunc(p.holders(r.Spec), func(node string) bool {
		return p.homes.shunned[node] || p.nodes.isSlow(node)
	})
	if len(holders) == 0 || r.Spec.Attempt > 0 {
		return
	}
	r.home = slices.MinFunc(holders, func(a, b string) int { return cmp.Compare(p.homes.load[a], p.homes.load[b]) })
	p.homes.load[r.home] += weightOf(r.Spec, 0)
}

// leaveHomes follows a poll, and lets elements that have waited too long for their node run on any.
func (p *phase) leaveHomes() error {
	if len(p.homes.load) == 0 {
		return nil
	}
	overdue, othersWait := p.overdue()
	homes := slices.Sorted(maps.Keys(overdue))
	for _, home := range homes {
		if !p.homes.working[home] {
			if err := p.shun(home, overdue[home]); err != nil {
				return err
			}
			delete(overdue, home)
		}
	}
	// Whether another node has room shows only by trying. So one is freed, and twice as many each
	// time that those have all started by the next poll.
	p.homes.freeing = len(overdue) > 0
	if othersWait || len(overdue) == 0 {
		p.homes.freed /= 2
		return nil
	}
	p.homes.freed = min(max(2*p.homes.freed, 1), p.limits.Queued)
	for range p.homes.freed {
		longest := slices.MaxFunc(homes, func(a, b string) int { return len(overdue[a]) - len(overdue[b]) })
		queue := overdue[longest]
		if len(queue) == 0 {
			break
		}
		if err := p.recall(queue[len(queue)-1], 0); err != nil {
			return err
		}
		overdue[longest] = queue[:len(queue)-1]
	}
	return nil
}

// overdue returns the elements that have waited too long, by home, and whether work without a home waits too.
func (p *phase) overdue() (overdue map[string][]*element, othersWait bool) {
	pending, awaited := map[*array][]*element{}, map[string]bool{}
	for _, a := range p.arrays {
		for _, e := range a.elements {
			switch {
			case e.status.State != Pending:
				p.homes.working[a.home] = true
			case len(e.requests) > 0 && !e.requests[0].finished:
				pending[a], awaited[a.home] = append(pending[a], e), true
			}
		}
	}
	for _, r := range p.waiting {
		awaited[r.home] = true
	}
	othersWait = awaited[""]
	delete(awaited, "")
	if len(awaited) == len(p.hosts().aliases) || p.homes.idleSince.IsZero() {
		p.homes.idleSince = time.Now()
	}
	overdue = map[string][]*element{}
	for _, a := range p.arrays {
		waited := time.Since(a.submitted) >= homeWait && (time.Since(p.homes.idleSince) >= homeWait || !p.homes.working[a.home])
		if waited && a.home != "" && len(pending[a]) > 0 {
			overdue[a.home] = append(overdue[a.home], pending[a]...)
		}
	}
	return overdue, othersWait
}

// shun gives up on a node that has started nothing, as when it is full of others' work.
func (p *phase) shun(home string, queue []*element) error {
	p.homes.shunned[home] = true
	for _, r := range p.waiting {
		if r.home == home {
			r.home = ""
		}
	}
	for _, e := range queue {
		if err := p.recall(e, 0); err != nil {
			return err
		}
	}
	return nil
}
