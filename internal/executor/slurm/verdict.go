package slurm

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/mrstream/mrstream/internal/bug"
	"github.com/mrstream/mrstream/internal/text"
)

// maxLosses bounds how often a task is resubmitted, in case it is what brings nodes down.
const maxLosses = 5

// recordDelay is how long an ended element's records may take to show. One that ended
// well, or that Slurm has forgotten, gets longer than NFS caches a folder.
func (s status) recordDelay() time.Duration {
	if s.state == "COMPLETED" || s.state == "" {
		return 70 * time.Second
	}
	return 500 * time.Millisecond
}

// loss says what became of an element through no fault of its tasks, or returns "".
func (e *element) loss() string {
	s := e.status
	switch {
	case s.state == "NODE_FAIL" || s.state == "BOOT_FAIL":
		return fmt.Sprintf("lost %s (%s)", e.node(), s.state)
	case e.launchFailed:
		return "could not be started on " + e.node()
	case e.collateral:
		return "was cancelled with another that could not be started"
	case s.state == "PREEMPTED":
		return "was preempted on " + e.node()
	case s.state == "FAILED" && (s.exit.Signal() == syscall.SIGTERM || s.exit.ExitStatus() == 128+int(syscall.SIGTERM)):
		return "was stopped by SIGTERM on " + e.node() // As when a node shuts down.
	case s.state == "COMPLETED":
		return "ended on " + e.node() + ", but its results never appeared"
	case s.state == "":
		return "is no longer known to Slurm, and left no results"
	}
	return ""
}

// node names the element's node, which Slurm drops from a job that has lost it.
func (e *element) node() string {
	if e.lastNode != "" {
		return "node " + e.lastNode
	}
	return "its node"
}

// judge deals with an element that ended before its tasks did. Only the first of those
// can have been running, so the others just wait again.
func (p *phase) judge(e *element) {
	left := e.unsettled()
	running, finished := left[0], len(e.requests)-len(left)
	switch loss := e.loss(); {
	case loss != "" && running.losses < maxLosses:
		running.losses++
		p.config.Warn(fmt.Sprintf("Slurm job %s %s; resubmitting %s", e.id, loss, text.Count(len(left), "task")))
	case loss != "":
		running.settle(nil, fmt.Errorf("the task was started %d times and never finished; the last time, Slurm job %s %s", maxLosses+1, e.id, loss))
	case e.status.state == "TIMEOUT" && finished > 0:
		// The task did not have the whole time to itself.
		p.longest = min(p.longest, finished)
		p.config.Note(fmt.Sprintf("Slurm job %s reached its time limit after %s; resubmitting the rest in smaller batches", e.id, text.Count(finished, "task")))
	default:
		running.settle(nil, fmt.Errorf("the task's Slurm job %s %s", e.id, p.fault(e)))
	}
	for _, r := range left {
		r.resubmitted = true
	}
	p.enqueue(e.unsettled())
}

// fault words Slurm's reason for ending an element.
func (p *phase) fault(e *element) string {
	s := e.status
	where, code := "on "+e.node(), s.state
	if e.lastNode == "" {
		where = "before it started"
	}
	if s.reason != "" && s.reason != "None" {
		code += ", " + s.reason
	}
	const moreMemory = "ask for more with --sbatch=--mem=SIZE"
	switch {
	case s.state == "CANCELLED":
		return fmt.Sprintf("was cancelled %s (%s)", where, code)
	case s.state == "TIMEOUT":
		return fmt.Sprintf("reached its time limit %s (%s); raise --slurm-time, or make the tasks smaller", where, code)
	case s.state == "DEADLINE":
		return fmt.Sprintf("missed its deadline %s (%s)", where, code)
	case s.state == "OUT_OF_MEMORY":
		return fmt.Sprintf("ran out of memory %s (%s); %s", where, code, moreMemory)
	case s.exit.ExitStatus() == exitNoProgram:
		return fmt.Sprintf("failed: %s cannot run %s; put mrstream on a file system that the nodes share", e.node(), p.site.program.Path)
	case s.exit.ExitStatus() == exitNoFolder:
		return fmt.Sprintf("failed: %s cannot see %s; the work folder must be on a file system that the nodes share. It lies beside the output, or without one in the current folder", e.node(), p.config.Dir)
	case s.exit.Signal() == syscall.SIGKILL:
		return fmt.Sprintf("was killed by SIGKILL %s (%s), which usually means that memory ran out; %s", where, code, moreMemory)
	}
	log, _ := p.config.Store.ReadFile(e.log) // Slurm's reason has to do then.
	if crash := crashIn(log); crash != nil {
		return fmt.Sprintf("failed %s: %v", where, crash)
	}
	// Scripts log elsewhere, so this is what mrstream said.
	if said := strings.TrimPrefix(oneLine(string(log[:min(len(log), 1000)])), "mrstream: "); said != "" {
		return fmt.Sprintf("failed %s: %s", where, said)
	}
	if s.exit.Signaled() {
		return fmt.Sprintf("failed %s (%s) with signal %d", where, code, s.exit.Signal())
	}
	return fmt.Sprintf("failed %s (%s) with exit status %d", where, code, s.exit.ExitStatus())
}

var (
	crashLine = regexp.MustCompile(`(?m)^(?:panic|fatal error): (.*)`)
	crashCall = regexp.MustCompile(`(?m)^\t.*/([^/]+/[^/]+\.go:\d+)`)
	exhausted = regexp.MustCompile(`out of memory|cannot allocate|newosproc`)
)

// crashIn returns the bug that Go's runtime reported in a log, or nil.
func crashIn(log []byte) error {
	line := crashLine.FindSubmatch(log)
	if line == nil || exhausted.Match(line[1]) {
		return nil
	}
	crash := &bug.Error{Value: string(line[1])}
	for _, call := range crashCall.FindAllSubmatch(log, 8) {
		crash.Calls = append(crash.Calls, string(call[1]))
	}
	return crash
}
