package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

const (
	// Requests are gathered until none has come for gatherPause, or for gatherLimit in all.
	gatherPause, gatherLimit = 2 * tick, time.Second
	// submitPause is the least time between two rounds of submitting, and retryPause that after a failure.
	submitPause, retryPause = time.Second, 5 * time.Second
	// A quota is heeded for half the phase's age, within these bounds, and then tested again:
	// the user's other jobs count toward it, and they end.
	leastQuotaTime, mostQuotaTime = retryPause, 10 * time.Minute
	// submitGrace lets a Submit finish when the phase ends, or its array could arrive after the Cancel.
	submitGrace = 3 * time.Second
)

// An array is one Submit. It lists only the elements that are still followed.
type array struct {
	throttle int
	// home is the node that they must run on, if any.
	home      string
	submitted time.Time
	elements  []*element
}

// A sharedFile has been written for the specs that are like spec.
type sharedFile struct {
	spec     task.Spec
	runBytes int64
}

// mostQueued returns how many elements may be with the cluster at once.
func (p *phase) mostQueued() int {
	if time.Now().Before(p.quotaUntil) {
		return p.quota
	}
	return p.limits.Queued
}

// room returns how many more elements may be submitted.
func (p *phase) room() int {
	queued, running := 0, 0
	for _, a := range p.arrays {
		queued, running = queued+len(a.elements), running+min(len(a.elements), a.throttle)
	}
	room := p.mostQueued() - queued
	switch {
	case p.limits.Throttle > 0 && queued > 0:
		// An array's throttle cannot be raised later, so only the first array is longer than its own.
		return min(room, p.limits.Throttle-running)
	case queued >= 2*p.limits.Slots && (!p.homes.freeing || !slices.ContainsFunc(p.waiting, func(r *request) bool { return r.recalled })):
		return 0 // The cluster has work enough, so let more requests gather.
	}
	return room
}

// submit sends the waiting requests, as far as there is room.
func (p *phase) submit() error {
	now := time.Now()
	gathering := now.Sub(p.lastArrival) < gatherPause && now.Sub(p.firstArrival) < gatherLimit
	if gathering || now.Before(p.nextSubmit) {
		return nil
	}
	for p.room() > 0 && p.ctx.Err() == nil {
		p.waiting = slices.DeleteFunc(p.waiting, (*request).needless)
		groups, err := p.groups()
		if err != nil || len(groups) == 0 {
			return err
		}
		p.choose(groups)
		for _, g := range groups {
			if taken, err := p.submitGroup(g); !taken {
				return err
			}
		}
	}
	return nil
}

// share returns the number of a spec's shared file, and writes it if it is new.
func (p *phase) share(spec task.Spec) (int, error) {
	if n := slices.IndexFunc(p.shared, func(s sharedFile) bool { return canShare(s.spec, spec) }); n >= 0 {
		return n, nil
	}
	copies, err := p.uploader.copiesOf(p.ctx, localRuns(sharedRuns(spec)))
	if err != nil {
		return 0, err
	}
	p.shared = append(p.shared, sharedFile{spec, runBytes(spec)})
	return len(p.shared) - 1, p.folder.writeShared(len(p.shared)-1, spec, p.Mirror, copies)
}

// submitGroup makes an array of a group's chosen batches. It returns false if the cluster did not take it.
func (p *phase) submitGroup(g *group) (taken bool, _ error) {
	batches := g.batches[:g.chosen]
	requests := slices.Concat(batches...)
	if len(requests) == 0 || p.ctx.Err() != nil {
		return true, nil
	}
	p.submits++
	order := Array{
		Name: p.name, Dir: stores.Join(p.folder.path, fmt.Sprint("array-", p.submits)), Node: g.home,
		Size: len(batches), Throttle: min(len(batches), cmp.Or(p.limits.Throttle, len(batches))), Env: scriptVariables(requests[0].Spec.Step),
	}
	for _, r := range requests {
		order.Memory = max(order.Memory, r.Spec.Share.Memory)
	}
	if g.home == "" && !p.anywhere {
		order.Avoid = p.nodes.avoided(requests)
	}
	common := batchFile{Shared: g.shared, UpdatePause: updatePause(min(p.limits.Slots, len(p.elements())+len(batches)))}
	if err := p.folder.writeBatches(order.Dir, common, batches); err != nil {
		return false, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(p.ctx, func() { time.AfterFunc(submitGrace, cancel) })()
	ids, err := p.cluster.Submit(ctx, order)
	if err != nil {
		return false, p.refused(err, order, requests)
	}
	a := &array{throttle: order.Throttle, home: g.home, submitted: time.Now()}
	for i, batch := range batches {
		a.elements = append(a.elements, &element{id: ids[i], batch: batchPath(order.Dir, i), requests: batch})
	}
	sent := map[*request]bool{}
	for _, r := range requests {
		r.submitted, sent[r] = true, true
	}
	p.waiting = slices.DeleteFunc(p.waiting, func(r *request) bool { return sent[r] })
	p.arrays, p.refusingSince, p.warned, p.nextSubmit = append(p.arrays, a), time.Time{}, false, time.Now().Add(submitPause)
	return true, nil
}

// refused decides what follows when an array could not be submitted.
func (p *phase) refused(err error, order Array, requests []*request) error {
	now, queued, size := time.Now(), len(p.elements()), order.Size
	p.nextSubmit = now.Add(retryPause)
	if _, overQuota := errors.AsType[QuotaError](err); !overQuota {
		p.untracked = true // The cluster may have taken the array, though its answer was lost.
		if _, unreachable := errors.AsType[UnreachableError](err); unreachable {
			return p.retryLater(err, true)
		}
		if order.Node == "" && order.Avoid == nil {
			return err
		}
		// The choice of nodes may be at fault, as when one is too small or the user has chosen others.
		p.anywhere, p.nextSubmit = p.anywhere || order.Avoid != nil, now
		for _, r := range requests {
			r.home = ""
		}
		return nil
	}
	_ = p.Store.RemoveFolder(order.Dir) // It goes with the phase's folder otherwise.
	if queued+size > 1 {
		p.quota, p.nextSubmit = max(1, queued+size/2), now.Add(submitPause)
		p.quotaUntil = now.Add(min(max(now.Sub(p.start)/2, leastQuotaTime), mostQuotaTime))
		return nil
	}
	p.quotaUntil = time.Time{} // Other jobs fill the quota, so its size is still unknown.
	p.showWait(Status{Reason: "you have as many jobs as " + p.system + " allows"})
	return p.retryLater(err, false)
}
