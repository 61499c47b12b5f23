package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/streaming"
)

var catCommand = subcommand{
	name: "cat", operands: "[INPUT...] [flags]",
	summary:  "print files or output folders of any supported format as text",
	examples: []string{"mrstream cat out | head", "mrstream cat pages.xml.bz2 --input-format xml --xml-begin '<page>' --xml-end '</page>'"},
	groups:   []flagGroup{inputFlags, {"Resources", flagsNamed("jobs", "memory", "tmp-dir")}},
	action: func(ctx context.Context, in *invocation) error {
		in.job.Inputs, in.job.Steps, in.quiet = in.operands, nil, true
		_, err := runJob(ctx, in)
		return err
	},
}

// splitsCommand takes all of run's flags, so that a job's line can be reused as it is.
var splitsCommand = subcommand{
	name: "splits", operands: "[INPUT...] [flags]",
	summary:  "list the splits that a job would get: task, file, start, length, format, codec",
	examples: []string{"mrstream splits logs --split-size 64M"},
	groups:   []flagGroup{inputFlags, splitFlags},
	unlisted: []flagGroup{stepFlags, outputFlags, resourceFlags, faultFlags, clusterFlags},
	action: func(ctx context.Context, in *invocation) error {
		in.job.Inputs = in.operands
		out := bufio.NewWriter(os.Stdout)
		defer out.Flush()
		err := streaming.Splits(ctx, in.job, newDisplay(true).options(), func(s streaming.Split) error {
			if s.Codec == "" {
				s.Codec = "none"
			}
			_, err := fmt.Fprintf(out, "%d\t%s\t%d\t%d\t%s\t%s\n", s.Task, text.Printable(s.File), s.Start, s.Length, s.Format, s.Codec)
			return err
		})
		if err != nil {
			return err
		}
		return out.Flush()
	},
}
