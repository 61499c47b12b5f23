package main

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/store/stores"
)

// An hdfsFolder runs jobs that have a folder of their own in the HDFS of scripts/hdfs-cluster.
type hdfsFolder struct {
	jobFolder
	files stores.Set
	// root is that folder's path.
	root string
	env  []string
}

func newHDFSFolder(t *testing.T) hdfsFolder {
	if os.Getenv("MRSTREAM_HDFS_CLUSTER") == "" {
		t.Skip("it needs scripts/hdfs-cluster")
	}
	f := hdfsFolder{jobFolder: newJobFolder(t), root: "/" + strings.ToLower(rand.Text()[:8])}
	t.Cleanup(func() { _ = f.files.Remove(f.url("")) })
	return f
}

func (f hdfsFolder) url(name string) string { return "hdfs://" + f.root + "/" + name }

func (f hdfsFolder) with(env ...string) hdfsFolder {
	f.env = slices.Concat(f.env, env)
	return f
}

// launch takes a whole command line, in which @/ stands for the folder's URL.
func (f hdfsFolder) launch(args ...string) *startedJob {
	f.Helper()
	job := f.command()
	job.Args, job.Stdout, job.Env = job.Args[:1], &strings.Builder{}, append(job.Env, f.env...)
	for _, arg := range args {
		job.Args = append(job.Args, strings.ReplaceAll(arg, "@/", f.url("")))
	}
	f.must(job.Start())
	return job
}

// ends runs a job and returns its stdout.
func (f hdfsFolder) ends(status int, says string, args ...string) string {
	f.Helper()
	job := f.launch(args...)
	f.expect(job, status, says)
	return fmt.Sprint(job.Stdout)
}

// tool runs real-hdfs, hdfs-cluster or kinit, and returns its stdout.
func (f hdfsFolder) tool(name string, args ...string) string {
	f.Helper()
	var stderr strings.Builder
	command := exec.Command(name, args...) //nolint:noctx // It also runs in clean-ups.
	command.Dir, command.Stderr, command.Env = f.dir, &stderr, append(os.Environ(), f.env...)
	out, err := command.Output()
	if err != nil {
		f.Fatalf("%s %q: %v\n%s", name, args, err, &stderr)
	}
	return string(out)
}

// both writes a file here and in HDFS.
func (f hdfsFolder) both(name, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o777))
	f.write(name, content)
	f.must(f.files.WriteFile(f.url(name), []byte(content)))
}

func (f hdfsFolder) expectNames(folder, want string) {
	f.Helper()
	entries, err := f.files.List(f.url(folder))
	f.must(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	if got := strings.Join(names, " "); got != want {
		f.Fatalf("%s holds %q, want %q", f.url(folder), got, want)
	}
}

// stored returns the content of each file under a folder.
func (f hdfsFolder) stored(folder string) map[string]string {
	f.Helper()
	found := map[string]string{}
	for entry, err := range f.files.Scan(f.url(folder + "/")) {
		f.must(err)
		content, err := f.files.ReadFile(f.url(folder + "/" + entry.Name))
		f.must(err)
		found[entry.Name] = string(content)
	}
	return found
}

func (f hdfsFolder) expectAsLocal(got map[string]string) {
	f.Helper()
	want := f.tree("local")
	if _, isListed := want[".side-files"]; isListed { // HDFS has an empty file in the place of the list.
		delete(want, ".side-files")
		maps.DeleteFunc(got, func(name, content string) bool { return strings.HasPrefix(name, ".files-") && content == "" })
	}
	if len(want) == 0 || !maps.Equal(got, want) {
		f.Fatalf("the output, with %q, differs from the local one, with %q", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

// held is a command's part that makes a file named held-*, and waits until there is one named go.
func (f hdfsFolder) held() string {
	return fmt.Sprintf("touch %s/held-$$; until [ -e %[1]s/go ]; do sleep 0.05; done", f.dir)
}

func (f hdfsFolder) awaitHeld(tasks int) {
	f.Helper()
	f.await("the tasks", func() bool {
		held, _ := filepath.Glob(f.path("held-*"))
		return len(held) >= tasks
	})
}

func TestHDFSJobsMatchLocalOnes(t *testing.T) {
	for name, job := range s3Jobs {
		t.Run(name, func(t *testing.T) {
			f := newHDFSFolder(t)
			t.Parallel()
			f.both("in/plain.txt", s3Lines(25_000))
			f.both("in/é; a+%41 #?&=.gz", gzipped(s3Lines(5000)))
			f.both("in/deep/empty", "")
			f.both("in/_hidden", "bad\n")
			f.ends(0, "", slices.Concat([]string{"run", "in", "-o", "local"}, job)...)
			f.ends(0, "", slices.Concat([]string{"run", "@/in", "-o", "@/an out+%41/", "--tmp-dir", "webhdfs://nn1" + f.root + "/tmp dir"}, job)...)
			f.expectAsLocal(f.stored("an out+%41"))
			f.expectNames("", "an out+%41 in tmp dir")
			f.expectNames("tmp dir", "")
		})
	}
}

func TestHDFSSharesFilesWithHadoopsClient(t *testing.T) {
	f := newHDFSFolder(t)
	t.Parallel()
	f.write("theirs é+", s3Lines(100_000))
	f.must(f.files.MkdirAll(f.url("coded/in")))
	f.tool("real-hdfs", "ec", "-setPolicy", "-path", f.root+"/coded")
	f.tool("real-hdfs", "dfs", "-put", "theirs%20é+", f.root+"/coded/in")
	job := []string{"--key", "2", "--route-by", "2", "--split-size", "700K"}
	f.ends(0, "", slices.Concat([]string{"run", "theirs é+", "-o", "local"}, job)...)
	f.ends(0, "", slices.Concat([]string{"run", "@/*/i?/th*", "-o", "@/coded/out"}, job)...)
	f.ends(0, "", "run", "@/coded/in", "-m", "cat", "--output-file", "@/file é+%41")
	f.tool("real-hdfs", "dfs", "-get", f.root, "got")
	f.expectAsLocal(f.tree("got/coded/out"))
	if f.read("got/file é+%41") != f.read("theirs é+") {
		t.Error("Hadoop's client reads another file than was written")
	}
	if splits := f.ends(0, "", "splits", "@/coded/in"); !strings.Contains(splits, "none\n") {
		t.Errorf("no host has a range of an erasure-coded file, but the splits are\n%s", splits)
	}
}

func TestHDFSSplitsFollowBlocks(t *testing.T) {
	f := newHDFSFolder(t)
	t.Parallel()
	f.both("in", strings.Repeat("1234567\n", 7<<16))
	splits := strings.Split(strings.TrimSpace(f.ends(0, "", "splits", "@/in", "--split-size", "1M")), "\n")
	var blocks []string
	for line := range strings.Lines(f.tool("real-hdfs", "fsck", f.root+"/in", "-files", "-blocks", "-locations")) {
		if strings.Contains(line, "Live_repl") {
			blocks = append(blocks, strings.Join(slices.DeleteFunc([]string{"n1", "n2", "n3"}, func(host string) bool {
				return !strings.Contains(line, "127.0.0.1"+host[1:])
			}), ","))
		}
	}
	if len(splits) != 4 || len(blocks) != 4 {
		t.Fatalf("splits %q, and blocks on %q", splits, blocks)
	}
	for i, hosts := range blocks {
		if !strings.HasSuffix(splits[i], "\t"+hosts) {
			t.Errorf("split %q, of a block on %s", splits[i], hosts)
		}
	}
	if here, there := f.ends(0, "", "splits", "in"), f.ends(0, "", "splits", "@/in"); strings.Count(here, "\n") != strings.Count(there, "\n") {
		t.Errorf("run cuts a local file into\n%sand one in HDFS into\n%s", here, there)
	}
	for i, c := range []struct {
		setting string
		maps    int
	}{{"a=b", 4}, {"mapreduce.job.maps=7", 7}, {"mapreduce.input.fileinputformat.split.minsize=2097152", 2}, {"mrstream.split-size=4M", 1}} {
		out := fmt.Sprint("out", i)
		f.ends(0, "", "streaming", "-D", c.setting, "-input", "@/in", "-output", out, "-mapper", "wc -l", "-numReduceTasks", "0")
		if got := len(f.tree(out)) - 1; got != c.maps {
			t.Errorf("%s: %d map tasks, want %d", c.setting, got, c.maps)
		}
	}
}

func TestHDFSShippedFiles(t *testing.T) {
	f := newHDFSFolder(t)
	t.Parallel()
	put := func(name, content string) { f.must(f.files.WriteFile(f.url(name), []byte(content))) }
	f.write("inner", "packed\n")
	put("a.tar", f.tool("tar", "-c", "inner"))
	put("m.sh", "#!/bin/sh\ncat - table lib/deep/x archive/inner\n")
	put("a table", "table\n")
	put("lib/deep/x", "x\n")
	put("in", "in\n")
	f.ends(0, "", "streaming", "-D", "dfs.blocksize=2m", "-files", "@/m.sh,@/a%20table#table,@/lib", "-archives", "@/a.tar#archive",
		"-input", "@/in", "-output", "@/out", "-mapper", "m.sh")
	if got := f.ends(0, "", "cat", "@/out"); got != "in\t\npacked\t\ntable\t\nx\t\n" {
		t.Errorf("the output is %q", got)
	}
	if info, err := f.files.Stat(f.url("out/part-00000")); info.BlockSize != 2<<20 {
		t.Errorf("the output's blocks have %d bytes, error %v", info.BlockSize, err)
	}
	if got := f.ends(0, "", "check", "@/in", "-m", "cat"); !strings.Contains(got, "0 faults") {
		t.Errorf("check says %s", got)
	}
	f.ends(1, "it does not exist", "streaming", "-files", "@/none", "-input", "@/in", "-output", "@/other", "-mapper", "cat")
}

func TestHDFSOverwriteAndResume(t *testing.T) {
	f := newHDFSFolder(t)
	t.Parallel()
	f.both("in/a", "a\n")
	f.both("in/b", "b\n")
	f.ends(0, "", "run", "@/in", "-m", "cat", "-o", "@/out")
	f.tool("real-hdfs", "dfs", "-chmod", "750", f.root+"/out")
	f.ends(2, "already exists", "run", "@/in", "-m", "cat", "-o", "@/out")
	f.ends(2, "holds a;", "run", "in", "-m", "cat", "-o", "@/in", "--overwrite")
	f.ends(2, "which the job needs", "run", "webhdfs://nn1:9870"+f.root+"/in/../out", "-m", "cat", "-o", "@/out", "--overwrite")

	job := []string{"run", "@/in", "-o", "@/out", "--overwrite", "--jobs", "1", "-m", `read x; echo $x >>ran-$x; [ ! -e stop-$x ] && echo new $x`}
	f.write("stop-b", "")
	f.ends(1, "mapper failed", job...)
	f.must(os.Remove(f.path("stop-b")))
	if got := f.ends(0, "", "cat", "@/out"); got != "a\nb\n" {
		t.Errorf("after a failure, the earlier output is %q", got)
	}
	f.ends(0, "", append(job, "--resume")...)
	if got := f.ends(0, "", "cat", "@/out"); got != "new a\nnew b\n" || f.read("ran-a") != "a\n" {
		t.Errorf("the output is %q, and the first task ran as %q", got, f.read("ran-a"))
	}
	f.expectNames("", "in out")
	if info, err := f.files.Stat(f.url("out")); info.Mode.Perm() != 0o750 {
		t.Errorf("the output has mode %v, error %v", info.Mode, err)
	}
}

func TestHDFSRacingJobsLeaveOneOutput(t *testing.T) {
	for _, flag := range []string{"-o", "--output-file"} {
		t.Run(flag, func(t *testing.T) {
			f := newHDFSFolder(t)
			t.Parallel()
			f.both("in", strings.Repeat("x\n", 6000))
			var jobs []*startedJob
			for i := range 3 {
				machine := f
				machine.jobFolder = newJobFolder(t)
				jobs = append(jobs, machine.launch("run", "@/in", flag, "@/out", "--split-size", "2K", "--jobs", "1", "-m", fmt.Sprintf("%s; tr x %d", f.held(), i)))
			}
			f.awaitHeld(len(jobs))
			f.write("go", "")
			var want string
			for i, job := range jobs {
				if job.Wait() == nil {
					want += strings.Repeat(fmt.Sprintln(i), 6000)
				} else if !strings.Contains(job.stderr.String(), "already exists") {
					t.Errorf("job %d: %s", i, &job.stderr)
				}
			}
			if got := f.ends(0, "", "cat", "@/out"); got != want {
				t.Errorf("the output has %d bytes, and the jobs that succeeded wrote %d", len(got), len(want))
			}
		})
	}
}

func TestHDFSReplacedInputIsCaught(t *testing.T) {
	f := newHDFSFolder(t)
	t.Parallel()
	f.both("in", strings.Repeat("a\n", 5000))
	job := f.launch("run", "@/in", "-o", "@/out", "--split-size", "4K", "--jobs", "1", "-m", f.held()+"; cat")
	f.awaitHeld(1)
	f.both("in", strings.Repeat("b\n", 5000))
	f.write("go", "")
	f.expect(job, 1, "replaced while the job was running")
}

func TestHDFSOutputHoldsOnlyRecords(t *testing.T) {
	f := newHDFSFolder(t)
	t.Parallel()
	f.write("in", "a\nb\n")
	job := []string{"run", "in", "-o", "@/out", "--suffix", ".txt", "--overwrite"}
	f.ends(0, "", job...)
	f.ends(0, "", job...)
	f.tool("real-hdfs", "dfs", "-getmerge", f.root+"/out", "merged")
	if got := f.read("merged"); got != "a\nb\n" {
		t.Errorf("Hadoop's client merges the output into %q", got)
	}
	f.both("out/notes.txt", "mine\n")
	f.ends(2, "has gained or lost files", job...)
	f.ends(1, "/.mrstream-output-", "run", "in", "-m", "false", "-o", "@/failed")
	f.ends(2, "not a URL", "run", "in", "--report", "@/report.json")
}
