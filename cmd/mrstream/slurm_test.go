package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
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

// slurmLines returns n lines of ten bytes.
func slurmLines(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "k%03d\t%04d\n", i*7919%211, i)
	}
	return lines.String()
}

func (f slurmFolder) writeSamples() {
	lines := slurmLines(2000)
	zipped := gzipped(lines)
	f.write("in", lines)
	f.write("in.gz", zipped)
	f.write("cut.gz", zipped[:len(zipped)/2])
	f.write("in.csv", "name,note\r\n"+strings.Repeat("a,\"two\nlines\"\r\nb,plain\r\n", 400))
	f.write("in.xml", strings.Repeat("<p>one\ntwo</p> <p>three</p>\n", 400))
	f.write("in.json", "["+strings.Repeat("\n  {\"k\": [1, 2]},", 400)+" 3]")
	rows, err := os.ReadFile("../../internal/format/parquet/testdata/groups.parquet")
	f.must(err)
	f.must(os.MkdirAll(f.path("table/dt=1"), 0o777))
	f.write("table/dt=1/rows", string(rows))
	f.write("count.sh", `awk '{ print; n++ } END { print "reporter:counter:g,"role","n+0 >"/dev/stderr"; print role " saw " n+0 >"/dev/stderr" }' role="$1"`)
	f.write("picky.awk", `$2 == 777 { print "bad line" >"/dev/stderr"; exit 3 } { print }`)
	f.write("shipped.sh", "#!/bin/sh\nsed \"s/^/$(cat prefix)$GREETING/\"\n")
	f.write("prefix", "p-")
	f.must(os.Chmod(f.path("shipped.sh"), 0o755))
}

// A slurmOutcome is all of a job that must not depend on the executor.
type slurmOutcome struct {
	Status   int
	Stdout   string
	Files    map[string]string
	Messages []string
}

// slurmVarying matches the lines that hold times and sizes, or that only a cluster has.
var slurmVarying = regexp.MustCompile(`done in |B/s|processor time|kept \.out|waiting for Slurm`)

func (f slurmFolder) outcome(args ...string) slurmOutcome {
	var stdout strings.Builder
	job := f.command()
	job.Args, job.Stdout = append([]string{"mrstream"}, args...), &stdout
	_ = job.Run()
	outcome := slurmOutcome{Status: job.ProcessState.ExitCode(), Stdout: stdout.String(), Files: f.tree("out")}
	for line := range strings.Lines(job.stderr.String()) {
		if !slurmVarying.MatchString(line) {
			outcome.Messages = append(outcome.Messages, line)
		}
	}
	slices.Sort(outcome.Messages)
	return outcome
}

func TestSlurmGivesWhatLocalGives(t *testing.T) {
	const small = "--split-size=3K"
	for name, c := range map[string]struct {
		args   []string
		status int
		says   string
	}{
		"stdout":         {args: []string{"in", small, "-m", "sh count.sh map", "-r", "sh count.sh reduce", "--reducers=3"}, says: "reduce saw"},
		"by lines":       {args: []string{"in", "--split-lines=300", "-m", "wc -l"}},
		"map only":       {args: []string{"in", "--split-size=500", "-m", "tr k K"}},
		"steps":          {args: []string{"in", small, "-r", "@sum", "--reducers=4", "--then", "--sort=2nr", "-r", "head -5", "-o", "out"}},
		"combiner":       {args: []string{"in", small, "-c", "uniq -w4", "-r", "uniq -w4", "--reducers=2", "-o", "out"}},
		"ranges":         {args: []string{"in", small, "--partition=range", "--reducers=5", "--compress-spills", "--tmp-dir=tmp", "-o", "out"}},
		"gzip":           {args: []string{"in.gz", "in", small, "-m", "sh count.sh map", "--compress=gzip", "-o", "out"}, says: "map saw"},
		"csv":            {args: []string{"in.csv", "--csv=*.csv", small, "-m", "cat", "-o", "out"}},
		"xml to seqfile": {args: []string{"in.xml", "--input-format=xml", "--xml-begin=<p>", "--xml-end=</p>", small, "--output-format=seqfile", "-o", "out"}},
		"routing":        {args: []string{"in", small, "-m", `awk '{ print $2 % 3 "\t" $0 }'`, "--route-by=1", "-o", "out"}},
		"side files":     {args: []string{"in", small, "-m", `wc -l >"$mapreduce_task_output_dir/n$mapreduce_task_partition"`, "-o", "out"}},
		"skipping":       {args: []string{"in", small, "-m", "awk -f picky.awk", "--skip-bad-records=1", "-o", "out"}, says: "skip"},
		"paths": {args: []string{"in.gz", "cut.gz", "--input-format=path", "-m", `gzip -dc "$MRSTREAM_FILE" 2>/dev/null`, "--skip-bad-records=1", "-o", "out"},
			says: "skipped 1 bad record"},
		"bytes":      {args: []string{"in.gz", "cut.gz", "in.csv", "--input-format=bytes", "-m", "cksum", "--skip-bad-files=1", "-o", "out"}, says: "skipped 1 bad file"},
		"json array": {args: []string{"in.json", "--input-format=json-array", small, "--with-filename", "-m", "cat", "-o", "out"}},
		"parquet":    {args: []string{"table", "--split-size=500", "--key=dt", "-r", "@count,sum:n", "-o", "out"}},
		"to parquet": {args: []string{"table", "--split-size=500", "--sort=n:r", "--route-by=dt", "--part-size=2K", "--output-format=parquet", "-o", "out"}},
		"flat rows":  {args: []string{"table", "--split-size=500", "--rows=csv", "--columns=dt,n", "--with-offset", "-m", "cat"}},
		"retry": {args: []string{"in", "-m", `case $mapreduce_task_attempt_id in *_0) echo junk; exit 1;; esac; cat`, "--attempts=2"},
			says: "starting attempt 2 of 2"},
		"script fails":  {args: []string{"in", "-m", "awk -f picky.awk", "-o", "out"}, status: 1, says: "stderr   bad line"},
		"fails on all":  {args: []string{"in", "-m", "false", "--skip-bad-records=5", "-o", "out"}, status: 1, says: "fails on every record"},
		"long record":   {args: []string{"in", "--max-record=7", "--attempts=3", "-o", "out"}, status: 1, says: "raise --max-record"},
		"damaged input": {args: []string{"cut.gz", "--whole-files", "--attempts=3", "-o", "out"}, status: 1, says: "cannot read cut.gz"},
		"streaming": {args: []string{"streaming", "-files", "shipped.sh,prefix", "-input", "in", "-output", "out", "-mapper", "shipped.sh",
			"-reducer", "cat", "-numReduceTasks", "2", "-cmdenv", "GREETING=hi"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newSlurmFolder(t)
			f.writeSamples()
			onCluster := []string{"streaming", "-D", "mrstream.executor=slurm"}
			if c.args[0] != "streaming" {
				c.args, onCluster = append([]string{"run"}, c.args...), []string{"run", "--executor", "slurm"}
			}
			want := f.outcome(c.args...)
			if said := strings.Join(want.Messages, ""); want.Status != c.status || !strings.Contains(said, c.says) || c.status == 0 && want.Stdout == "" && len(want.Files) < 2 {
				t.Fatalf("the local job is not what the test needs: status %d\n%s", want.Status, said)
			}
			f.must(os.RemoveAll(f.path("out")))
			f.must(os.RemoveAll(f.path(".out.work")))
			got := f.outcome(append(onCluster, c.args[1:]...)...)
			if got.Status != want.Status || !slices.Equal(got.Messages, want.Messages) {
				t.Errorf("status %d and\n%s\nwant %d and\n%s", got.Status, strings.Join(got.Messages, ""), want.Status, strings.Join(want.Messages, ""))
			}
			if got.Stdout != want.Stdout || !maps.Equal(got.Files, want.Files) {
				t.Errorf("the output differs: %d bytes and %v, want %d and %v",
					len(got.Stdout), slices.Sorted(maps.Keys(got.Files)), len(want.Stdout), slices.Sorted(maps.Keys(want.Files)))
			}
			if left, _ := filepath.Glob(f.path("*work*")); c.status == 0 && len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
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
