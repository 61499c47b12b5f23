package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// slurmLines returns n lines of ten bytes.
func slurmLines(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "k%03d\t%04d\n", i*7919%211, i)
	}
	return lines.String()
}

func (f jobFolder) writeSamples() {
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
var slurmVarying = regexp.MustCompile(`done in |B/s|processor time|kept \.out|waiting for `)

func (f jobFolder) outcome(args ...string) slurmOutcome {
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

// givesWhatLocalGives runs a job for each feature, here and with some more flags, given as NAME=VALUE.
func givesWhatLocalGives(t *testing.T, newFolder func(*testing.T) jobFolder, flags ...string) {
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
		"bytes":        {args: []string{"in.gz", "cut.gz", "in.csv", "--input-format=bytes", "-m", "cksum", "--skip-bad-files=1", "-o", "out"}, says: "skipped 1 bad file"},
		"json array":   {args: []string{"in.json", "--input-format=json-array", small, "--with-filename", "-m", "cat", "-o", "out"}},
		"parquet":      {args: []string{"table", "--split-size=500", "--key=dt", "-r", "@count,sum:n", "-o", "out"}},
		"to parquet":   {args: []string{"table", "--split-size=500", "--sort=n:r", "--route-by=dt", "--part-size=2K", "--output-format=parquet", "-o", "out"}},
		"flat rows":    {args: []string{"table", "--split-size=500", "--rows=csv", "--columns=dt,n", "--with-offset", "-m", "cat"}},
		"random order": {args: []string{"in", "in.gz", small, "--random-order=7", "--reducers=3", "-o", "out"}},
		"one file":     {args: []string{"in", small, "-r", "cat", "--reducers=3", "--output-file=out/all.gz"}},
		"one csv":      {args: []string{"in.csv", "--csv=*.csv", small, "--keep-header", "-m", "cat", "--output-file=out/all.csv"}},
		"by input":     {args: []string{"in", "in.csv", "--name-by-input", "-m", "cksum", "--then", "-m", "rev", "-o", "out"}},
		"file names":   {args: []string{"in", "in.gz", small, "-m", `sed "s|^|$mapreduce_map_input_file |"`, "--then", "--maps=2", "-m", "sed 1d", "-o", "out"}},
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
			f := newFolder(t)
			f.writeSamples()
			prefix := "-Dmrstream."
			if c.args[0] != "streaming" {
				c.args, prefix = append([]string{"run"}, c.args...), "--"
			}
			onCluster := []string{c.args[0]}
			for _, flag := range flags {
				onCluster = append(onCluster, prefix+flag)
			}
			want := f.outcome(c.args...)
			if said := strings.Join(want.Messages, ""); want.Status != c.status || !strings.Contains(said, c.says) || c.status == 0 && want.Stdout == "" && len(want.Files) == 0 {
				t.Fatalf("the local job is not what the test needs: status %d\n%s", want.Status, said)
			}
			f.must(os.RemoveAll(f.path("out")))
			f.must(os.RemoveAll(f.path(".out.work")))
			onCluster = append(onCluster, c.args[1:]...)
			if slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "tmp-dir=") }) {
				onCluster = slices.DeleteFunc(onCluster, func(arg string) bool { return arg == "--tmp-dir=tmp" })
			}
			got := f.outcome(onCluster...)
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
