package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// These tests have the cluster to themselves.

// writeGate writes gate.sh, which passes its input on and logs each task that it starts.
// The first execution of task 1 prints a line, says where it is, and waits for the file "go".
func (f slurmFolder) writeGate() {
	f.write("gate.sh", `echo "$mapreduce_task_partition" >>started
if [ "$mapreduce_task_partition" = 1 ] && mkdir first 2>/dev/null; then
	read -r line; echo "$line"
	echo "$SLURMD_NODENAME $SLURM_JOB_ID" >first/new; mv first/new first/place
	until [ -e go ]; do sleep 0.05; done
	cat; touch first/done
else
	cat
fi`)
}

func (f slurmFolder) awaitGate() (node, job string) {
	f.await("the gate", func() bool { return f.exists("first/place") })
	node, job, _ = strings.Cut(strings.TrimSpace(f.read("first/place")), " ")
	return node, job
}

func (f slurmFolder) timesStarted() map[string]int {
	times := map[string]int{}
	for _, task := range strings.Fields(f.read("started")) {
		times[task]++
	}
	return times
}

func (f slurmFolder) expectEmptyQueue() {
	f.Helper()
	if queue := f.sh("squeue", "--noheader", "--states=pending,running"); queue != "" {
		f.Errorf("still in the queue:\n%s", queue)
	}
}

// spyOn logs the arguments of each call of Slurm's commands to the file "calls".
func (f slurmFolder) spyOn(programs ...string) {
	f.must(os.Mkdir(f.path("bin"), 0o777))
	for _, program := range programs {
		script := fmt.Sprintf("#!/bin/sh\necho %s \"$@\" >>calls\nPATH=${PATH#*:} exec %[1]s \"$@\"\n", program)
		f.must(os.WriteFile(f.path("bin/"+program), []byte(script), 0o777))
	}
	f.Setenv("PATH", f.path("bin")+":"+os.Getenv("PATH"))
}

func TestSlurmLostNodeCostsOnlyItsTasks(t *testing.T) {
	for _, role := range []string{"-m", "-r"} {
		t.Run(role, func(t *testing.T) {
			f := newSlurmFolder(t)
			f.write("in", slurmLines(2400))
			f.writeGate()
			args := []string{"in", "--split-size=2000", role, "sh gate.sh", "--reducers=12"}
			job := f.submit(append(args, "-o", "out")...)
			node, _ := f.awaitGate()
			f.await("the other elements", func() bool { return strings.Count(f.sh("squeue", "--noheader", "--array"), "\n") == 1 })
			f.sh("test-cluster", "--kill", node)
			defer f.sh("test-cluster", "--start", node)
			f.expectMatch(job, 0, `lost .*\(NODE_FAIL\); resubmitting 1 task`)
			times := f.timesStarted()
			if times["1"] != 2 || len(strings.Fields(f.read("started"))) != 13 {
				t.Errorf("want task 1 started twice and 11 others once, got %v", times)
			}
			f.expectLocalOutput(args...)
		})
	}
}

func TestSlurmOverlappingExecutionsAreHarmless(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", slurmLines(600))
	f.writeGate()
	// The replacement lets the first execution go on, and both then write at once.
	f.write("both.sh", `if [ "$mapreduce_task_partition" = 1 ] && [ -e first ]; then touch go; fi
sh gate.sh; echo reporter:counter:g,tasks,1 >&2`)
	args := []string{"in", "--split-size=2000", "-m", "sh both.sh", "-r", "cat"}
	job := f.submit(append(args, "-o", "out")...)
	node, _ := f.awaitGate()
	f.await("the other elements", func() bool { return strings.Count(f.sh("squeue", "--noheader", "--array"), "\n") == 1 })
	f.sh("test-cluster", "--kill-daemon", node)
	defer f.sh("test-cluster", "--start", node)
	f.expectMatch(job, 0, `tasks\W+3\n`)
	if !f.exists("first/done") || f.timesStarted()["1"] != 2 {
		t.Errorf("the executions did not overlap: %v", f.timesStarted())
	}
	f.expectLocalOutput(args...)
}

func TestSlurmResumeTakesWhatFinishedWithoutASubmitter(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", slurmLines(800))
	f.writeGate()
	f.write("stuck.sh", `if [ "$mapreduce_task_partition" = 3 ] && mkdir stuck 2>/dev/null; then exec sleep 600; fi; sh gate.sh`)
	args := []string{"in", "--split-size=2000", "-m", "sh stuck.sh", "-r", "cat"}
	job := f.submit(append(args, "-o", "out")...)
	f.awaitGate()
	f.must(job.Process.Kill())
	f.expect(job, -1, "")
	f.write("go", "")
	f.await("all but the stuck task", func() bool {
		return f.exists("stuck") && strings.Count(f.sh("squeue", "--noheader", "--array"), "\n") == 1
	})
	f.expect(f.submit(append(args, "-o", "out", "--resume")...), 0, "reused 3 map tasks of 4")
	if times := f.timesStarted(); !maps.Equal(times, map[string]int{"0": 1, "1": 1, "2": 1, "3": 1}) {
		t.Errorf("tasks were started %v times", times)
	}
	f.expectEmptyQueue()
	f.expectLocalOutput(args...)
}

func TestSlurmCtrlCCancelsTheArrays(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", slurmLines(40))
	awaitGone := f.watchDescendants()
	job := f.submit("in", "--split-size=20", "--jobs=1", "-m", "sh family.sh wait", "--then", "-m", "cat", "-o", "out")
	f.await("the script", func() bool { return f.exists("ready") })
	f.must(job.Process.Signal(syscall.SIGINT))
	f.expect(job, 130, "stopped by SIGINT")
	f.expectEmptyQueue()
	awaitGone()
}

func TestSlurmCancelledElementBlamesItsRunningTask(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", slurmLines(800))
	f.writeGate()
	job := f.submit("in", "--split-size=2000", "--jobs=1", "-m", "sh gate.sh", "-o", "out")
	node, id := f.awaitGate()
	f.sh("scancel", id)
	f.expectMatch(job, 1, `was cancelled on node `+node+` \(CANCELLED\)\n.*map task 2 of 4`)
}

// The script plays one that Slurm's SIGTERM cut short before it reached mrstream.
func TestSlurmTaskThatEndsAsItIsStoppedDoesNotCount(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", "a\nb\n")
	f.write("cut.sh", `mkdir first 2>/dev/null || exec cat
head -n 1; kill -CONT $PPID; sleep 0.1
echo "$SLURMD_NODENAME $SLURM_JOB_ID" >first/new; mv first/new first/place`)
	job := f.submit("in", "-m", "sh cut.sh", "-o", "out")
	_, id := f.awaitGate()
	time.Sleep(300 * time.Millisecond)
	f.sh("scancel", "--batch", "--signal=TERM", id)
	f.expect(job, 0, "was stopped by SIGTERM on node n")
	f.expectLocalOutput("in")
}

func TestSlurmPendingJobSaysWhy(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", "a\n")
	log, err := os.Create(f.path("log"))
	f.must(err)
	defer log.Close()
	job := f.command("in", "--executor=slurm", "--slurm-partition=down", "--slurm-time=7", "--memory=512M")
	job.Stderr = log
	f.must(job.Start())
	f.await("the reason", func() bool { return strings.Contains(f.read("log"), "waiting for Slurm: PartitionDown") })
	if got := f.sh("squeue", "--noheader", "--format=%P %l %m"); got != "down 7:00 1.50G\n" {
		t.Errorf("partition, time and memory are %q", got)
	}
	f.sh("scancel", "--partition=down")
	f.expect(job, 1, "")
	if !strings.Contains(f.read("log"), "was cancelled before it started") {
		t.Error(f.read("log"))
	}
}

// setMaxArraySize restarts the controller with another limit, until the test ends.
func (f slurmFolder) setMaxArraySize(size int) {
	path := os.Getenv("SLURM_CONF")
	was, err := os.ReadFile(path)
	f.must(err)
	use := func(conf []byte) {
		f.must(os.WriteFile(path, conf, 0o644))
		f.sh("test-cluster", "--start", "controller")
	}
	use(regexp.MustCompile(`MaxArraySize=\d+`).ReplaceAll(was, fmt.Append(nil, "MaxArraySize=", size)))
	f.Cleanup(func() { use(was) })
}

func TestSlurmThrottleHoldsAcrossSmallArrays(t *testing.T) {
	f := newSlurmFolder(t)
	f.setMaxArraySize(2)
	f.spyOn("sbatch", "squeue")
	f.write("in", slurmLines(900))
	args := []string{"in", "--split-size=1000", "-m", `echo + >>busy; sleep 0.7; echo - >>busy; cat`}
	f.expect(f.submit(append(args, "--jobs=3", "-o", "out")...), 0, "")
	busy, most := 0, 0
	for _, change := range strings.Fields(f.read("busy")) {
		busy += map[string]int{"+": 1, "-": -1}[change]
		most = max(most, busy)
	}
	arrays := regexp.MustCompile(`--array=\S+`).FindAllString(f.read("calls"), -1)
	if most != 3 || !slices.Equal(arrays[:2], []string{"--array=0-1", "--array=0-0"}) {
		t.Errorf("%d tasks ran at once, in %v", most, arrays)
	}
	f.expectLocalOutput("in", "--split-size=1000")
}

func TestSlurmOutlastsAnAbsentController(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", slurmLines(400))
	f.writeGate()
	log, err := os.Create(f.path("log"))
	f.must(err)
	defer log.Close()
	args := []string{"in", "--split-size=2000", "-m", "sh gate.sh", "-r", "cat"}
	job := f.command(append(args, "--executor=slurm", "-o", "out")...)
	job.Stderr = log
	f.must(job.Start())
	f.awaitGate()
	f.sh("test-cluster", "--kill", "controller")
	f.write("go", "")
	f.await("the warning", func() bool { return strings.Contains(f.read("log"), "trying again") })
	f.sh("test-cluster", "--start", "controller")
	if err := job.Wait(); err != nil {
		t.Fatal(err, f.read("log"))
	}
	f.expectLocalOutput(args...)
	if left, _ := filepath.Glob(f.path(".*work")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	// The controller learns late of elements that ended in its absence, and other tests read the queue.
	f.await("an empty queue", func() bool { return f.sh("squeue", "--noheader") == "" })
}
