package cli

import (
	"fmt"
	"strings"

	"github.com/mrstream/mrstream/internal/report"
	"github.com/mrstream/mrstream/internal/text"
)

// summary words a successful run.
func summary(run report.Run) string {
	job, result := run.Job, run.Result
	if !run.Summary.Started {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "mrstream: %s in %s: %s in, %s out", paint(green, "done"), text.Duration(result.Elapsed),
		text.Count(result.RecordsIn, "record"), text.Number(result.RecordsOut))
	if job.Output != "" {
		fmt.Fprintf(&out, ", in %s", text.Printable(job.Output))
	}
	if skipped := run.Summary.Skipped; skipped > 0 {
		fmt.Fprintf(&out, "; %s skipped", text.Count(skipped, "bad record"))
	}
	costs, hint := report.Summarize(run)
	fmt.Fprintf(&out, "\n  %s\n", costs)
	for _, counter := range result.Counters {
		fmt.Fprintf(&out, "  %s\n", text.Printable(fmt.Sprintf("%s: %s = %d", counter.Group, counter.Name, counter.Value)))
	}
	if hint != "" {
		fmt.Fprintf(&out, "  %s %s\n", paint(yellow, "hint:"), text.Printable(hint))
	}
	return out.String()
}
