package main

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func quotedRows(n int) string {
	return "name,note\n" + strings.Repeat("a,\"two\nlines\"\nb,plain\n", n/2)
}

func TestS3OutputFile(t *testing.T) {
	f := newS3Folder(t)
	f.both("in", s3Lines(150_000)) // More than one block, and than one request's upload.
	for _, name := range []string{"a b.txt", "one.zst"} {
		f.ends(0, "", "run", "in", "--output-file", name)
		f.ends(0, "", "run", "@/in", "--split-size", "1M", "--output-file", "@/new/"+name)
		if f.bucket.Get("new/"+name) != f.read(name) {
			t.Errorf("the object %s is not the local file", name)
		}
	}
	f.expectKeys("", "in", "new/a b.txt", "new/one.zst")
	if left := f.workFolders(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}

	f.ends(2, "already exists", "run", "in", "--output-file", "@/new/one.zst")
	f.ends(2, "is a folder", "run", "in", "--output-file", "@/new", "--overwrite")
	f.ends(2, "would replace the input", "run", "@/new", "--output-file", "@/new/one.zst", "--overwrite")
	f.ends(2, "names a folder", "run", "in", "--output-file", "@/")

	job := []string{"run", "in", "--split-size", "4M", "-j", "1", "--output-file", "@/new/a b.txt", "--overwrite",
		"-m", "sh picky.sh"}
	f.write("picky.sh", `[ -n "$GO" ] || [ $mapreduce_task_partition = 0 ] || exit 3; cat >/dev/null; echo $mapreduce_task_partition`)
	f.ends(1, "--resume", job...)
	if f.bucket.Get("new/a b.txt") != f.read("in") {
		t.Error("a failed job has harmed the earlier object")
	}
	f.with("GO=1").ends(0, "reused 1 map task", append(job, "--resume")...)
	if got := f.bucket.Get("new/a b.txt"); got != "0\n1\n" {
		t.Errorf("the resumed job wrote %.100q", got)
	}
}

func TestS3SizedParts(t *testing.T) {
	f := newS3Folder(t)
	f.both("in/rows.csv", quotedRows(2000))
	f.compareWithLocal([]string{"--split-size", "3K", "--route-by", "name", "--part-size", "4K", "--compress", "gzip"})
	f.compareWithLocal([]string{"--keep-header", "--part-size", "10K"}, "--overwrite")
}

func TestSlurmRecutsAsLocalDoes(t *testing.T) {
	for name, args := range map[string][]string{
		"file":   {"in", "--split-size=2M", "--output-file=out/one.gz"},
		"parts":  {"in.csv", "--csv=*", "--split-size=3K", "-m", "cat", "--keep-header", "--part-size=5K", "--compress=zstd", "-o", "out"},
		"stdout": {"in.csv", "--csv=*", "--split-size=3K", "-m", "cat", "--keep-header", "--compress=gzip"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcome := func(extra ...string) slurmOutcome {
				f := newSlurmFolder(t)
				f.write("in", slurmLines(500_000))
				f.write("in.csv", quotedRows(2000))
				return f.outcome(slices.Concat([]string{"run"}, args, extra)...)
			}
			want, got := outcome(), outcome("--executor", "slurm")
			if want.Status != 0 || want.Stdout == "" && len(want.Files) == 0 {
				t.Fatalf("the local job wrote nothing: %q", want.Messages)
			}
			if got.Status != 0 || got.Stdout != want.Stdout || !maps.Equal(got.Files, want.Files) {
				t.Errorf("status %d and %v, want %v\n%q", got.Status, slices.Sorted(maps.Keys(got.Files)), slices.Sorted(maps.Keys(want.Files)), got.Messages)
			}
		})
	}
}
