package main

import (
	"os"
	"strings"
	"testing"
)

func TestSlurmShowsStderrWhileATaskRuns(t *testing.T) {
	t.Parallel()
	f := newSlurmFolder(t)
	f.write("in", "a\n")
	job := f.command("in", "-m", `echo early >&2; until [ -e go ]; do sleep 0.1; done; echo late >&2; cat`, "--executor", "slurm")
	stderr, err := os.Create(f.path("stderr"))
	f.must(err)
	defer stderr.Close()
	job.Stderr = stderr
	f.must(job.Start())
	f.await("the first line", func() bool { return strings.Contains(f.read("stderr"), "early") })
	f.write("go", "")
	f.expect(job, 0, "")
	if said := f.read("stderr"); strings.Count(said, "early") != 1 || strings.Count(said, "late") != 1 {
		t.Errorf("stderr:\n%s", said)
	}
}

// On n1 a task never ends, so the job can only succeed by leaving that node.
func TestSlurmSpeculatesOnAnotherNode(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", slurmLines(2400))
	f.write("stall.sh", `if [ "$SLURMD_NODENAME" = n1 ]; then echo "$mapreduce_task_id" >>stalled; exec sleep 600; fi; sleep 0.3; cat`)
	args := []string{"in", "--split-size=1000", "-m", "sh stall.sh", "-r", "sh stall.sh", "--reducers=6"}
	f.expect(f.submit(append(args, "--speculate", "-o", "out")...), 0, "starting a second attempt")
	if stalled := f.read("stalled"); !strings.Contains(stalled, "_m_") || strings.Contains(stalled, "_r_") {
		t.Errorf("n1 was to get maps, and then no reducer; it got:\n%s", stalled)
	}
	f.expectEmptyQueue()
	f.expectLocalOutput(args...)
}
