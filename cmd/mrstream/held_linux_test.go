//go:build !race

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// Each of two steps makes more runs than the whole budget, and a sort buffer is full beside them.
func TestHeldRunsStayInTheBudget(t *testing.T) {
	t.Parallel()
	const budgetMiB, allowanceMiB = 128, 32
	f := newJobFolder(t)
	f.write("in", "a\nb\nc\n")
	f.write("swell.awk", `{ pad = sprintf("%1000s", ""); for (i = 0; i < 50000; i++) print i "\t" pad }`)
	f.write("last.sh", "wc -l; touch ready; until [ -e go ]; do sleep 0.01; done")
	job := f.start("in", "--split-lines", "1", "-j", "1", "--memory", fmt.Sprint(budgetMiB, "M"), "-o", "out", "--no-sync",
		"-m", "awk -f swell.awk", "-r", "awk 'NR <= 3'", "--then", "-m", "awk -f swell.awk", "-r", "sh last.sh")
	f.await("the last reducer", func() bool { return f.exists("ready") })
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", job.Process.Pid))
	f.must(err)
	f.write("go", "")
	f.expect(job, 0, "done")

	var peakKiB int
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &peakKiB)
	f.must(err)
	if got := strings.TrimSpace(f.read("out/part-00000")); got != "150000" || peakKiB>>10 > budgetMiB+allowanceMiB {
		t.Errorf("%s records, and a peak of %d MiB", got, peakKiB>>10)
	}
	t.Logf("a peak of %d MiB", peakKiB>>10)
}
