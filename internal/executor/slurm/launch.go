package slurm

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Slurm has no one state for an element that it could not start, as when a node's Prolog fails.
// It cancels the element, or its whole array, or goes on showing it as running. What tells
// these from a user's scancel and from real work is that the batch script never opened its log.

func (p *phase) hasStarted(e *element) bool {
	hasLog := func() bool {
		_, err := p.config.Store.Stat(e.log)
		return err == nil
	}
	e.started = e.started || len(e.unsettled()) < len(e.requests) || hasLog()
	if !e.started {
		// An NFS client remembers that a file is missing until it changes the folder itself.
		_ = p.config.Store.WriteFile(filepath.Join(filepath.Dir(e.log), "refresh"), nil)
		e.started = hasLog()
	}
	return e.started
}

// failedToLaunch reports whether an element ended on a node before its script ran.
func (p *phase) failedToLaunch(e *element) bool {
	s := e.status
	if e.lastNode == "" || s.exit.ExitStatus() == exitNoProgram || s.exit.ExitStatus() == exitNoFolder {
		return false
	}
	return slices.Contains([]string{"CANCELLED", "FAILED", "LAUNCH_FAILED"}, s.state) && !p.hasStarted(e)
}

// isStuck reports whether an element that Slurm now shows as s will never start. drained
// keeps the answers for nodes, so that each is asked about once in a poll.
func (p *phase) isStuck(e *element, s status, drained map[string]bool) bool {
	if s.state == "PENDING" {
		return strings.Contains(strings.ReplaceAll(s.reason, "_", " "), "launch failed") // Requeued and held.
	}
	if s.state != "RUNNING" || e.status.state != "RUNNING" || p.hasStarted(e) {
		return false
	}
	if _, asked := drained[s.node]; !asked {
		drained[s.node] = p.slurm.prologFailed(p.ctx, s.node)
	}
	return drained[s.node]
}

// blameLaunchFailures excuses the elements that Slurm cancelled because another of their array failed to launch.
func (p *phase) blameLaunchFailures() {
	for _, a := range p.arrays {
		undecided := false
		for _, e := range a.elements {
			a.cancelledBySlurm = a.cancelledBySlurm || e.launchFailed && e.status.state == "CANCELLED"
			undecided = undecided || e.status.state == "COMPLETING" && !p.hasStarted(e)
		}
		for _, e := range a.elements {
			e.collateral = a.cancelledBySlurm && e.status.state == "CANCELLED"
			if undecided && e.status.state == "CANCELLED" {
				e.verdictAt = time.Time{} // The next poll shows how that one ended.
			}
		}
	}
}
