package cli

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/mrstream/mrstream/internal/plan"
	jobreport "github.com/mrstream/mrstream/internal/report"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/streaming"
)

// observe adds what this process knows to a job's result.
func observe(job streaming.Job, result streaming.Result) jobreport.Run {
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own) // Fails only for a bad argument.
	return jobreport.Run{
		Job: job, Result: result, Version: currentVersion(), Environ: os.Environ(),
		OwnTime: time.Duration(own.Utime.Nano() + own.Stime.Nano()), Cores: plan.Cores,
	}
}

func summary(job streaming.Job, result streaming.Result) string {
	if !result.Detail.Started {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "mrstream: %s in %s: %s in, %s out", paint(green, "done"), text.Duration(result.Elapsed),
		text.Count(result.RecordsIn, "record"), text.Number(result.RecordsOut))
	if job.Output != "" {
		fmt.Fprintf(&out, ", in %s", text.Printable(job.Output))
	}
	if skipped := result.Detail.Skipped; skipped > 0 {
		fmt.Fprintf(&out, "; %s skipped", text.Count(skipped, "bad record"))
	}
	costs, hint := jobreport.Summarize(observe(job, result))
	fmt.Fprintf(&out, "\n  %s\n", costs)
	for _, counter := range result.Counters {
		fmt.Fprintf(&out, "  %s\n", text.Printable(fmt.Sprintf("%s: %s = %d", counter.Group, counter.Name, counter.Value)))
	}
	if hint != "" {
		fmt.Fprintf(&out, "  %s %s\n", paint(yellow, "hint:"), text.Printable(hint))
	}
	return out.String()
}
