package main

import (
	"os"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/store/s3/s3test"
)

func TestSlurmTasksOfADeadJobLeaveNothingInAnOutputThatWasTakenOver(t *testing.T) {
	cluster := newSlurmFolder(t)
	f := s3Folder{jobFolder: cluster.jobFolder, bucket: s3test.NewBucket(t), proxy: s3test.NewProxy(t)}
	f.write("in", slurmLines(800))
	cluster.writeGate()
	job := f.launch("run", "in", "--split-size=2000", "--jobs=1", "-m", "sh gate.sh", "-o", "@/out", "--executor", "slurm")
	cluster.awaitGate()
	f.must(job.Process.Kill())
	f.expect(job, -1, "")

	// Removing the claim saves waiting for it to die.
	f.bucket.Remove("out/_mrstream/claim")
	f.elsewhere().ends(0, "", "run", f.path("in"), "-o", "@/out")
	f.write("go", "")
	f.await("the element's end", func() bool { return cluster.sh("squeue", "--noheader") == "" })
	f.expectKeys("out", "out/_SUCCESS", "out/part-00000")
	if started := strings.Fields(f.read("started")); len(started) != 2 {
		t.Errorf("tasks %v were started, want none after the one under way", started)
	}
}

func TestSlurmRefusesAFileNamedByItsDescriptor(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", "a\n")
	for _, path := range []string{"/dev/stdin", "/dev/fd/0"} {
		in, err := os.Open(f.path("in"))
		f.must(err)
		job := f.command(path, "--executor", "slurm")
		job.Stdin = in
		f.must(job.Start())
		f.expect(job, 1, path+" can be read only by the process that started the job")
		f.must(in.Close())
	}
}

func TestSlurmWorkOfAFailedJobIsNoInputOfTheNext(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", "a\nb\n")
	args := []string{"run", ".", "-r", "wc -l", "--executor", "slurm"}
	before := f.outcome(args...)
	f.expect(f.submit(".", "-m", "false", "--attempts=1"), 1, "for replay")
	if after := f.outcome(args...); after.Status != 0 || after.Stdout != before.Stdout {
		t.Errorf("got %+v, want %+v", after, before)
	}
}
