package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestNoDiskGivesWhatLocalGives(t *testing.T) {
	givesWhatLocalGives(t, func(t *testing.T) jobFolder {
		f := newNoDiskFolder(t)
		t.Cleanup(func() {
			if kept, _ := filepath.Glob(f.path("*work*")); kept == nil {
				f.expectTidy()
			}
		})
		return f.jobFolder
	}, noDiskFlags...)
}

func TestNoDiskReadsStdinAndWritesToAStore(t *testing.T) {
	t.Parallel()
	f := newNoDiskFolder(t)
	job := f.onCluster("--split-size=3K", "-m", `cat; echo side >"$mapreduce_task_output_dir/s$mapreduce_task_partition"`, "-r", "cat", "-o", "s3://bucket/out")
	job.Stdin = strings.NewReader(strings.Repeat("b\na\n", 1000))
	f.must(job.Start())
	f.expect(job, 0, "2,000 out")
	objects := f.s3.Objects()
	if objects["out/part-00000"] != strings.Repeat("a\n", 1000)+strings.Repeat("b\n", 1000) || objects["out/s1"] != "side\n" || f.stored("_SUCCESS") == nil {
		t.Errorf("stored: %v", f.stored(""))
	}
	f.expectTidy()
}

func TestNoDiskKeepsModesAndLogs(t *testing.T) {
	t.Parallel()
	f := newNoDiskFolder(t)
	f.write("in", "a\n")
	mapper := `cd "$mapreduce_task_output_dir"; mkdir d; touch d/own; chmod 710 d/own; echo said >&2; cat`
	f.expect(f.submit("in", "-m", mapper, "-r", "false", "-o", "out", "--cache=c"), 1, "said")
	if logs, _ := filepath.Glob(f.path(".out.work/logs/*map*")); len(logs) != 1 || f.read(logs[0][len(f.dir):]) != "said\n" {
		t.Errorf("logs: %v", logs)
	}
	f.expect(f.submit("in", "-m", mapper, "-r", "cat", "-o", "out", "--resume"), 0, "reused 1 map task")
	f.expect(f.submit("in", "-m", mapper, "-r", "cat", "-o", "cached", "--cache=c"), 0, "reused 1 map task")
	for _, name := range []string{"out/d/own", "cached/d/own"} {
		if info, err := os.Stat(f.path(name)); err != nil || info.Mode() != 0o710 {
			t.Errorf("%s: %v, error %v", name, info, err)
		}
	}
}

func TestNoDiskUploadsAnInputOnceAndAgainOnlyIfItChanges(t *testing.T) {
	t.Parallel()
	f := newNoDiskFolder(t)
	f.write("a", slurmLines(2000))
	f.write("b", "b\n")
	run := func(mapper string, status, uploads int) {
		t.Helper()
		f.expect(f.submit("a", "b", "--split-size=3K", "-m", mapper, "-r", "grep -c k000 && test -e fine", "--ship=.", "-o", "out", "--resume"), status, "")
		if got := f.requests("PUT", "/copies/"); got != uploads {
			t.Errorf("%d uploads for %s, want %d", got, mapper, uploads)
		}
	}
	run("cat", 1, 2)
	run("cat -", 1, 0)
	f.write("b", "k000\n")
	f.write("fine", "")
	run("cat", 0, 1)
	if got := f.joined("out"); got != "11\n" {
		t.Errorf("the output is %q", got)
	}
	f.expectTidy()
}

func TestNoDiskCatchesAnInputThatChanges(t *testing.T) {
	t.Parallel()
	f := newNoDiskFolder(t)
	f.write("in", "a\n")
	f.expect(f.submit("in", "-m", `cat; echo b >"$JOB/in"`, "--env=JOB="+f.dir, "-o", "out"), 1, "cannot read in: it was changed while the job was reading it")
}

func TestNoDiskResumesAfterAKill(t *testing.T) {
	for _, resumed := range []string{"here", "there"} {
		t.Run(resumed, func(t *testing.T) {
			t.Parallel()
			f := newNoDiskFolder(t)
			f.write("in", slurmLines(2000))
			const mapper = `echo >>"$JOB/ran"; until ls "$JOB" | grep -qx 'g[o]'; do sleep 0.02; done; cat`
			args := []string{"in", "--split-size=5K", "-m", mapper, "-r", "cat", "--env=JOB=" + f.dir, "-o", "out", "--resume"}
			job := f.submit(args...)
			f.await("both pods", func() bool { return len(f.read("ran")) == 2 })
			f.must(job.Process.Kill())
			f.expect(job, -1, "")
			f.write("go", "")
			f.await("the pods to finish", func() bool { return len(f.stored("/done-0/")) == 4 })
			start := f.start
			if resumed == "there" {
				start = f.submit
			}
			f.expect(start(args...), 0, "reused 4 map tasks of 4")
			if ran, out := len(f.read("ran")), f.joined("out"); ran != 4 || len(out) != 20_000 {
				t.Errorf("%d mappers ran, and the output has %d bytes", ran, len(out))
			}
			f.expectTidy()
		})
	}
}

func TestNoDiskTakesOverLocalWork(t *testing.T) {
	for name, failing := range map[string][]string{"runs": {"-r"}, "parts": {"--then", "-m"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newNoDiskFolder(t)
			f.write("in", slurmLines(2000))
			args := append([]string{"in", "--split-size=5K", "-m", "rev"}, failing...)
			f.expect(f.start(append(args, "cat", "-o", "want")...), 0, "")
			f.expect(f.start(append(args, "false", "-o", "out")...), 1, "")
			f.expect(f.submit(append(args, "cat", "-o", "out", "--resume")...), 0, "reused 4 map tasks of 4")
			if !maps.Equal(f.tree("out"), f.tree("want")) {
				t.Error("the output differs")
			}
		})
	}
}

func TestNoDiskFailureCanBeReplayed(t *testing.T) {
	for name, args := range map[string][]string{
		"mapper":  {"in", "-m", "awk -f picky.awk"},
		"chunk":   {"in.gz", "--split-size=3K", "-m", "awk -f picky.awk"},
		"reducer": {"in", "-r", "awk -f picky.awk"},
		"step 2":  {"in", "-r", "cat", "--then", "-m", "awk -f picky.awk"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newNoDiskFolder(t)
			f.writeSamples()
			f.expect(f.submit(append(args, "-o", "out")...), 1, "mrstream replay .out.work")
			if replayed := f.outcome("replay", ".out.work"); replayed.Status != 1 || !strings.Contains(replayed.Stdout, "k092") {
				t.Errorf("replay: %+v", replayed)
			}
		})
	}
}

func TestNoDiskCacheKeepsImagesApart(t *testing.T) {
	t.Parallel()
	f := newNoDiskFolder(t)
	f.write("in", slurmLines(2000))
	for i, c := range []struct{ image, says string }{{"one", "has nothing"}, {"one", "reused 4 map tasks"}, {"two", "has nothing"}} {
		job := f.onCluster("in", "--split-size=5K", "-m", "rev", "--then", "-r", "cat", "--cache=c", "-o", fmt.Sprint("out", i))
		job.Args[3] = "--image=" + c.image
		f.must(job.Start())
		f.expect(job, 0, c.says)
		if got := f.joined(fmt.Sprint("out", i)); len(got) != 20_000 || got != f.joined("out0") {
			t.Errorf("job %d wrote %d other bytes", i, len(got))
		}
	}
	f.expectTidy()
}

func TestNoDiskShipsFiles(t *testing.T) {
	t.Parallel()
	f := newNoDiskFolder(t)
	setUp := exec.Command("sh", "-ec", `mkdir -p job/bin job/data/empty lib far; cd job
echo a >in; echo secret >unnamed
printf '#!/bin/sh\n. ./bin/lib.sh; up\n' >bin/x.sh; chmod +x bin/x.sh; echo 'up() { tr a A; }' >bin/lib.sh
echo '{ print $0 "+awk" }' >../lib/m.awk
echo 'import helper; print(helper.word)' >../far/real.py; echo 'word = "helped"' >../far/helper.py; ln -s "$PWD/../far/real.py" linked.py
echo table >data/t; ln -s ../../lib data/lib; ln -s . data/loop; ln -s nowhere data/broken
echo 'cat data/t data/lib/m.awk | wc -l; ls -d data/empty' >reads.sh
printf '#!/bin/sh\necho installed\n' >"$0/only-in-image"; chmod +x "$0/only-in-image"
tar cf pack.tar bin`, f.pods)
	setUp.Dir = f.dir
	f.must(setUp.Run())
	f.dir, f.env = f.path("job"), append(f.env, "MINE=set")
	for i, c := range []struct {
		args []string
		want string
	}{
		{[]string{"-m", "./bin/x.sh", "-r", "awk -f ../lib/m.awk"}, "A+awk\n"},
		{[]string{"-m", `"$PWD"/bin/x.sh; ls`}, "A\nbin\n"},
		{[]string{"-m", "python3 linked.py"}, "helped\n"},
		{[]string{"-m", "sh reads.sh", "--ship=data"}, "2\ndata/empty\n"},
		{[]string{"-m", "only-in-image"}, "installed\n"},
		{[]string{"-m", `echo "$MINE,$GIVEN"`, "--env=GIVEN=yes"}, ",yes\n"},
	} {
		job, output := f.submit(append(c.args, "in", "-o", fmt.Sprint("../out", i))...), fmt.Sprint("../out", i)
		f.expect(job, 0, "")
		if noted := strings.Contains(job.stderr.String(), "reads $"); f.joined(output) != c.want || noted != strings.Contains(c.args[1], "MINE") {
			t.Errorf("%q wrote %q, want %q; stderr:\n%s", c.args, f.joined(output), c.want, &job.stderr)
		}
	}
	args := []string{"streaming"}
	for _, flag := range noDiskFlags {
		args = append(args, "-Dmrstream."+flag)
	}
	got := f.outcome(append(args, "-archives", "pack.tar#p", "-input", "in", "-output", "out", "-mapper", "p/bin/x.sh", "-reducer", "ls")...)
	if got.Status != 1 || !strings.Contains(strings.Join(got.Messages, ""), "lib.sh") {
		t.Errorf("a script found a file that nothing named: %+v", got)
	}
	got = f.outcome(append(args, "-files", "bin", "-archives", "pack.tar#p", "-input", "in", "-output", "out", "-mapper", "p/bin/x.sh", "-reducer", "ls")...)
	if got.Files["part-00000"] != "bin\t\np\t\npack.tar\t\n" {
		t.Errorf("streaming: %+v", got)
	}
}

func TestNoDiskRefusals(t *testing.T) {
	t.Parallel()
	f := newNoDiskFolder(t)
	f.write("in", "a\n")
	f.write("m.sh", "cat")
	f.env = append(f.env, "HOME="+f.dir)
	for says, args := range map[string][]string{
		"runs " + f.path("m.sh") + " by its absolute path": {"-m", "sh " + f.path("m.sh")},
		"m.sh by its absolute path":                        {"-r", "sh ~/m.sh"},
		"by its absolute path":                             {"-m", `sh "$SCRIPT"`, "--env=SCRIPT=" + f.path("m.sh")},
		"by its absolute":                                  {"-m", "cd " + f.dir + " && sh m.sh"},
		"--ship takes files and folders":                   {"--ship=missing"},
		"link the file here":                               {"--ship=" + f.pods},
		"not a valid shell command":                        {"-m", "cat '"},
	} {
		f.expect(f.submit(append(args, "in")...), 2, says)
	}
	for _, tmpDir := range []string{"--quiet", "--tmp-dir=local"} {
		f.expect(f.start("in", "--executor=kubernetes", tmpDir), 2, "give --tmp-dir a folder there")
	}
	if requests := f.s3.TakeRequests(); requests != nil {
		t.Errorf("requests: %v", requests)
	}
	f.expect(f.submit("in", "-m", "grep -f "+f.path("in")), 0, f.path("in")+" is named by its absolute path, and so is not shipped")
	compiled, err := exec.LookPath("mrstream")
	f.must(err)
	f.expect(f.submit("in", "-m", compiled+" cat"), 0, compiled+" is named by its absolute path")
	f.expect(f.submit("in", "-r", "./missing.sh"), 1, "node n1 cannot run the reducer: ./missing.sh does not exist")
	f.expectTidy()
}

func TestShippedFilesCountForResume(t *testing.T) {
	t.Parallel()
	f := newJobFolder(t)
	f.write("in", "a\n")
	f.write("table", "1")
	args := []string{"in", "-m", "cat", "-r", "false", "--ship=table", "-o", "out", "--resume"}
	f.expect(f.start(args...), 1, "")
	f.expect(f.start(args...), 1, "reused 1 map task")
	f.write("table", "2")
	f.expect(f.start(args...), 1, "redoing 1 map task: table")
}

func TestNoDiskPointsToWhatWasNotShipped(t *testing.T) {
	t.Parallel()
	f := newNoDiskFolder(t)
	f.write("in", "a\n")
	f.write("stop.txt", "the\n")
	f.write("score.py", "open('stop' + '.txt')\n")
	f.expectMatch(f.submit("in", "-m", "python3 score.py", "-o", "out"), 1, `(?s)kept .out.work .*, with s3://bucket/.*with --ship PATH`)
	if replayed := f.outcome("replay", ".out.work"); replayed.Status != 0 || !strings.Contains(replayed.Stdout, "the node lacked a file (--ship)") {
		t.Errorf("replay: %+v", replayed)
	}
}
