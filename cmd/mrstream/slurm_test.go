package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// A slurmFolder is a place to run jobs on the cluster of scripts/test-cluster.
type slurmFolder struct{ jobFolder }

func newSlurmFolder(t *testing.T) slurmFolder {
	if os.Getenv("MRSTREAM_TEST_CLUSTER") == "" || !strings.HasPrefix(os.Getenv("SLURM_CONF"), os.Getenv("MRSTREAM_TEST_CLUSTER")) {
		t.Skip("run under scripts/test-cluster")
	}
	return slurmFolder{newJobFolder(t)}
}

func (f slurmFolder) submit(args ...string) *startedJob {
	f.Helper()
	return f.start(append(args, "--executor", "slurm")...)
}

// sh runs one of the cluster's commands.
func (f slurmFolder) sh(program string, args ...string) string {
	f.Helper()
	command := exec.Command(program, args...)
	command.Dir = f.dir
	out, err := command.CombinedOutput()
	if err != nil {
		f.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func TestSlurmGivesWhatLocalGives(t *testing.T) {
	givesWhatLocalGives(t, func(t *testing.T) jobFolder { return newSlurmFolder(t).jobFolder }, "executor=slurm")
}

func TestSlurmFailureCanBeReplayedAndResumed(t *testing.T) {
	t.Parallel()
	f := newSlurmFolder(t)
	f.writeSamples()
	args := []string{"in", "--split-size=5K", "-r", "awk -f picky.awk", "--reducers=2", "-o", "out"}
	f.expect(f.submit(args...), 1, "mrstream replay .out.work")
	if replay := f.outcome("replay", ".out.work"); replay.Status != 1 || !strings.Contains(replay.Stdout, fmt.Sprintf("k%03d", 777*7919%211)) {
		t.Errorf("replay: %+v", replay)
	}
	f.write("picky.awk", "{ print }")
	f.expect(f.submit(append(args, "--resume")...), 0, "reused 4 map tasks of 4")
	f.expect(f.start("in", "--reducers=2", "-o", "local"), 0, "")
	if !maps.Equal(f.tree("out"), f.tree("local")) {
		t.Error("the output differs from a local job's")
	}
}

func TestSlurmReportCountsWhatLocalCounts(t *testing.T) {
	f := newSlurmFolder(t)
	t.Parallel()
	f.writeSamples()
	var reports [2]struct {
		Steps, Counters []map[string]any
		Attempts        []struct{ Phase, Status string }
	}
	for i, executor := range []string{"local", "slurm"} {
		f.expect(f.start("in", "--split-size=5K", "-m", "sh count.sh map", "-r", "cat", "--reducers=2", "--report=r.json", "--executor", executor), 0, "")
		f.must(json.Unmarshal([]byte(f.read("r.json")), &reports[i]))
	}
	if len(reports[0].Attempts) != 6 || len(reports[0].Counters) != 1 || !reflect.DeepEqual(reports[0], reports[1]) {
		t.Errorf("local: %v\nslurm: %v", reports[0], reports[1])
	}
}

func TestSlurmKeepsUserTextAsText(t *testing.T) {
	t.Parallel()
	f := newSlurmFolder(t)
	const hostile = "a b'\"$(touch hit)`touch hit`;%j%A\\n\n#SBATCH -H \xff"
	top := f.dir
	f.dir = f.path(hostile)
	f.must(os.Mkdir(f.dir, 0o777))
	f.write(hostile+".in", "x\n")
	f.write("look.sh", `cat; printf '%s\n' "$SECRET" "$1"; env | grep -c ^MRSTREAM_SCRIPT; grep -rl --exclude-dir=parts "s3""cret" .; :`)
	f.expect(f.submit(hostile+".in", "-m", "sh look.sh '\xfe$(touch hit)'", "--env", "SECRET=s3cret,"+hostile, "--sbatch=--comment="+hostile, "-o", hostile), 0, "")
	if got, want := f.read(hostile+"/part-00000"), "x\ns3cret,"+hostile+"\n\xfe$(touch hit)\n0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, dir := range []string{f.dir, top, "/"} {
		if _, err := os.Stat(filepath.Join(dir, "hit")); err == nil {
			t.Errorf("user text was run in %s", dir)
		}
	}
}

func TestSlurmRefusals(t *testing.T) {
	t.Parallel()
	local := filepath.Join(os.Getenv("MRSTREAM_TEST_CLUSTER"), "local")
	for name, c := range map[string]struct {
		args   []string
		status int
		says   string
	}{
		"partition": {[]string{"in", "--slurm-partition=none"}, 1, `rejected by Slurm: .*Invalid partition name`},
		"memory":    {[]string{"in", "--memory=100G"}, 1, `rejected by Slurm: .*Memory specification`},
		"option":    {[]string{"in", "--sbatch=--arr=1-2"}, 2, `--array cannot be given`},
		"input":     {[]string{local + "/in"}, 1, `node n\d cannot see the input .*/local/in`},
		"script":    {[]string{"in", "-m", local + "/script"}, 1, `node n\d cannot run the mapper: .*/local/script`},
		"tmp-dir":   {[]string{"in", "-r", "cat", "--tmp-dir", local}, 1, `node n\d cannot see the folder .*/local/`},
		"output":    {[]string{"in", "-o", local + "/out"}, 1, `node n\d cannot see .*/local/.out.work`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newSlurmFolder(t)
			f.write("in", "a\n")
			f.must(os.WriteFile(local+"/in", []byte("a\n"), 0o666))
			f.must(os.WriteFile(local+"/script", []byte("#!/bin/sh\ncat\n"), 0o777))
			f.expectMatch(f.submit(c.args...), c.status, c.says)
		})
	}
}

// submitWith starts a job with a copy of mrstream.
func (f slurmFolder) submitWith(program string, args ...string) *startedJob {
	job := f.command(append(args, "--executor", "slurm")...)
	f.sh("cp", job.Path, program)
	job.Path = program
	f.must(job.Start())
	return job
}

func TestSlurmRefusesAProgramThatNodesCannotSee(t *testing.T) {
	f := newSlurmFolder(t)
	t.Parallel()
	f.write("in", "a\n")
	job := f.submitWith(filepath.Join(os.Getenv("MRSTREAM_TEST_CLUSTER"), "local", "mrstream"), "in")
	f.expectMatch(job, 1, `node n\d cannot run .*/local/mrstream`)
}

func TestSlurmRefusesAnotherBuild(t *testing.T) {
	f := newSlurmFolder(t)
	t.Parallel()
	f.write("in", "a\n")
	job := f.submitWith(f.path("mrstream"), "in", "-m", "cp mrstream new; echo >>new; mv new mrstream; cat", "-r", "cat")
	f.expectMatch(job, 1, `failed on node n\d: the node has another build of mrstream`)
}
