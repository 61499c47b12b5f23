package cli

import (
	"context"

	"github.com/mrstream/mrstream/internal/schedule"
)

var catCommand = subcommand{
	name: "cat", operands: "[INPUT...] [flags]",
	summary:  "print files or output folders of any supported format as text",
	examples: []string{"mrstream cat out | head", "mrstream cat pages.xml.bz2 --input-format xml --xml-begin '<page>' --xml-end '</page>'"},
	groups:   []flagGroup{inputFlags, {"Resources", flagsNamed("jobs", "memory", "tmp-dir")}},
	action: func(ctx context.Context, in *invocation) error {
		in.job.Inputs, in.quiet = in.operands, true
		_, err := runJob(ctx, in, func(ctx context.Context, job schedule.Job, env schedule.Env) (schedule.Summary, error) {
			job.Steps[0].Input.Listing = true
			return schedule.Run(ctx, job, env)
		})
		return err
	},
}
