package slurm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// Slurm is asked after a quarter of the phase's age, within these bounds.
	leastPoll, mostPoll = 2 * time.Second, 30 * time.Second
	// Records are looked for after a twentieth of it, within these.
	leastCollect, mostCollect = 2 * tick, 2 * time.Second
	// The controller may fail to answer for awaySilence without a warning, and for awayPatience in all.
	awaySilence, awayPatience = 10 * time.Second, 30 * time.Minute
)

// An element is one of an array's processes, which runs its requests in turn.
type element struct {
	id, log  string
	requests []*request
	// status is the last that Slurm gave, and verdictAt is set once that is final.
	status    status
	verdictAt time.Time
	lastNode  string
	// started is set once its script is known to have run, and launchFailed if Slurm could not start it.
	started, launchFailed bool
	// collateral is set if it was cancelled along with one that failed to launch.
	collateral bool
}

func (e *element) unsettled() []*request {
	return slices.DeleteFunc(slices.Clone(e.requests), func(r *request) bool { return r.settled })
}

// finished reports whether the element has done its work. The record of a resubmitted
// task may be another element's, so then only Slurm can tell.
func (e *element) finished() bool {
	return !slices.ContainsFunc(e.requests, func(r *request) bool { return !r.settled || r.resubmitted && e.verdictAt.IsZero() })
}

func (p *phase) elements() (all []*element) {
	for _, a := range p.arrays {
		all = append(all, a.elements...)
	}
	return all
}

// follow settles what has finished or failed. Records are read after Slurm has been
// asked, so that an element that has ended has none to come.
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
		p.nextPoll = time.Now().Add(min(max(age/4, leastPoll), mostPoll))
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
			due := !e.verdictAt.IsZero() && now.After(e.verdictAt)
			if due {
				p.judge(e)
			}
			return due
		})
	}
	p.arrays = slices.DeleteFunc(p.arrays, func(a *array) bool { return len(a.elements) == 0 })
	return nil
}

func (p *phase) collect() error {
	requests := slices.DeleteFunc(p.unsettled(), func(r *request) bool { return !r.submitted })
	numbers := make([]int, len(requests))
	for i, r := range requests {
		numbers[i] = r.Number
	}
	records, err := p.folder.Collect(numbers)
	if err != nil {
		return fmt.Errorf("cannot look for finished tasks: %w", err)
	}
	for _, r := range requests {
		if record := records[r.Number]; record != nil {
			r.settle(record, nil)
			p.showWait("")
		}
	}
	return nil
}

// poll is the one squeue for all of the phase's arrays.
func (p *phase) poll() error {
	arrays, err := p.slurm.list(p.ctx, p.name)
	if p.ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return p.away(err)
	}
	p.awaySince, p.warnedAway = time.Time{}, false
	reason, running, drained := "", false, map[string]bool{}
	for _, e := range p.elements() {
		if !e.verdictAt.IsZero() {
			continue
		}
		s := p.statusOf(e, arrays)
		stuck := p.isStuck(e, s, drained)
		if stuck {
			p.strays = true
			_, _ = p.slurm(p.ctx, nil, "scancel", e.id) // The phase's end tries again.
		}
		e.status, e.lastNode = s, cmp.Or(s.node, e.lastNode)
		e.launchFailed = stuck || p.failedToLaunch(e)
		switch {
		case s.state == "" || s.ended() || stuck:
			e.verdictAt = time.Now().Add(s.recordDelay())
			if left := e.unsettled(); len(left) > 0 {
				p.folder.Refresh(left[0].Number)
			}
		case s.state != "PENDING":
			running = true
		case reason == "" && s.reason != "None" && s.reason != "JobArrayTaskLimit":
			reason = explainWait(s.reason)
		}
	}
	p.blameLaunchFailures()
	if running {
		reason = ""
	}
	p.showWait(reason)
	return nil
}

// statusOf returns no state for an element that Slurm has forgotten.
func (p *phase) statusOf(e *element, arrays listing) status {
	id, index, _ := strings.Cut(e.id, "_")
	s, listed := arrays[id][index]
	if listed || arrays[id] == nil {
		return s
	}
	if _, err := p.config.Store.Stat(e.log); err == nil || e.lastNode != "" {
		return status{}
	}
	if rest := arrays[id][noIndex]; rest.ended() {
		return rest
	}
	return status{state: "CANCELLED"}
}

// away warns once Slurm has failed for longer than a busy controller does, and gives up in the end.
func (p *phase) away(err error) error {
	if err := p.giveUp(err); err != nil {
		return err
	}
	if !p.warnedAway && time.Since(p.awaySince) >= awaySilence {
		p.warnedAway = true
		p.config.Warn(fmt.Sprintf("%v; trying again for up to %.0f minutes", err, awayPatience.Minutes()))
	}
	return nil
}

// giveUp returns an error once Slurm has failed for too long.
func (p *phase) giveUp(err error) error {
	if p.awaySince.IsZero() {
		p.awaySince = time.Now()
	}
	if time.Since(p.awaySince) > awayPatience {
		return fmt.Errorf("gave up on Slurm after %.0f minutes: %w", awayPatience.Minutes(), err)
	}
	return nil
}

// showWait keeps the reason on the progress line. One that will not pass by itself gets a note too.
func (p *phase) showWait(reason string) {
	if reason == p.waitReason {
		return
	}
	if p.waitReason = reason; reason == "" {
		p.config.Status("")
		return
	}
	message := "waiting for Slurm: " + reason
	p.config.Status(message)
	if !p.told[reason] && needsAttention.MatchString(reason) {
		p.told[reason] = true
		p.config.Note(message)
	}
}

var needsAttention = regexp.MustCompile(`^(Partition|JobHeld|Invalid|BadConstraints|DependencyNeverSatisfied|AccountNotAllowed|QOSNotAllowed)|Per(Job|Node|Limit)`)

var waitReasons = map[string]string{
	"Resources":                "no node has room yet",
	"Priority":                 "other jobs come first",
	"BeginTime":                "its start time has not come",
	"JobHeldUser":              "the job is held",
	"JobHeldAdmin":             "an administrator holds the job",
	"PartitionDown":            "the partition is down",
	"PartitionInactive":        "the partition is inactive",
	"PartitionTimeLimit":       "the time limit is over the partition's; lower --slurm-time",
	"PartitionConfig":          "the partition has no node for such a job",
	"DependencyNeverSatisfied": "a job that it depends on has failed",
}

func explainWait(reason string) string {
	if words := waitReasons[reason]; words != "" {
		return fmt.Sprintf("%s (%s)", reason, words)
	}
	return reason
}
