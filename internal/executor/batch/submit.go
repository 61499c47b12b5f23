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
	elements []*element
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
	case queued >= 2*p.limits.Slots:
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
	for room := p.room(); room > 0 && p.ctx.Err() == nil; room = p.room() {
		p.waiting = slices.DeleteFunc(p.waiting, (*request).needless)
		if len(p.waiting) == 0 {
			break
		}
		shared, err := p.share(p.waiting[0].Spec)
		if err != nil {
			return err
		}
		batches, rest := p.nextBatches(p.shared[shared], min(room, p.limits.ArraySize))
		p.submits++
		dir := stores.Join(p.folder.path, fmt.Sprint("array-", p.submits))
		if err := p.folder.writeBatches(dir, shared, batches); err != nil {
			return err
		}
		if err := p.submitArray(dir, batches); err != nil {
			return p.refused(err, dir, len(batches))
		}
		p.waiting, p.nextSubmit = rest, time.Now().Add(submitPause)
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

// nextBatches returns up to most batches of the waiting requests that use a shared file, and the rest.
func (p *phase) nextBatches(shared sharedFile, most int) (batches [][]*request, rest []*request) {
	var like []*request
	for _, r := range p.waiting {
		if canShare(shared.spec, r.Spec) {
			like = append(like, r)
		} else {
			rest = append(rest, r)
		}
	}
	slices.SortFunc(like, func(a, b *request) int {
		return cmp.Or(cmp.Compare(b.Spec.Weight, a.Spec.Weight), a.Spec.ID.Index-b.Spec.ID.Index, a.Spec.ID.Chunk-b.Spec.ID.Chunk)
	})
	weights := make([]int64, len(like))
	for i, r := range like {
		weights[i] = weightOf(r.Spec, shared.runBytes)
	}
	// Slots that are taken now will be free later, so the batches are sized for all of them.
	lengths := pack(weights, min(p.limits.Slots, p.mostQueued()), p.longest)
	for _, n := range lengths[:min(most, len(lengths))] {
		batches, like = append(batches, like[:n:n]), like[n:]
	}
	return batches, append(rest, like...)
}

func (p *phase) submitArray(dir string, batches [][]*request) error {
	var memory int64
	for _, r := range slices.Concat(batches...) {
		memory = max(memory, r.Spec.Share.Memory)
	}
	a := &array{throttle: min(len(batches), cmp.Or(p.limits.Throttle, len(batches)))}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(p.ctx, func() { time.AfterFunc(submitGrace, cancel) })()
	ids, err := p.cluster.Submit(ctx, Array{
		Name: p.name, Dir: dir, Size: len(batches), Throttle: a.throttle, Memory: memory, Env: scriptVariables(batches[0][0].Spec.Step),
	})
	if err != nil {
		return err
	}
	for i, batch := range batches {
		for _, r := range batch {
			r.submitted = true
		}
		a.elements = append(a.elements, &element{id: ids[i], requests: batch})
	}
	p.arrays, p.refusingSince, p.warned = append(p.arrays, a), time.Time{}, false
	return nil
}

// refused decides what follows when an array of some size could not be submitted.
func (p *phase) refused(err error, dir string, size int) error {
	now, queued := time.Now(), len(p.elements())
	p.nextSubmit = now.Add(retryPause)
	if _, overQuota := errors.AsType[QuotaError](err); !overQuota {
		p.untracked = true // The cluster may have taken the array, though its answer was lost.
		if _, unreachable := errors.AsType[UnreachableError](err); unreachable {
			return p.retryLater(err, true)
		}
		return err
	}
	_ = p.Store.RemoveFolder(dir) // It goes with the phase's folder otherwise.
	if queued+size > 1 {
		p.quota, p.nextSubmit = max(1, queued+size/2), now.Add(submitPause)
		p.quotaUntil = now.Add(min(max(now.Sub(p.start)/2, leastQuotaTime), mostQuotaTime))
		return nil
	}
	p.quotaUntil = time.Time{} // Other jobs fill the quota, so its size is still unknown.
	p.showWait(Status{Reason: "you have as many jobs as " + p.system + " allows"})
	return p.retryLater(err, false)
}
