package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// onEachNode runs a shell command on all three nodes.
func (f slurmFolder) onEachNode(command string) { f.sh("srun", "--nodes=3", "sh", "-c", command) }

func TestSlurmNodeWithAFileOfItsOwn(t *testing.T) {
	// The file is "echo a" here, and $F is its path.
	for name, c := range map[string]struct {
		onNodes string
		args    []string
		says    string
	}{
		"input":          {`echo echo b >$F`, []string{"$F"}, `the input $F is a different file on node n`},
		"longer input":   {`echo echo bb >$F`, []string{"$F"}, `the input $F is a different file on node n`},
		"shorter input":  {`echo e >$F`, []string{"$F"}, `the input $F is a different file on node n`},
		"same time":      {`echo echo b >$F; touch -r in $F`, []string{"$F"}, `the input $F is a different file on node n`},
		"script":         {`echo echo b >$F`, []string{"in", "-m", "sh $F"}, `$F, which the command names, is a different file on node n`},
		"failing script": {`echo exit 1 >$F`, []string{"in", "-r", "sh $F"}, `$F, which the command names, is a different file on node n`},
		"copied input":   {`echo echo a >$F`, []string{"$F", "--split-size=3"}, ""},
		"copied script":  {`echo echo a >$F`, []string{"in", "-m", "sh $F"}, ""},
		"log":            {`echo other >$F`, []string{"in", "-m", "tee -a $F"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newSlurmFolder(t)
			t.Parallel()
			path := filepath.Join(os.Getenv("MRSTREAM_TEST_CLUSTER"), "local", "own-"+strings.ReplaceAll(name, " ", "-"))
			expand := strings.NewReplacer("$F", path).Replace
			f.write("in", "x\n")
			f.must(os.WriteFile(path, []byte("echo a\n"), 0o666))
			f.sh("touch", "-r", "in", path)
			f.onEachNode(expand(c.onNodes))
			var args []string
			for _, arg := range c.args {
				args = append(args, expand(arg))
			}
			f.expect(f.submit(args...), min(len(c.says), 1), expand(c.says))
		})
	}
}

func TestSlurmSharedLogIsNoScript(t *testing.T) {
	f := newSlurmFolder(t)
	t.Parallel()
	f.write("in", slurmLines(12))
	f.write("log", "")
	job := f.submit("in", "--split-size=10", "-m", "grep -v 1 | tee -a log")
	if f.expect(job, 0, ""); strings.Contains(job.stderr.String(), "warning") {
		t.Error(job.stderr.String())
	}
}

func TestSlurmTasksHaveTheSubmittersEnvironment(t *testing.T) {
	f := newSlurmFolder(t)
	t.Parallel()
	f.write("in", "a\n")
	for i, mapper := range []string{"env", "bash -c greet"} {
		job := f.command("in", "-m", mapper, "--executor=slurm", "-o", fmt.Sprint(i))
		job.Env = append(job.Environ(), "PWD="+f.dir, "OLDPWD=/none", "my.var=a=b", "1st=x", "IFS=:", "BASH_FUNC_greet%%=() {  echo hello\n}")
		f.must(job.Start())
		f.expect(job, 0, "")
	}
	env := "\n" + f.read("0/part-00000")
	for _, want := range []string{"PWD=" + f.dir, "OLDPWD=/none", "my.var=a=b", "1st=x", "IFS=:"} {
		if !strings.Contains(env, "\n"+want+"\n") {
			t.Errorf("the task lacks %s", want)
		}
	}
	if got := f.read("1/part-00000"); got != "hello\n" || strings.Contains(env, "MRSTREAM_SHIELDED") {
		t.Errorf("the function printed %q, or the task saw how it travelled", got)
	}
}

func TestSlurmJobStartedInsideAnAllocation(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", "a\n")
	f.write("look.sh", `env | grep -E '^SLURM_(MEM_PER_CPU|STEP_NODELIST|NTASKS|CPUS_PER_TASK|MINE)='; srun echo ran </dev/null`)
	job := f.command("in", "-m", "sh look.sh", "--executor=slurm", "-o", "out")
	inside := exec.Command("srun", append([]string{"--mem-per-cpu=100", "--cpus-per-task=2", job.Path}, job.Args[1:]...)...)
	inside.Dir, inside.Env = f.dir, append(job.Environ(), "SLURM_MINE=1")
	if out, err := inside.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if got := f.read("out/part-00000"); got != "SLURM_MINE=1\nran\n" {
		t.Errorf("got %q", got)
	}
}

func TestSlurmRefusesAnotherCluster(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", "a\n")
	t.Setenv("SBATCH_CLUSTERS", "other")
	f.expect(f.submit("in"), 2, `SBATCH_CLUSTERS is "other"`)
	t.Setenv("SBATCH_CLUSTERS", "test")
	f.expect(f.submit("in"), 0, "")
}

// reconfigure edits slurm.conf until the test ends.
func (f slurmFolder) reconfigure(old, replacement string) {
	path := os.Getenv("SLURM_CONF")
	was, err := os.ReadFile(path)
	f.must(err)
	use := func(conf string) {
		f.must(os.WriteFile(path, []byte(conf), 0o644))
		f.sh("scontrol", "reconfigure")
	}
	use(strings.Replace(string(was), old, replacement, 1))
	f.Cleanup(func() { use(string(was)) })
}

func TestSlurmRunsOnNodesWithLittleMemory(t *testing.T) {
	for memory, setting := range map[string]string{"2000": "RealMemory=2000", "2500": "RealMemory=2500 MemSpecLimit=1000", "1": ""} {
		t.Run(memory, func(t *testing.T) {
			f := newSlurmFolder(t)
			f.reconfigure("RealMemory=8000", setting)
			f.await("the new size", func() bool { return f.sh("sinfo", "--noheader", "--format=%m") == memory+"\n" })
			f.write("in", "a\n")
			f.expect(f.submit("in"), 0, "")
		})
	}
}

// Slurm deals with an array's last element, which has the array's own id, in another way than with the rest.
func TestSlurmFailedPrologCostsNoAttempt(t *testing.T) {
	for _, element := range []string{"0", "1"} {
		t.Run(element, func(t *testing.T) {
			f := newSlurmFolder(t)
			f.write("in", "a\nb\n")
			f.must(os.WriteFile(f.path("prolog"), fmt.Appendf(nil, "#!/bin/sh\nid=$(%s -h -j $SLURM_JOB_ID -o '%%A %%K' | %s \"^$SLURM_JOB_ID \")\n"+
				"[ \"${id#* }\" = %s ] && /bin/mkdir %s/failed && exit 1\nexit 0\n", f.which("squeue"), f.which("grep"), element, f.dir), 0o777))
			f.reconfigure("KillWait", "Prolog="+f.path("prolog")+"\nKillWait")
			defer func() {
				for node := range strings.FieldsSeq(f.sh("sinfo", "--noheader", "--partition=main", "--states=drain", "--format=%N")) {
					f.sh("scontrol", "update", "nodename="+node, "state=resume")
				}
			}()
			args := []string{"in", "--split-size=2", "-m", "sleep 1; cat"}
			f.expect(f.submit(append(args, "-o", "out")...), 0, "could not be started on node n")
			f.expectEmptyQueue()
			f.expectLocalOutput(args...)
		})
	}
}

func (f slurmFolder) which(program string) string {
	path, err := exec.LookPath(program)
	f.must(err)
	return path
}

func TestSlurmInputReplacedInMidJob(t *testing.T) {
	f := newSlurmFolder(t)
	t.Parallel()
	f.write("in", "a\nb\n")
	f.write("new", "c\nd\n")
	f.expect(f.submit("in", "--split-size=2", "--jobs=1", "-m", "cat; chmod 600 in"), 0, "")
	f.expect(f.submit("in", "--split-size=2", "--jobs=1", "-m", "cat; mv new in; :"), 1, "cannot read in: it was replaced")
}

func TestSlurmJobResumedLocallyIsStoppedAndRecovered(t *testing.T) {
	f := newSlurmFolder(t)
	f.write("in", slurmLines(400))
	f.writeGate()
	args := []string{"in", "--split-size=2000", "-m", "sh gate.sh", "-o", "out"}
	job := f.submit(append(args, "--jobs=1")...)
	f.awaitGate()
	f.must(job.Process.Kill())
	f.expect(job, -1, "")
	f.expect(f.start(append(args, "--resume")...), 0, "reused 1 map task of 2")
	f.expectEmptyQueue()
}
