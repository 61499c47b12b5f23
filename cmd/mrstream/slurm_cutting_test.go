package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/store/s3/s3test"
)

func (f slurmFolder) writeCompressed() {
	f.writeSamples()
	f.must(os.Mkdir(f.path("logs"), 0o777))
	// Files of no, one and several chunks of 3K, and one that is larger than a chunk even when compressed.
	for i, lines := range []int{0, 100, 700, 1, 5000, 300} {
		f.write(fmt.Sprintf("logs/%d.gz", i), gzipped(slurmLines(lines)))
	}
	f.write("rows.csv.gz", gzipped("\ufeff"+f.read("in.csv")))
	f.write("few.csv.gz", gzipped("\ufeffname,note\r\nc,\"x\ny\"\r\n"))
	f.write("calls.vcf.gz", gzipped("##a\n#b\n"+slurmLines(700)))
	f.write("few.vcf.gz", gzipped("##a\n#b\n"+slurmLines(7)))
	f.write("bad.gz", gzipped(slurmLines(800)))
}

const tellsItsInput = `echo "$mapreduce_task_partition $map_input_file $map_input_start $map_input_length"; cksum`

func TestSlurmNodesCutWhatLocalCuts(t *testing.T) {
	const small = "--split-size=3K"
	for name, c := range map[string]struct {
		args   []string
		status int
		says   string
	}{
		"stdout":      {args: []string{"logs", "in", small, "-m", tellsItsInput}},
		"parts":       {args: []string{"logs", small, "--with-offset", "-o", "out", "-m", "cat"}},
		"sorted":      {args: []string{"logs", small, "--reducers=2", "-o", "out"}},
		"by lines":    {args: []string{"logs/2.gz", "logs/1.gz", "in", "--split-lines=450", "-m", tellsItsInput}},
		"csv":         {args: []string{"rows.csv.gz", "few.csv.gz", "in.csv", "--csv=*.csv*", small, "-m", "cat", "--keep-header"}},
		"text header": {args: []string{"calls.vcf.gz", "few.vcf.gz", "--header-match=^#", small, "-m", "cat"}},
		"warnings":    {args: []string{"rows.csv.gz", small, "-m", "cat"}, says: "--csv"},
		"cache":       {args: []string{"logs", small, "-m", tellsItsInput, "--cache=cache"}},
		"bad file":    {args: []string{"logs", "cut.gz", small, "--skip-bad-files=1", "-o", "out"}, says: "skipped 1 bad file"},
		"bad record":  {args: []string{"bad.gz", "-m", "awk -f picky.awk", "--skip-bad-records=1", "-o", "out"}, says: "skipped 1 bad record"},
		"retry": {args: []string{"bad.gz", "-m", `case $mapreduce_task_attempt_id in *_0) echo junk; exit 1;; esac; cat`, "--attempts=2"},
			says: "starting attempt 2 of 2"},
		"script fails": {args: []string{"bad.gz", "-m", "awk -f picky.awk", "-o", "out"}, status: 1, says: "bytes 0-8000 once decompressed"},
		"damaged":      {args: []string{"cut.gz", small, "--attempts=3", "-o", "out"}, status: 1, says: "cannot read cut.gz"},
		"long record":  {args: []string{"bad.gz", "--max-record=7", "-o", "out"}, status: 1, says: "raise --max-record"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newSlurmFolder(t)
			f.writeCompressed()
			args := append([]string{"run"}, c.args...)
			want := f.outcome(args...)
			if said := strings.Join(want.Messages, ""); want.Status != c.status || !strings.Contains(said, c.says) || c.status == 0 && want.Stdout == "" && len(want.Files) < 2 {
				t.Fatalf("the local job is not what the test needs: status %d\n%s", want.Status, said)
			}
			for _, made := range []string{"out", ".out.work", "cache"} {
				f.must(os.RemoveAll(f.path(made)))
			}
			args = append(args, "--executor", "slurm")
			if got := f.outcome(args...); !reflect.DeepEqual(got, want) {
				t.Errorf("got %.2000s\nwant %.2000s", fmt.Sprint(got.Status, got.Messages, got), fmt.Sprint(want.Status, want.Messages, want))
			}
			if f.exists("cache") {
				again := f.outcome(args...)
				if again.Stdout != want.Stdout || !strings.Contains(fmt.Sprint(again.Messages), fmt.Sprint("reused ", strings.Count(want.Stdout, "\n")/2, " map tasks")) {
					t.Errorf("from the cache: %v", again)
				}
			}
		})
	}
}

func TestSlurmNodesLookForBadFiles(t *testing.T) {
	f := newSlurmFolder(t)
	f.writeSamples()
	var large bytes.Buffer // Stored as it is, to be worth the nodes' while at little cost.
	w, err := gzip.NewWriterLevel(&large, gzip.NoCompression)
	f.must(err)
	_, _ = w.Write(bytes.Repeat([]byte(strings.Repeat("x", 1023)+"\n"), 65<<10))
	f.must(w.Close())
	f.write("large.gz", large.String())
	f.write("large-cut.gz", large.String()[:1<<20])
	args := []string{"run", "in.gz", "cut.gz", "large.gz", "large-cut.gz", "in", "-m", "wc -l"}
	f.spyOn("sbatch")
	for most, says := range map[string]string{"2": "skipped large-cut.gz", "1": "so raise --skip-bad-files"} {
		want := f.outcome(append(args, "--skip-bad-files", most)...)
		got := f.outcome(append(args, "--skip-bad-files", most, "--executor", "slurm")...)
		if !strings.Contains(fmt.Sprint(want.Messages), says) || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v\nwant %v", got, want)
		}
		// Of the job that is refused, only the search has gone to the cluster.
		if left, _ := filepath.Glob(f.path(".mrstream-*")); !f.exists("calls") || len(left) > 0 {
			t.Errorf("nothing was submitted, or %q are left", left)
		}
		f.must(os.Remove(f.path("calls")))
	}
}

func TestSlurmChunksCanBeReplayedAndResumed(t *testing.T) {
	for name, size := range map[string]string{"one chunk": "--split-size=1M", "several": "--split-size=3K"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newSlurmFolder(t)
			f.writeCompressed()
			mapper := `echo "$mapreduce_task_partition" >>started; if [ -e mended ]; then cat; else awk -f picky.awk; fi`
			f.write("map.py", "import os\nos.execvp('sh', ['sh', '-c', '''"+mapper+"'''])\n")
			args := []string{"logs/2.gz", "bad.gz", size, "-m", "python3 map.py", "-r", "cat"}
			f.expect(f.submit(append(args, "-o", "out", "-j1")...), 1, "mrstream replay .out.work")
			if replay := f.outcome("replay", ".out.work"); replay.Status != 1 || !strings.Contains(fmt.Sprint(replay), "bad.gz:778") {
				t.Errorf("replay: %+v", replay)
			}
			f.write("mended", "")
			f.expect(f.submit(append(args, "-o", "out", "--resume")...), 0, "")
			if times := f.timesStarted(); times["0"] != 1 {
				t.Errorf("tasks were started %v times", times)
			}
			f.expectLocalOutput(args...)
		})
	}
}

// The submitter reaches the bucket through the proxy, and the nodes directly.
func TestS3SubmitterReadsNoDataUnderSlurm(t *testing.T) {
	slurm := newSlurmFolder(t)
	f := s3Folder{jobFolder: slurm.jobFolder, bucket: s3test.NewBucket(t), proxy: s3test.NewProxy(t)}
	f.both("in/large.gz", gzipped(s3Lines(60_000)))
	for i := range 60 {
		f.both(fmt.Sprintf("in/small%02d.gz", i), gzipped(s3Lines(300+i)))
	}
	f.must(os.Mkdir(f.path("bin"), 0o777))
	f.must(os.WriteFile(f.path("bin/sbatch"), fmt.Appendf(nil,
		"#!/bin/sh\necho \"$@\" >>calls\nAWS_ENDPOINT_URL=%s PATH=${PATH#*:} exec sbatch \"$@\"\n", os.Getenv("AWS_ENDPOINT_URL")), 0o777))
	args := []string{"--split-size=256K", "--reducers=70"}
	f.with("PATH="+f.path("bin")+":"+os.Getenv("PATH")).ends(0, "", slices.Concat([]string{"run", "@/in", "--tmp-dir=@/tmp", "-o", "out", "--executor=slurm"}, args)...)
	for _, r := range f.proxy.Requests() {
		var first, last int
		_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last)
		if r.Method == "PUT" && strings.HasSuffix(r.URL.Path, ".chunk") || r.Method == "GET" && (strings.HasSuffix(r.URL.Path, ".run") || first > 0) {
			t.Errorf("the submitter sent %s %s for bytes %d-%d", r.Method, r.URL.Path, first, last)
		}
	}
	if arrays := len(regexp.MustCompile(`mrstream-merge1.*`).FindAllString(f.read("calls"), -1)); arrays == 0 || arrays > 4 {
		t.Errorf("the merge tasks went in %d arrays", arrays)
	}
	f.expectKeys("tmp")
	slurm.expectLocalOutput(append(args, "in")...)
}

func TestSlurmRemakesDamagedRunsAroundAMerge(t *testing.T) {
	t.Parallel()
	f := newSlurmFolder(t)
	f.write("in", spreadLines(32_000))
	f.write("reduce.sh", "exit 1")
	args := slices.Concat(merging, []string{"-r", "sh reduce.sh"})
	f.expect(f.submit(append(args, "-o", "out")...), 1, "reducer failed")
	runs, err := filepath.Glob(f.path(".out.work/scratch/*.run"))
	if f.must(err); len(runs) != 64+8 {
		t.Fatalf("%d runs are kept", len(runs))
	}
	// The first map's run, and the one that it was merged into. Their sizes give nothing away.
	for _, path := range []string{runs[0], runs[64]} {
		content, err := os.ReadFile(path)
		f.must(err)
		content[20]++
		f.must(os.WriteFile(path, content, 0o666))
	}
	f.write("reduce.sh", "cat")
	f.expectMatch(f.submit(append(args, "-o", "out", "--resume")...), 0, "(?s)reused 64 map.*reused 8 merge.*its merge task again.*its map task again")
	f.expect(f.start(append(args, "-o", "local")...), 0, "")
	if !maps.Equal(f.tree("out"), f.tree("local")) {
		t.Error("the output differs from a local job's")
	}
}
