package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// An outcome is all of a job that may not depend on its cores or its memory.
type outcome struct{ printed, steps, failure string }

func outcomeOf(t *testing.T, args ...string) outcome {
	t.Helper()
	dir := t.TempDir()
	job := exec.Command("mrstream", slices.Concat([]string{"run", "-q", "--report", "report.json", "--split-size", "1M"}, args)...)
	var said bytes.Buffer
	job.Dir, job.Stderr = dir, &said
	printed, failed := job.Output()
	var report struct {
		Steps []map[string]any
		Error string
	}
	content, err := os.ReadFile(filepath.Join(dir, "report.json"))
	if err == nil {
		err = json.Unmarshal(content, &report)
	}
	if err != nil {
		t.Fatalf("%v: %v, %v\n%s", args, failed, err, &said)
	}
	if failed != nil {
		return outcome{failure: report.Error}
	}
	return outcome{printed: string(printed), steps: fmt.Sprint(report.Steps)}
}

func TestAMergeInRangesIsTheSerialMerge(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	// A tenth of the records have one key, and a few are long. The numbers have two spellings.
	rows := func(header, format string) string {
		return writeLines(t, 50_000, func(i int) string {
			if i == 0 && header != "" {
				return header
			}
			key, filler := r.IntN(20_000), fmt.Sprintf("%x", r.Uint64())
			if i%10 == 0 {
				key = 7
			}
			if i%20_000 == 1 {
				filler = strings.Repeat(filler, 1000)
			}
			return fmt.Sprintf(format, key, r.IntN(5000), ".0"[:2*r.IntN(2)], strings.Repeat(filler, 10))
		})
	}
	plain := rows("", "k%d\t%d%s\t%s")
	csv := rows("k,n,text", "k%d,%d%s,%s")
	jsonl := rows("", `{"k":"k%d","n":%d%s,"text":"%s"}`)
	// Two groups fail, each in its own way, and the first of them is to be named.
	huge := writeLines(t, 50_000, func(i int) string {
		exponents := map[int][2]int{20_000: {0, 999}, 40_000: {999, 0}}[i]
		return fmt.Sprintf("%05d%0150d\t1e%d\t1e%d", i, 0, exponents[0], exponents[1])
	})
	for _, test := range []struct {
		input, flags, failure string
	}{
		{plain, "--key 1", ""},
		{plain, "--sort 2nr -r cat", ""},
		{plain, "--key 1 --sort 3r -r @count", ""},
		{plain, "--key 1 --sort 3 -r @first --compress-spills", ""},
		{plain, "--key 1 --sort 2n --reducers 2", ""},
		{plain, "--key 3 --reducers 2 --partition range", ""},
		{plain, "--random-order 1", ""},
		{huge, "--key 1 -r @mean:2,mean:3", "@mean of field 3"},
		{csv, "--sort n:nr", ""},
		{csv, "--key k -r @count,sum:n,distinct:text", ""},
		{jsonl, "--key .n --sort .text -r @top:2", ""},
		{jsonl, "--key .text -r @max:.n", ""},
	} {
		t.Run(test.flags, func(t *testing.T) {
			t.Parallel()
			args := append(strings.Fields(test.flags), test.input)
			want := outcomeOf(t, append(args, "-j", "1")...)
			if !strings.Contains(want.failure, test.failure) || test.failure == "" && want.printed == "" {
				t.Fatalf("the job ends with %q", want.failure)
			}
			for _, flags := range []string{"-j 8 --memory 1G", "-j 3 --memory 64M"} {
				if got := outcomeOf(t, slices.Concat(args, strings.Fields(flags))...); got != want {
					t.Errorf("with %s: %d bytes, %s%s\nwant %d bytes, %s%s", flags, len(got.printed), got.steps, got.failure, len(want.printed), want.steps, want.failure)
				}
			}
		})
	}
}
