package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestS3WithACache(t *testing.T) {
	for name, job := range s3Jobs {
		t.Run(name, func(t *testing.T) {
			f := newS3Folder(t)
			f.writeInputs()
			compare := func(says string) {
				f.Helper()
				f.ends(0, "", slices.Concat([]string{"run", "in", "-o", "local", "--overwrite"}, job)...)
				f.ends(0, says, slices.Concat([]string{"run", "@/in", "-o", "@/out", "--overwrite", "--tmp-dir", "@/tmp", "--cache", "cache"}, job)...)
				f.expectSame("out", "local")
			}
			compare("")
			f.both("in/plain.txt", "K"+s3Lines(12_000)[1:]) // The size stays.
			compare("reused")
			f.expectKeys("tmp")
		})
	}
}

func TestSlurmWithACache(t *testing.T) {
	for name, job := range map[string][]string{
		"stdout": {"-m", "sh count.sh map"},
		"sorted": {"-m", "sh count.sh map", "-r", "@sum", "-o", "out", "--overwrite"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newSlurmFolder(t)
			f.writeSamples()
			local := slices.Concat([]string{"run", "in", "in.gz"}, job)
			cached := slices.Concat(local, []string{"--executor=slurm", "--cache=cache"})
			f.outcome(cached...)
			f.write("in", slurmLines(100))
			want, got := f.outcome(local...), f.outcome(cached...)
			if got.Status != 0 || got.Stdout != want.Stdout || !maps.Equal(got.Files, want.Files) {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if !strings.Contains(fmt.Sprint(got.Messages), "cache: reused 1 map task;") {
				t.Errorf("said %q", got.Messages)
			}
		})
	}
}
