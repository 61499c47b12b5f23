package cli

import (
	"fmt"
	"strings"

	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/streaming"
)

func summary(job streaming.Job, result streaming.Result) string {
	if !result.Detail.Started {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "mrstream: done in %s: %s in, %s out", text.Duration(result.Elapsed),
		text.Count(result.RecordsIn, "record"), text.Number(result.RecordsOut))
	if job.Output != "" {
		fmt.Fprintf(&out, ", in %s", text.Printable(job.Output))
	}
	if skipped := result.Detail.Skipped; skipped > 0 {
		fmt.Fprintf(&out, "; %s skipped", text.Count(skipped, "bad record"))
	}
	out.WriteString("\n")
	for _, counter := range result.Counters {
		fmt.Fprintf(&out, "  %s\n", text.Printable(fmt.Sprintf("%s: %s = %d", counter.Group, counter.Name, counter.Value)))
	}
	return out.String()
}
