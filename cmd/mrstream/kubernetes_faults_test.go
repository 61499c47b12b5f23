package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestKubernetesNamesWhatFails(t *testing.T) {
	t.Parallel()
	const hog = `python3 -c 'x = b"x" * (1 << 30)'`
	for name, c := range map[string]struct {
		args               []string
		template, manifest string
		says               string
	}{
		"image":   {args: []string{"--image=localhost/none:1"}, says: `node n\d cannot get the image localhost/none:1: failed to pull`},
		"account": {args: []string{"--service-account=none"}, says: `serviceaccount "none" not found`},
		"rights":  {args: []string{"--namespace=default"}, says: `you may not create jobs, .*list events in the Kubernetes namespace default`},
		"field":   {template: "spec: {tolerate: []}", says: `unknown field "spec.tolerate".* pod template pod.yaml`},
		"download": {template: "spec: {containers: [{env: [{name: http_proxy, value: 'http://127.0.0.1:1'}]}]}",
			says: `a pod on node n\d cannot download mrstream from s3://.*Connection refused`},
		"script": {args: []string{"-m", "echo oops >&2; exit 3"}, says: `(?s)exit status 3.*stderr +oops`},
		"quota": {manifest: "{apiVersion: v1, kind: ResourceQuota, metadata: {name: small}, spec: {hard: {requests.memory: 100Mi}}}",
			says: `no room in its quota small, requested: requests.memory=256Mi.*lower --task-cpus`},
		"script's memory": {args: []string{"-m", hog}, says: `(?s)memory ran out.*--task-memory`},
		// With swap off, files in memory count toward the pod, and the largest process is mrstream.
		"pod's memory": {args: []string{"-m", "exec dd if=/dev/zero of=/tmp/big bs=4k count=100000", "--image=" + busyboxImage},
			template: "spec: {volumes: [{name: ram, emptyDir: {medium: Memory}}], containers: [{volumeMounts: [{name: ram, mountPath: /tmp}]}]}",
			says:     `ran out of memory on node n\d \(OOMKilled\); ask for more with --task-memory`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newKubeFolder(t)
			t.Parallel()
			if c.manifest != "" {
				f.apply(c.manifest)
				f.poll("the quota", func() bool { return f.kubectl("get", "quota", "-ojsonpath={..used}") != "" })
			}
			if c.template != "" {
				f.write("pod.yaml", c.template)
				c.args = append(c.args, "--pod-template=pod.yaml")
			}
			f.expectMatch(f.launch(onKubernetes(append(c.args, "in")...)...), 1, c.says)
			f.expectTidy()
		})
	}
}

func TestKubernetesWaitsForRoomUntilInterrupted(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	f.write("gpu.yaml", f.documented("nvidia.com/gpu"))
	job := f.watched("in", "-m", "cat", "--pod-template=gpu.yaml")
	f.awaitLine(`waiting for Kubernetes: no node can take a pod yet: .*Insufficient nvidia.com/gpu`)
	f.interrupt(job)
	f.expectTidy()
	f.expectKeys("tmp/")
}

func TestKubernetesWaitsForAQuota(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	f.apply(`{apiVersion: v1, kind: Pod, metadata: {name: other}, spec: {nodeSelector: {pool: none}, containers: [{name: c, image: none}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {pods: "1"}}}`)
	f.poll("the quota", func() bool { return f.kubectl("get", "quota", "-ojsonpath={..used.pods}") == "1" })
	f.write("in2", "b\n")
	job := f.watched("in", "in2", "-m", "cat")
	f.awaitLine(`waiting for Kubernetes: the namespace has no room in its quota few, requested: pods=1`)
	f.kubectl("delete", "pod", "other")
	f.expect(job, 0, "")
	if got := fmt.Sprint(job.Stdout); got != "a\nb\n" {
		t.Errorf("got %q", got)
	}
}

func TestKubernetesInterruptStopsRunningPods(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	gate := f.newGate()
	job := f.watched("in", "-m", heldMapper)
	f.poll("the mapper", func() bool { return gate.waiting() == 1 })
	f.interrupt(job)
	f.expectTidy()
	f.poll("the mapper to end", func() bool { return gate.waiting() == 0 })
	f.expectKeys("tmp/")
}

func TestKubernetesResumesAfterAKill(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	gate := f.newGate()
	f.write("in2", "b\n")
	args := []string{"in", "in2", "-m", heldMapper, "-o", "out"}
	job := f.watched(args...)
	f.poll("the mappers", func() bool { return gate.waiting() == 2 })
	f.must(job.Process.Kill())
	_ = job.Wait()
	gate.open()
	f.poll("the pods to finish", func() bool { return len(f.runningPods()) == 0 })
	f.ends(0, "reused 2 map tasks of 2", onKubernetes(append(args, "--resume")...)...)
	if got := f.read("out/part-00000") + f.read("out/part-00001"); got != "a\nb\n" {
		t.Errorf("got %q", got)
	}
	f.expectTidy()
}

// The tests below disturb the whole cluster, so they run alone.

// With one attempt allowed, a loss that counted as one would fail the job.
func TestKubernetesSurvivesLosses(t *testing.T) {
	f := newKubeFolder(t)
	gate := f.newGate()
	f.write("in", slurmLines(300))
	f.write("in2", slurmLines(200))
	job := f.watched("in", "in2", "-m", heldMapper, "-r", "@sum", "--attempts=1", "-o", "@/out")
	bothWait := func() { f.poll("the mappers", func() bool { return gate.waiting() == 2 && len(f.runningPods()) == 2 }) }
	resubmitted := func(times int) {
		f.poll("a resubmission", func() bool { return strings.Count(f.read("stderr"), "; resubmitting") >= times })
	}
	bothWait()

	pod := f.runningPods()[0].Metadata.Name
	f.admin(fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, pod),
		"kubectl", "create", "--filename=-", "--raw", "/api/v1/namespaces/"+f.namespace+"/pods/"+pod+"/eviction")
	resubmitted(1)
	bothWait()

	node := f.runningPods()[0].Spec.NodeName
	f.admin("", "k8s-cluster", "--kill", node)
	defer f.admin("", "k8s-cluster", "--start", node)
	resubmitted(2)
	bothWait()

	f.admin("", "k8s-cluster", "--kill", "apiserver")
	gate.open()
	f.awaitLine(`could not remove the Kubernetes Jobs|.*trying again`)
	f.admin("", "k8s-cluster", "--start", "apiserver")
	f.expect(job, 0, "")
	f.ends(0, "", "run", "in", "in2", "-r", "@sum", "-o", "local")
	f.expectSame("out", "local")
	f.expectTidy()
}

// The pod's node dies too, so that the pod never reports an end.
func TestKubernetesLeftoversExpire(t *testing.T) {
	f := newKubeFolder(t)
	gate := f.newGate()
	job := f.watched("in", "-m", heldMapper)
	f.poll("the mapper", func() bool { return gate.waiting() == 1 && len(f.runningPods()) == 1 })
	f.must(job.Process.Kill())
	_ = job.Wait()
	node := f.runningPods()[0].Spec.NodeName
	f.admin("", "k8s-cluster", "--kill", node)
	defer f.admin("", "k8s-cluster", "--start", node)
	owner := f.kubectl("get", "jobs", "-ojsonpath={.items[?(@.spec.activeDeadlineSeconds==3600)].metadata.name}")
	f.kubectl("patch", "job", owner, `--patch={"spec": {"activeDeadlineSeconds": 1}}`) // As if the hour had passed.
	f.poll("all to expire", func() bool { return f.leftovers() == "" })
}
