package kubernetes

import (
	"slices"
	"strconv"
	"strings"
)

// These are the parts of Kubernetes's objects that mrstream reads.

type metadata struct {
	Name, UID, DeletionTimestamp string
	Labels, Annotations          map[string]string
}

type condition struct{ Type, Status, Reason, Message string }

type conditions []condition

func (all conditions) find(kind, status string) (condition, bool) {
	i := slices.IndexFunc(all, func(c condition) bool { return c.Type == kind && c.Status == status })
	if i < 0 {
		return condition{}, false
	}
	return all[i], true
}

type job struct {
	Metadata metadata
	Spec     struct {
		BackoffLimitPerIndex *int
		Suspend              bool
	}
	Status struct {
		Succeeded                       int
		CompletedIndexes, FailedIndexes indexes
		Conditions                      conditions
	}
}

func (j job) failed() bool {
	_, failed := j.Status.Conditions.find("Failed", "True")
	return failed
}

// indexes are written as "1,3-5,7".
type indexes string

func (all indexes) has(index int) bool {
	for span := range strings.SplitSeq(string(all), ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, err := strconv.Atoi(from)
		last, _ := strconv.Atoi(to) // The server writes both alike.
		if err == nil && first <= index && index <= last {
			return true
		}
	}
	return false
}

type pod struct {
	Metadata metadata
	Spec     struct {
		NodeName   string
		Containers []struct {
			Name string
			Env  []struct{ Name string }
		}
	}
	Status struct {
		Phase, Reason, Message                   string
		Conditions                               conditions
		InitContainerStatuses, ContainerStatuses []containerStatus
	}
}

// element returns the id of the element that the pod runs. It is how the pod's own name starts.
func (p pod) element() string {
	return p.Metadata.Labels["batch.kubernetes.io/job-name"] + "-" + p.Metadata.Annotations["batch.kubernetes.io/job-completion-index"]
}

// task returns the status of the container that runs mrstream.
func (p pod) task() containerStatus {
	for _, c := range p.Status.ContainerStatuses {
		if c.Name == containerName {
			return c
		}
	}
	return containerStatus{}
}

func (p pod) containers() []containerStatus {
	return slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses)
}

type containerStatus struct {
	Name, Image string
	State       struct {
		Waiting    struct{ Reason, Message string }
		Running    *struct{}
		Terminated *termination
	}
}

type termination struct {
	ExitCode        int
	Reason, Message string
}

type event struct {
	InvolvedObject                 struct{ Name string }
	Reason, Message, LastTimestamp string
}
