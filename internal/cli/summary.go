package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/report"
	"github.com/mrstream/mrstream/internal/text"
)

// summary words a successful run.
func summary(run report.Run) string {
	job, result := run.Job, run.Summary
	if !result.Started {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "mrstream: %s in %s: %s in, %s out", paint(green, "done"), text.Duration(result.Elapsed),
		text.Count(result.RecordsIn(), "record"), text.Number(result.RecordsOut))
	if job.Destination() != "" {
		fmt.Fprintf(&out, ", in %s", text.Printable(job.Destination()))
	} else if result.RecordsOut > 0 && stdoutMayBeClosed() {
		out.WriteString(", discarded (stdout is closed or " + os.DevNull + ")")
	}
	if skipped := result.DescribeSkipped(); skipped != "" {
		fmt.Fprintf(&out, "; %s skipped", skipped)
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

// stdoutMayBeClosed reports whether stdout is /dev/null, open for reading and writing. That is
// what Go's runtime puts in place of a closed one. It is also just what Python's DEVNULL and
// daemon(3) give, so it cannot be an error.
func stdoutMayBeClosed() bool {
	stdout, err := os.Stdout.Stat()
	null, nullErr := os.Stat(os.DevNull)
	flags, flagsErr := unix.FcntlInt(uintptr(unix.Stdout), unix.F_GETFL, 0)
	return cmp.Or(err, nullErr, flagsErr) == nil && os.SameFile(stdout, null) && flags&unix.O_ACCMODE == unix.O_RDWR
}
