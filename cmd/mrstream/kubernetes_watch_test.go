package main

import (
	"strings"
	"testing"
)

func TestKubernetesShowsStderrWhileATaskRuns(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	gate := f.newGate()
	job := f.watched("in", "-m", "echo early >&2; "+heldMapper+"; echo late >&2", "-o", "@/out")
	f.poll("the first line", func() bool { return strings.Contains(f.read("stderr"), "early") })
	gate.open()
	f.expect(job, 0, "")
	if said := f.read("stderr"); strings.Count(said, "early") != 1 || strings.Count(said, "late") != 1 {
		t.Errorf("stderr:\n%s", said)
	}
}

// The first attempt at one task never ends.
func TestKubernetesSpeculates(t *testing.T) {
	f := newKubeFolder(t)
	t.Parallel()
	f.write("in", slurmLines(300))
	f.write("stall.sh", `case $mapreduce_task_attempt_id in *_000000_0) exec sleep 600 ;; esac; cat`)
	f.ends(0, "starting a second attempt", onKubernetes("in", "--split-lines=100", "-m", "sh stall.sh", "--speculate", "-o", "@/out")...)
	f.ends(0, "", "run", "in", "--split-lines=100", "-m", "cat", "-o", "local")
	f.expectSame("out", "local")
	f.expectKeys("tmp/")
	f.expectTidy()
}
