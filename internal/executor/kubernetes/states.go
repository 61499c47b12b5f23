package kubernetes

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

// The start script's own exit statuses.
const exitBadImage, exitNoDownload = 95, 96

// pullPatience is how long a registry may fail before an image that no pod has got counts as missing.
const pullPatience = 20 * time.Second

func status(state batch.State, format string, args ...any) (batch.Status, error) {
	return batch.Status{State: state, Reason: fmt.Sprintf(format, args...)}, nil
}

// explain says what has become of an element. An error means that no element can run.
func (c *cluster) explain(id string, e *element, v view) (batch.Status, error) {
	j, hasJob := v.jobs[e.job]
	p, hasPod := v.pods[id]
	e.node = cmp.Or(p.Spec.NodeName, e.node)
	switch {
	case j.Status.CompletedIndexes.has(e.index):
		return status(batch.Gone, "ended on %s, but its results never appeared", e.nodeName())
	case !hasJob:
		return status(batch.Lost, "was deleted")
	case hasPod:
		return c.explainPod(e, p, v)
	case j.Status.FailedIndexes.has(e.index) || j.failed():
		return status(batch.Lost, "lost its pod on %s: it was evicted or deleted, or the node is down", e.nodeName())
	case e.node != "":
		return batch.Status{State: batch.Running}, nil // The Job has yet to count its pod.
	case j.Spec.Suspend:
		return waiting("its Job is suspended, as by a queue", v.stalled), nil
	case !v.placed:
		return waiting(withoutPodName.ReplaceAllString(quotaWords(v.warnings[e.job].Message), "a pod"), v.stalled), nil
	}
	return batch.Status{}, nil
}

// withoutPodName matches what differs between a Job's tries to create a pod.
var withoutPodName = regexp.MustCompile(`^Error creating: pods "[^"]*"`)

func waiting(reason string, stalled bool) batch.Status {
	return batch.Status{State: batch.Pending, Reason: batch.OneLine(reason), NeedsAttention: stalled && reason != ""}
}

func (e *element) nodeName() string {
	if e.node != "" {
		return "node " + e.node
	}
	return "its node"
}

func (c *cluster) explainPod(e *element, p pod, v view) (batch.Status, error) {
	where, task := e.nodeName(), p.task().State
	disruption, disrupted := p.Status.Conditions.find("DisruptionTarget", "True")
	switch deleted := p.Metadata.DeletionTimestamp != ""; {
	case task.Terminated != nil && task.Terminated.ExitCode == 0:
		return status(batch.Gone, "ended on %s, but its results never appeared", where)
	case disrupted && (deleted || p.Status.Phase == "Failed"):
		return status(batch.Lost, "was evicted from %s (%s)", where, batch.OneLine(cmp.Or(disruption.Message, disruption.Reason)))
	case deleted:
		return status(batch.Lost, "had its pod on %s deleted", where)
	case p.Status.Reason == "DeadlineExceeded":
		return status(batch.TimedOut, "reached its time limit on %s; raise activeDeadlineSeconds in the pod template", where)
	case p.Status.Reason == "Evicted" && strings.Contains(p.Status.Message, "exceed"): // Its own limit, not the node's.
		return status(batch.Failed, "used too much disk on %s (%s); raise that limit in the pod template", where, batch.OneLine(p.Status.Message))
	case p.Status.Phase == "Failed" && p.Status.Reason != "":
		return status(batch.Lost, "was turned away by %s (%s: %s)", where, p.Status.Reason, batch.OneLine(p.Status.Message))
	case task.Terminated != nil:
		return c.explainExit(where, *task.Terminated)
	case task.Running != nil:
		return batch.Status{State: batch.Running}, nil
	case p.Status.Phase != "Failed":
		return c.explainWait(e, p, v)
	}
	for _, other := range p.Status.InitContainerStatuses {
		if end := other.State.Terminated; end != nil && end.ExitCode != 0 {
			return status(batch.Failed, "failed on %s in the container %s, %s", where, other.Name, end.words())
		}
	}
	return status(batch.Lost, "failed on %s before its task started", where)
}

func (t termination) words() string {
	if said := strings.TrimPrefix(batch.OneLine(t.Message), "mrstream: "); said != "" {
		return fmt.Sprintf("with exit status %d: %s", t.ExitCode, said)
	}
	return fmt.Sprintf("with exit status %d", t.ExitCode)
}

// explainExit is for a task's container that has failed. Scripts log elsewhere, so its message
// is mrstream's or the start script's.
func (c *cluster) explainExit(where string, end termination) (batch.Status, error) {
	const moreMemory = "ask for more with --task-memory"
	switch {
	case end.Reason == "OOMKilled":
		return status(batch.Failed, "ran out of memory on %s (OOMKilled); %s", where, moreMemory)
	case end.Reason == "ContainerStatusUnknown" || end.Reason == "Unknown":
		return status(batch.Lost, "lost its container when %s restarted", where)
	case end.ExitCode == 128+int(syscall.SIGTERM):
		return status(batch.Lost, "was stopped by SIGTERM on %s", where)
	case end.ExitCode == 128+int(syscall.SIGKILL):
		return status(batch.Failed, "was killed by SIGKILL on %s, which usually means that memory ran out; %s", where, moreMemory)
	case end.Reason == "StartError" && strings.Contains(end.Message, `"/bin/sh"`):
		return batch.Status{}, fmt.Errorf("the image %s has no /bin/sh, which starts the tasks; choose another with --image", c.Image)
	case end.ExitCode == exitBadImage:
		return batch.Status{}, fmt.Errorf("the image %s %s", c.Image, batch.OneLine(end.Message))
	case end.ExitCode == exitNoDownload && c.downloaded:
		return status(batch.Lost, "could not download mrstream on %s (%s)", where, batch.OneLine(end.Message))
	case end.ExitCode == exitNoDownload:
		return batch.Status{}, fmt.Errorf("a pod on %s cannot download mrstream from %s (%s); pods must reach that store by the same address as this machine",
			where, c.program.url, batch.OneLine(end.Message))
	default:
		return status(batch.Failed, "failed on %s %s", where, end.words())
	}
}

// noSuchImage matches what a registry says of a wrong name, as opposed to a fault of its own.
var noSuchImage = regexp.MustCompile(`: not found|manifest unknown|repository does not exist`)

// schedulersAsides matches what the scheduler adds of the remedies that it has tried.
var schedulersAsides = regexp.MustCompile(` (no new claims to deallocate|preemption: ).*`)

// tryDetails matches what differs between a node's tries to start a pod, so that a reason is printed once.
var tryDetails = regexp.MustCompile(`^\(combined from similar events\): | "[0-9a-f]{64}"`)

// explainWait is for a pod whose task has not started.
func (c *cluster) explainWait(e *element, p pod, v view) (batch.Status, error) {
	if scheduled, refused := p.Status.Conditions.find("PodScheduled", "False"); refused {
		why := "no node can take a pod yet: " + schedulersAsides.ReplaceAllString(cmp.Or(scheduled.Message, scheduled.Reason), "")
		if strings.Contains(why, "affinity/selector") {
			why += fmt.Sprintf(" Pods ask for %s nodes; for others, give --linux-binary", c.program.architecture)
		}
		return waiting(why, v.stalled && !v.placed), nil
	}
	for _, container := range p.containers() {
		switch wait := container.State.Waiting; wait.Reason {
		case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
			if e.pullError == "" {
				e.pullFailing = c.now()
			}
			if e.pullError == "" || wait.Reason != "ImagePullBackOff" { // That may not repeat the cause.
				e.pullError = cmp.Or(batch.OneLine(wait.Message), wait.Reason)
			}
			why := fmt.Sprintf("%s cannot get the image %s: %s", e.nodeName(), container.Image, e.pullError)
			certain := !strings.Contains(wait.Reason, "Pull") || noSuchImage.MatchString(e.pullError)
			if !c.pulled && (certain || c.now().Sub(e.pullFailing) >= pullPatience) {
				return batch.Status{}, fmt.Errorf("%s; check its name, and for a private one, imagePullSecrets in --pod-template", why)
			}
			return waiting(why, v.stalled && c.pulled), nil
		case "CreateContainerConfigError", "CreateContainerError":
			return waiting("a pod cannot start: "+wait.Message, v.stalled), nil
		}
	}
	if warning := v.warnings[p.Metadata.Name]; strings.HasPrefix(warning.Reason, "Failed") {
		return waiting("a pod cannot start: "+tryDetails.ReplaceAllString(warning.Message, ""), true), nil
	}
	if p.Spec.NodeName != "" {
		return batch.Status{State: batch.Running}, nil // It has its node, which may be fetching the image.
	}
	return batch.Status{}, nil
}
