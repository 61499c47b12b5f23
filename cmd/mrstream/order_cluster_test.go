package main

import (
	"maps"
	"slices"
	"testing"
)

func TestS3NamedOutputs(t *testing.T) {
	f := newS3Folder(t)
	f.both("in/a b.txt", s3Lines(100))
	f.both("in/2024/c.log", s3Lines(50))
	f.compareWithLocal([]string{"--name-by-input", "--suffix", ".tsv", "--compress", "zstd:7"})
	const out = "an out+%41/"
	f.expectKeys(out, out+".side-files", out+"2024/c.tsv.zst", out+"_SUCCESS", out+"a b.tsv.zst")
	f.compareWithLocal([]string{"--suffix", ".tsv"}, "--overwrite")

	f.bucket.Put(out+"part-00000", "a file of the user's\n")
	f.ends(2, "holds part-00000;", "run", "@/in", "-o", "@/"+out, "--overwrite")
}

func TestS3RandomOrder(t *testing.T) {
	f := newS3Folder(t)
	f.both("in/rows.csv", quotedRows(2000))
	f.compareWithLocal([]string{"--csv", "*.csv", "--split-size", "3K", "--random-order", "1", "--reducers", "3"})
}

func TestSlurmOrdersAndNamesAsLocalDoes(t *testing.T) {
	for name, args := range map[string][]string{
		"random": {"in", "--split-size=2M", "--random-order=1", "--reducers=3", "--suffix=.txt", "-o", "out"},
		"named":  {"in", "in.csv", "-m", "head -n 100", "--name-by-input", "--compress=gzip:9", "-o", "out"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcome := func(extra ...string) slurmOutcome {
				f := newSlurmFolder(t)
				f.write("in", slurmLines(1_000_000)) // enough for several scatter tasks
				f.write("in.csv", quotedRows(200))
				return f.outcome(slices.Concat([]string{"run"}, args, extra)...)
			}
			want, got := outcome(), outcome("--executor", "slurm")
			if want.Status != 0 || len(want.Files) == 0 {
				t.Fatalf("the local job wrote nothing: %q", want.Messages)
			}
			if got.Status != 0 || !maps.Equal(got.Files, want.Files) {
				t.Errorf("status %d and %v, want %v\n%q", got.Status, slices.Sorted(maps.Keys(got.Files)), slices.Sorted(maps.Keys(want.Files)), got.Messages)
			}
		})
	}
}
