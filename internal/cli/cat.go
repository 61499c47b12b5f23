package cli

import (
	"context"

	"github.com/mrstream/mrstream/internal/report"
)

var catCommand = subcommand{
	name: "cat", operands: "[INPUT...] [flags]",
	summary:  "print files or output folders of any supported format as text",
	examples: []string{"mrstream cat out | head", "mrstream cat pages.xml.bz2 --input-format xml --xml-begin '<page>' --xml-end '</page>'"},
	groups:   []flagGroup{inputFlags, {"Resources", flagsNamed("jobs", "memory", "tmp-dir")}},
	action: func(ctx context.Context, in *invocation) error {
		in.quiet = true
		job, err := in.compile(ctx)
		if err != nil {
			return err
		}
		job.Steps[0].Input.Listing = true
		_, err = runJob(ctx, in, report.Run{Compiled: job})
		return err
	},
}
