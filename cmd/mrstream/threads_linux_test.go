//go:build !race

package main

import (
	"context"
	"os/exec"
	"strings"
	"testing"
)

// The race detector maps more than any such limit allows.
func TestTheDefaultBudgetHeedsProcessLimits(t *testing.T) {
	const job = `ulimit -d 280000; export GOMAXPROCS=2; mrstream run in --split-lines 100 -m 'sleep 0.3; cat' -r 'wc -l' -j 12 -q`
	run := func(flags string) string {
		command := exec.CommandContext(context.Background(), "bash", "-c", "seq 1200 >in; "+job+flags)
		command.Dir = t.TempDir()
		said, _ := command.CombinedOutput() // What it says tells how it ended.
		return string(said)
	}
	if said := run(""); said != "1200\n" {
		t.Errorf("with the default budget: %s", said)
	}
	if said := run(" --memory 2G"); !strings.Contains(said, "raise ulimit -d, which is 280000, or lower --memory") {
		t.Errorf("with too large a budget: %s", said)
	}
}
