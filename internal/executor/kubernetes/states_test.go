package kubernetes

import (
	"errors"
	"regexp"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

func inState(phase, state string) string {
	return "status: {phase: " + phase + ", containerStatuses: [{name: task, image: 'some:1', state: {" + state + "}}]}"
}

func ended(how string) string { return inState("Failed", "terminated: {"+how+"}") }

func waits(why string) string { return inState("Pending", "waiting: {"+why+"}") }

const unschedulable = `{spec: {nodeName: null}, status: {phase: Pending, conditions: [{type: PodScheduled, status: "False",
  message: "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector. preemption: 0/2 nodes"}]}}`

func TestStates(t *testing.T) {
	const hopeless = batch.State(-1)
	for name, c := range map[string]struct {
		job, pod, event string
		after           time.Duration
		want            batch.State
		says            string
		attention       bool
	}{
		"no pod yet":   {want: batch.Pending, says: "^$"},
		"slow pull":    {pod: waits("reason: ContainerCreating"), after: time.Hour, want: batch.Running, says: "^$"},
		"running":      {pod: inState("Running", "running: {}"), after: time.Hour, want: batch.Running, says: "^$"},
		"completed":    {job: `status: {completedIndexes: "0-3"}`, want: batch.Gone},
		"beside a car": {pod: inState("Running", "terminated: {exitCode: 0}"), want: batch.Gone},
		"vanished":     {job: `status: {failedIndexes: "0"}`, want: batch.Lost, says: "evicted or deleted"},
		"evicted": {pod: `status: {phase: Failed, reason: Evicted, conditions: [{type: DisruptionTarget, status: "True", message: low on memory}]}`,
			want: batch.Lost, says: `evicted from node n1 \(low on memory`},
		"deleted":      {pod: "metadata: {deletionTimestamp: now}\n" + ended("exitCode: 137"), want: batch.Lost, says: "deleted"},
		"turned away":  {pod: "status: {phase: Failed, reason: OutOfcpu}", want: batch.Lost, says: "OutOfcpu"},
		"rebooted":     {pod: ended("exitCode: 255, reason: Unknown"), want: batch.Lost, says: "node n1 restarted"},
		"terminated":   {pod: ended("exitCode: 143"), want: batch.Lost, says: "SIGTERM"},
		"memory":       {pod: ended("exitCode: 137, reason: OOMKilled"), want: batch.Failed, says: "out of memory on node n1.*--task-memory"},
		"its own disk": {pod: "status: {phase: Failed, reason: Evicted, message: usage exceeds the total limit}", want: batch.Failed, says: "too much disk"},
		"time limit":   {pod: "status: {phase: Failed, reason: DeadlineExceeded}", want: batch.TimedOut, says: "activeDeadlineSeconds"},
		"its words":    {pod: ended(`exitCode: 1, message: "mrstream: no such bucket\n"`), want: batch.Failed, says: "status 1: no such bucket$"},
		"init fails": {pod: "status: {phase: Failed, initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 2}}}]}",
			want: batch.Failed, says: "container setup, with exit status 2"},
		"no tools":          {pod: ended("exitCode: 95, message: has no curl"), want: hopeless, says: "the image some:1 has no curl"},
		"no download":       {pod: ended("exitCode: 96, message: refused"), want: hopeless, says: `cannot download .*\(refused\)`},
		"one bad download":  {job: "status: {succeeded: 1}", pod: ended("exitCode: 96"), want: batch.Lost, says: "could not download"},
		"no such image":     {pod: waits("reason: ErrImagePull, message: 'some:1: not found'"), want: hopeless, says: "cannot get the image some:1"},
		"registry stumbles": {pod: waits("reason: ErrImagePull, message: '503'"), after: 15 * time.Second, want: batch.Pending, says: "503"},
		"registry down":     {pod: waits("reason: ErrImagePull, message: '503'"), after: 30 * time.Second, want: hopeless, says: "503"},
		"others pulled it": {job: "status: {succeeded: 1}", pod: waits("reason: ErrImagePull, message: '503'"), after: time.Hour,
			want: batch.Pending, says: "503", attention: true},
		"no room yet": {pod: unschedulable, want: batch.Pending, says: `selector\. Pods ask for amd64 nodes`},
		"no room":     {pod: unschedulable, after: time.Hour, want: batch.Pending, says: "no node can take", attention: true},
		"quota": {event: `{involvedObject: {name: ` + phaseName + `-1}, message: 'Error creating: pods "x" is forbidden: exceeded quota: q, requested: pods=1'}`,
			after: time.Minute, want: batch.Pending, says: "^the namespace has no room in its quota q, ", attention: true},
		"refused": {event: `{involvedObject: {name: ` + phaseName + `-1}, message: 'Error creating: pods "x" is forbidden: by policy'}`,
			after: time.Minute, want: batch.Pending, says: "^a pod is forbidden: by policy", attention: true},
		"no volume": {pod: waits("reason: ContainerCreating"), event: `{involvedObject: {name: ` + phaseName + `-1-0-abcde}, reason: FailedMount, message: no claim}`,
			after: time.Minute, want: batch.Pending, says: "cannot start: no claim", attention: true},
		"suspended": {job: "spec: {suspend: true}", want: batch.Pending, says: "suspended"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t, Options{})
			ids := f.submit(1)
			if c.job != "" {
				f.change("Job/"+phaseName+"-1", c.job)
			}
			if c.pod != "" {
				f.setPod(c.pod)
			}
			if c.event != "" {
				f.events = []any{parse(t, c.event)}
			}
			_, _ = f.Poll(t.Context(), phaseName, ids)
			f.clock = f.clock.Add(c.after)
			statuses, err := f.Poll(t.Context(), phaseName, ids)
			if _, ok := errors.AsType[batch.HopelessError](err); ok {
				statuses, err = []batch.Status{{State: hopeless, Reason: err.Error()}}, nil
			}
			must(t, err)
			if got := statuses[0]; got.State != c.want || got.NeedsAttention != c.attention || !regexp.MustCompile(c.says).MatchString(got.Reason) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestWaitingBehindItsOwnPodsNeedsNoAttention(t *testing.T) {
	f := newFake(t, Options{})
	ids := f.submit(2)
	f.setPod(unschedulable)
	for succeeded := range 3 {
		f.clock = f.clock.Add(time.Minute)
		f.objects["Job/"+phaseName+"-1"]["status"] = object{"succeeded": succeeded + 1}
		if got := f.poll(ids)[0]; got.NeedsAttention {
			t.Errorf("got %+v", got)
		}
	}
}

func TestIndexes(t *testing.T) {
	for index, want := range []bool{false, true, false, true, true, true, false, false, false, false, true} {
		if indexes("1,3-5,10").has(index) != want || indexes("").has(index) {
			t.Errorf("wrong for %d", index)
		}
	}
}
