package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/mrstream/mrstream/internal/check"
)

// checkCommand takes all of run's flags, so that a job's line can be reused as it is.
var checkCommand = subcommand{
	name: "check", operands: "[INPUT...] [run's flags] [--sample N]",
	summary: "try a job on a sample, show each stage, and look for silent faults",
	examples: []string{
		"mrstream check books -m 'python3 words.py' -r 'awk -f sum.awk'",
		"mrstream check 'logs/*.gz' -m 'grep ERROR' -r @count --sample 50000",
	},
	groups: []flagGroup{{"Flags", []flag{
		{name: "sample", value: "N", usage: "input records for each mapper (default: 1000)",
			set: to(asCount(1), func(in *invocation) *int { return &in.sample })},
	}}, stepFlags},
	unlisted: []flagGroup{inputFlags, splitFlags, outputFlags, resourceFlags, faultFlags, reuseFlags, clusterFlags},
	action: func(ctx context.Context, in *invocation) error {
		in.job = in.job.OnThisMachine()
		job, err := in.compile(ctx)
		if err != nil {
			return err
		}
		if readsTerminal(job) {
			return usagef("check needs input to sample; name a file, or pipe some in")
		}
		faults, err := check.Run(ctx, job, check.Options{
			Records: cmp.Or(in.sample, check.DefaultRecords), Quiet: in.quiet, Stdin: os.Stdin, Stdout: os.Stdout,
		})
		if err == nil && faults > 0 {
			err = exitStatus(exitFailed)
		}
		return err
	},
}
