package kubernetes

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

// stallPatience is how long a phase may have no running pod before the user is told why.
const stallPatience = 10 * time.Second

// An element has what polls have shown of one index of a Job.
type element struct {
	job   string
	index int
	node  string
	// pullError is why its image has not come, since pullFailing.
	pullError   string
	pullFailing time.Time
}

// A view is the state of a phase's objects at one poll.
type view struct {
	jobs map[string]job
	// pods are by element, and lack those that have succeeded.
	pods map[string]pod
	// stalled is set if nothing has run for a while, and placed if a pod is starting on a node.
	stalled, placed bool
	// warnings has the last event of each object, if the phase has stalled.
	warnings map[string]event
}

// Poll lists the phase's Jobs, and those of their pods that have not succeeded. So its cost goes
// with the pods that run at once, and not with the tasks.
func (c *cluster) Poll(ctx context.Context, _ string, ids []string) (statuses []batch.Status, err error) {
	p := c.phase
	v, err := c.look(ctx, p)
	if err != nil {
		return nil, err
	}
	followed := make(map[string]*element, len(ids))
	for _, id := range ids {
		followed[id] = p.elements[id]
		status, err := c.explain(id, followed[id], v)
		if err != nil {
			return nil, batch.HopelessError{Err: err}
		}
		statuses = append(statuses, status)
	}
	p.elements = followed
	return statuses, c.maintain(ctx, p, v)
}

func (c *cluster) look(ctx context.Context, p *phase) (view, error) {
	v := view{jobs: map[string]job{}, pods: map[string]pod{}}
	selector := "--selector=" + phaseLabel + "=" + p.name
	// Jobs first: a pod that they count as failed is then either listed, or gone for good.
	jobs, err := list[job](ctx, c.kubectl, "jobs", selector)
	if err != nil {
		return v, err
	}
	pods, err := list[pod](ctx, c.kubectl, "pods", selector, "--field-selector=status.phase!=Succeeded")
	if err != nil {
		return v, err
	}
	succeeded, running := 0, false
	for _, j := range jobs {
		v.jobs[j.Metadata.Name], succeeded = j, succeeded+j.Status.Succeeded
	}
	for _, one := range pods {
		v.pods[one.element()] = one
		running = running || one.task().State.Running != nil
		v.placed = v.placed || one.Spec.NodeName != "" && one.Status.Phase == "Pending"
	}
	c.pulled, c.downloaded = c.pulled || running || succeeded > 0, c.downloaded || succeeded > 0
	if running || succeeded != p.succeeded {
		p.succeeded, p.progressed = succeeded, c.now()
	}
	v.stalled = c.now().Sub(p.progressed) >= stallPatience
	if v.stalled {
		v.warnings, err = c.warnings(ctx, p)
	}
	return v, err
}

// warnings returns the last one for each of a phase's Jobs and pods.
func (c *cluster) warnings(ctx context.Context, p *phase) (map[string]event, error) {
	events, err := list[event](ctx, c.kubectl, "events", "--field-selector=type=Warning,reason!=FailedScheduling")
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.LastTimestamp, b.LastTimestamp) })
	last := map[string]event{}
	for _, e := range events {
		if strings.HasPrefix(e.InvolvedObject.Name, p.name) {
			last[e.InvolvedObject.Name] = e
		}
	}
	return last, err
}

// maintain removes the Jobs that no longer matter, and keeps the others' owner and credentials from expiring.
func (c *cluster) maintain(ctx context.Context, p *phase, v view) error {
	needed := map[string]bool{p.name: true}
	for _, e := range p.elements {
		needed[e.job] = true
	}
	var spent []string
	for name := range v.jobs {
		if !needed[name] {
			spent = append(spent, name)
		}
	}
	if spent != nil {
		_ = c.kubectl.delete(ctx, append([]string{"job"}, spent...)...) // The next poll tries again.
	}
	if _, exists := v.jobs[p.name]; !exists {
		p.ownerUID = "" // Its Jobs go with it, and the Submit that follows makes another.
		return nil
	}
	if err := c.renew(ctx, p); err != nil {
		return err
	}
	if err := c.prepareSecret(ctx, p); err != nil {
		return err
	}
	return c.sendSecret(ctx, p)
}
