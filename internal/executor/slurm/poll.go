package slurm

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

// An arrayJob is one sbatch.
type arrayJob struct {
	id, dir, program string
	// cancelledBySlurm is set once an element was cancelled on a node before its script ran.
	cancelledBySlurm bool
}

// An element has what polls have shown of one of an array's jobs.
type element struct {
	job   *arrayJob
	index string
	status
	lastNode string
	// started is set once its script is known to have run, and launchFailed if Slurm could not start it.
	started, launchFailed bool
}

func (e *element) log() string { return filepath.Join(e.job.dir, e.index+".log") }

// Poll is one squeue for all of a phase's arrays.
func (c *cluster) Poll(ctx context.Context, name string, ids []string) (statuses []batch.Status, err error) {
	jobs, err := c.slurm.list(ctx, name)
	if err != nil {
		return nil, err
	}
	followed, badProlog, undecided := map[string]*element{}, map[string]bool{}, map[*arrayJob]bool{}
	for _, id := range ids {
		e := c.elements[id]
		now := c.statusOf(e, jobs)
		e.launchFailed = c.isStuck(ctx, e, now, badProlog) && c.slurm.cancelOne(ctx, id)
		e.status, e.lastNode = now, cmp.Or(now.node, e.lastNode)
		e.launchFailed = e.launchFailed || c.endedUnstarted(e)
		e.job.cancelledBySlurm = e.job.cancelledBySlurm || e.launchFailed && e.state == "CANCELLED"
		undecided[e.job] = undecided[e.job] || e.state == "COMPLETING" && !c.hasStarted(e)
		followed[id] = e
	}
	c.elements = followed
	for _, id := range ids {
		if e := followed[id]; e.state == "CANCELLED" && undecided[e.job] {
			statuses = append(statuses, batch.Status{}) // A later poll shows whether Slurm or the user cancelled it.
		} else {
			statuses = append(statuses, c.explain(e))
		}
	}
	return statuses, nil
}

// statusOf returns no state for an element that Slurm has forgotten.
func (c *cluster) statusOf(e *element, jobs listing) status {
	elements := jobs[e.job.id]
	if s, listed := elements[e.index]; listed || elements == nil || e.lastNode != "" || c.hasStarted(e) {
		return s
	}
	if rest := elements[noIndex]; rest.ended() {
		return rest
	}
	return status{state: "CANCELLED"}
}

// Slurm has no one state for an element that it could not start, as when a node's Prolog fails.
// It cancels the element, or its whole array, or goes on showing it as running. What tells
// these from a user's scancel and from real work is that the batch script never opened its log.
func (c *cluster) hasStarted(e *element) bool {
	hasLog := func() bool {
		_, err := c.config.Store.Stat(e.log())
		return err == nil
	}
	e.started = e.started || hasLog()
	if !e.started {
		batch.Refresh(c.config.Store, e.job.dir)
		e.started = hasLog()
	}
	return e.started
}

// endedUnstarted reports whether an element ended on a node before its script ran.
func (c *cluster) endedUnstarted(e *element) bool {
	if e.lastNode == "" || e.exit.ExitStatus() == exitNoProgram || e.exit.ExitStatus() == exitNoFolder {
		return false
	}
	return slices.Contains([]string{"CANCELLED", "FAILED", "LAUNCH_FAILED"}, e.state) && !c.hasStarted(e)
}

// isStuck reports whether an element has not ended, and yet will never start. badProlog
// keeps the answers for nodes, so that each is asked about once in a poll.
func (c *cluster) isStuck(ctx context.Context, e *element, now status, badProlog map[string]bool) bool {
	if now.state == "PENDING" {
		return strings.Contains(strings.ReplaceAll(now.reason, "_", " "), "launch failed") // Requeued and held.
	}
	if now.state != "RUNNING" || e.state != "RUNNING" || c.hasStarted(e) {
		return false
	}
	if _, asked := badProlog[now.node]; !asked {
		badProlog[now.node] = strings.Contains(c.slurm.sinfo(ctx, "", "--all", "--nodes="+now.node, "--format=%E"), "Prolog")
	}
	return badProlog[now.node]
}
