package slurm

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"

	"github.com/mrstream/mrstream/internal/executor/batch"
	"github.com/mrstream/mrstream/internal/system/bug"
)

// explain says what an element's status means.
func (c *cluster) explain(e *element) batch.Status {
	switch loss := e.loss(); {
	case e.state == "COMPLETED":
		return batch.Status{State: batch.Gone, Reason: "ended on " + e.nodeName() + ", but its results never appeared"}
	case e.state == "":
		return batch.Status{State: batch.Gone, Reason: "is no longer known to Slurm, and left no results"}
	case loss != "":
		return batch.Status{State: batch.Lost, Reason: loss}
	case e.state == "TIMEOUT":
		return batch.Status{State: batch.TimedOut, Reason: c.fault(e)}
	case e.ended():
		return batch.Status{State: batch.Failed, Reason: c.fault(e)}
	case e.state != "PENDING":
		return batch.Status{State: batch.Running}
	case e.reason == "None" || e.reason == "JobArrayTaskLimit":
		return batch.Status{State: batch.Pending}
	}
	reason := e.reason
	if words := waitReasons[reason]; words != "" {
		reason += " (" + words + ")"
	}
	return batch.Status{State: batch.Pending, Reason: reason, NeedsAttention: needsAttention.MatchString(reason)}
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

// loss says what became of an element through no fault of its tasks, or returns "".
func (e *element) loss() string {
	switch {
	case e.state == "NODE_FAIL" || e.state == "BOOT_FAIL":
		return fmt.Sprintf("lost %s (%s)", e.nodeName(), e.state)
	case e.launchFailed:
		return "could not be started on " + e.nodeName()
	case e.state == "CANCELLED" && e.job.cancelledBySlurm:
		return "was cancelled with another that could not be started"
	case e.state == "PREEMPTED":
		return "was preempted on " + e.nodeName()
	case e.state == "FAILED" && (e.exit.Signal() == syscall.SIGTERM || e.exit.ExitStatus() == 128+int(syscall.SIGTERM)):
		return "was stopped by SIGTERM on " + e.nodeName() // As when a node shuts down.
	}
	return ""
}

// nodeName names the element's node, which Slurm drops from a job that has lost it.
func (e *element) nodeName() string {
	if e.lastNode != "" {
		return "node " + e.lastNode
	}
	return "its node"
}

// fault words Slurm's reason for ending an element.
func (c *cluster) fault(e *element) string {
	where, code := "on "+e.nodeName(), e.state
	if e.lastNode == "" {
		where = "before it started"
	}
	if e.reason != "" && e.reason != "None" {
		code += ", " + e.reason
	}
	const moreMemory = "ask for more with --sbatch=--mem=SIZE"
	switch {
	case e.state == "CANCELLED":
		return fmt.Sprintf("was cancelled %s (%s)", where, code)
	case e.state == "TIMEOUT":
		return fmt.Sprintf("reached its time limit %s (%s); raise --slurm-time, or make the tasks smaller", where, code)
	case e.state == "DEADLINE":
		return fmt.Sprintf("missed its deadline %s (%s)", where, code)
	case e.state == "OUT_OF_MEMORY":
		return fmt.Sprintf("ran out of memory %s (%s); %s", where, code, moreMemory)
	case e.exit.ExitStatus() == exitNoProgram:
		return fmt.Sprintf("failed: %s cannot run %s; put mrstream on a file system that the nodes share", e.nodeName(), e.job.program)
	case e.exit.ExitStatus() == exitNoFolder:
		return fmt.Sprintf("failed: %s cannot see %s; the work folder must be on a file system that the nodes share. It lies beside the output, or without one in the current folder", e.nodeName(), c.config.Dir)
	case e.exit.Signal() == syscall.SIGKILL:
		return fmt.Sprintf("was killed by SIGKILL %s (%s), which usually means that memory ran out; %s", where, code, moreMemory)
	}
	log, _ := c.config.Store.ReadFile(e.log()) // Slurm's reason has to do then.
	if crash := crashIn(log); crash != nil {
		return fmt.Sprintf("failed %s: %v", where, crash)
	}
	// Scripts log elsewhere, so this is what mrstream said.
	if said := strings.TrimPrefix(batch.OneLine(string(log[:min(len(log), 1000)])), "mrstream: "); said != "" {
		return fmt.Sprintf("failed %s: %s", where, said)
	}
	if e.exit.Signaled() {
		return fmt.Sprintf("failed %s (%s) with signal %d", where, code, e.exit.Signal())
	}
	return fmt.Sprintf("failed %s (%s) with exit status %d", where, code, e.exit.ExitStatus())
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
