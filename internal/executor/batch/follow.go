package batch

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/text"
)

const (
	// The cluster is polled after a quarter of the phase's age, within these bounds.
	leastPoll, mostPoll = 2 * time.Second, 30 * time.Second
	// Commit records are looked for after a twentieth of it, within these.
	leastCollect, mostCollect = 2 * tick, 2 * time.Second
	// An ended element's records get recordDelay to show. If it is [Gone], they probably exist,
	// and get longer than NFS caches a folder.
	recordDelay, goneRecordDelay = 500 * time.Millisecond, 70 * time.Second
	// The cluster may fail to answer for warnAfter without a warning, and for giveUpAfter in all.
	warnAfter, giveUpAfter = 10 * time.Second, 30 * time.Minute
	// maxLosses bounds how often a task is resubmitted, in case it is what brings nodes down.
	maxLosses = 5
)

// An element is one of an array's processes, which runs its requests in turn.
type element struct {
	id, batch string
	requests  []*request
	status    Status
	// recordsDue is when to stop waiting for the records of an element that has ended.
	recordsDue time.Time
}

func (e *element) ended() bool { return e.status.State >= Gone }

func (e *element) unfinished() []*request {
	return slices.DeleteFunc(slices.Clone(e.requests), func(r *request) bool { return r.finished })
}

// finished reports whether the element has done its work. The record of a resubmitted
// task may be another element's, so then only the cluster can tell.
func (e *element) finished() bool {
	return !slices.ContainsFunc(e.requests, func(r *request) bool { return !r.finished || r.resubmitted && !e.ended() })
}

func (p *phase) elements() (all []*element) {
	for _, a := range p.arrays {
		all = append(all, a.elements...)
	}
	return all
}

// follow finishes the requests that have succeeded or failed. Records are read after the
// poll, so that an element that has ended has none to come.
func (p *phase) follow() error {
	now := time.Now()
	if len(p.arrays) == 0 || now.Before(p.nextCollect) {
		return nil
	}
	age := now.Sub(p.start)
	if !now.Before(p.nextPoll) {
		if err := p.poll(); err != nil {
			return err
		}
		pause := min(max(age/4, leastPoll), mostPoll)
		if p.homes.freeing {
			pause = min(pause, freeingPoll)
		}
		p.nextPoll = time.Now().Add(pause)
	}
	if err := p.collect(); err != nil {
		return err
	}
	p.nextCollect = time.Now().Add(min(max(age/20, leastCollect), mostCollect))
	for _, a := range p.arrays {
		a.elements = slices.DeleteFunc(a.elements, func(e *element) bool {
			if e.finished() {
				return true
			}
			overdue := e.ended() && now.After(e.recordsDue)
			if overdue {
				p.endedEarly(e)
			}
			return overdue
		})
	}
	p.arrays = slices.DeleteFunc(p.arrays, func(a *array) bool { return len(a.elements) == 0 })
	return nil
}

// collect reads new commit records, and tells the nodes of the requests whose context has ended.
func (p *phase) collect() error {
	requests := slices.Clone(p.waiting)
	for _, e := range p.elements() {
		requests = append(requests, e.requests...)
	}
	requests = slices.DeleteFunc(requests, func(r *request) bool { return r.finished || !r.submitted })
	numbers := make([]int, len(requests))
	for i, r := range requests {
		numbers[i] = r.Number
	}
	records, updates, err := p.folder.collect(numbers)
	if err != nil {
		return fmt.Errorf("cannot look for finished tasks: %w", err)
	}
	for _, r := range requests {
		if record := records[r.Number]; record != nil {
			p.nodes.add(r, record)
			p.countLocality(r.Spec, record)
			p.homes.working[record.Node] = true
			r.finish(record, nil)
			p.showWait(Status{})
		} else if r.ctx.Err() != nil && !r.stopping && p.ctx.Err() == nil {
			r.stopping = p.Store.WriteFile(p.folder.stopPath(r.Number), nil) == nil
		} else if len(updates[r.Number]) > 0 && len(r.updates) == 0 {
			r.updates <- updates[r.Number]
		}
	}
	return nil
}

func (p *phase) poll() error {
	elements := slices.DeleteFunc(p.elements(), (*element).ended)
	ids := make([]string, len(elements))
	for i, e := range elements {
		ids[i] = e.id
	}
	statuses, err := p.cluster.Poll(p.ctx, p.name, ids)
	if p.ctx.Err() != nil {
		return nil
	}
	if _, hopeless := errors.AsType[HopelessError](err); hopeless {
		return err
	}
	if err != nil {
		return p.retryLater(err, true)
	}
	p.refusingSince, p.warned = time.Time{}, false
	var waiting Status
	for i, e := range elements {
		e.status, e.recordsDue = statuses[i], time.Now().Add(recordDelay)
		if e.status.State == Gone {
			e.recordsDue = time.Now().Add(goneRecordDelay)
		}
		if left := e.unfinished(); e.ended() && len(left) > 0 {
			Refresh(p.Store, p.folder.shardPath(shardOf(left[0].Number)))
		}
		// One that waits for its home needs nobody's attention, since it will go elsewhere.
		e.status.NeedsAttention = e.status.NeedsAttention && (len(e.requests) == 0 || e.requests[0].home == "")
		if e.status.State == Running || e.status.State == Pending && waiting == (Status{}) {
			waiting = e.status
		}
	}
	p.showWait(waiting)
	return p.leaveHomes()
}

// endedEarly deals with an element that ended before its tasks did. Only the first of those
// can have been running, so the others just wait again.
func (p *phase) endedEarly(e *element) {
	left := e.unfinished()
	running, finished := left[0], len(e.requests)-len(left)
	left = slices.DeleteFunc(left, (*request).needless)
	job, lost := p.system+" job "+e.id, e.status.State == Lost || e.status.State == Gone
	switch {
	case len(left) == 0:
	case lost && running.losses < maxLosses:
		running.losses++
		p.Warn(fmt.Sprintf("%s %s; resubmitting %s", job, e.status.Reason, text.Count(len(left), "task")))
	case lost:
		running.finish(nil, fmt.Errorf("the task was started %d times and never finished; the last time, %s %s", maxLosses+1, job, e.status.Reason))
	case e.status.State == TimedOut && finished > 0: // The task did not have the whole time to itself.
		p.longest = min(p.longest, finished)
		p.Note(fmt.Sprintf("%s reached its time limit after %s; resubmitting the rest in smaller batches", job, text.Count(finished, "task")))
	default:
		running.finish(nil, fmt.Errorf("the task's %s %s", job, e.status.Reason))
	}
	for _, r := range left {
		r.resubmitted, r.home = true, ""
	}
	p.enqueue(left)
}

// retryLater returns nil, until the cluster has refused or failed to answer for too long.
func (p *phase) retryLater(err error, warn bool) error {
	if p.refusingSince.IsZero() {
		p.refusingSince = time.Now()
	}
	switch lasted := time.Since(p.refusingSince); {
	case lasted > giveUpAfter:
		return fmt.Errorf("gave up on %s after %.0f minutes: %w", p.system, giveUpAfter.Minutes(), err)
	case lasted >= warnAfter && warn && !p.warned:
		p.warned = true
		p.Warn(fmt.Sprintf("%v; trying again for up to %.0f minutes", err, giveUpAfter.Minutes()))
	}
	return nil
}

// showWait keeps the reason for waiting on the progress line, or clears it if there is none.
func (p *phase) showWait(s Status) {
	message := ""
	if s.Reason != "" {
		message = "waiting for " + p.system + ": " + s.Reason
	}
	if s.Reason != p.waitReason {
		p.waitReason = s.Reason
		p.Status(message)
	}
	if s.NeedsAttention && !p.notedReasons[s.Reason] {
		p.notedReasons[s.Reason] = true
		p.Warn(message)
	}
}
