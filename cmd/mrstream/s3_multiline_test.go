package main

import (
	"strings"
	"testing"
)

func TestS3ObjectsAreCutBetweenRecords(t *testing.T) {
	f := newStandInFolder(t, map[string]string{
		"reads.fq": strings.Repeat("@r\nACGT\n+\n@III\n", 500),
		"app.log":  "# host a\n" + strings.Repeat("error\n at f\n", 500),
	}, nil)
	got := f.ends(0, "2,000 records in", "run", "@/reads.fq", "--split-size", "1000", "-m", "paste -d, - - - -", "-r", "@count")
	if want := "@r,ACGT,+,@III\t500\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	got = f.ends(0, "500 records in", "run", "@/app.log", "--split-size", "1000", "--header-match", "^#", "--record-start", `^\S`,
		"-m", "tail -n +2 | paste -d, - -", "-r", "@count")
	if want := "error, at f\t500\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
