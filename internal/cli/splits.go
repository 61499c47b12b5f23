package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/mrstream/mrstream/internal/intercept"
	"github.com/mrstream/mrstream/internal/schedule"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/streaming"
)

// splitsCommand takes all of run's flags, so that a job's line can be reused as it is.
var splitsCommand = subcommand{
	name: "splits", operands: "[INPUT...] [flags]",
	summary:  "list the splits that a job would get: task, file, start, length, format, codec",
	examples: []string{"mrstream splits logs --split-size 64M"},
	groups:   []flagGroup{inputFlags, splitFlags},
	unlisted: []flagGroup{stepFlags, outputFlags, resourceFlags, faultFlags, clusterFlags},
	action: func(ctx context.Context, in *invocation) error {
		in.job.Inputs = in.operands
		options := newDisplay(true).options()
		intercept.Set(&options, listSplits)
		_, err := streaming.Run(ctx, in.job, options)
		return err
	},
}

// listSplits runs nothing, but has to read through the inputs that are cut as they stream.
func listSplits(ctx context.Context, job schedule.Job, env schedule.Env) (schedule.Summary, error) {
	sources, err := schedule.Plan(ctx, job, env)
	if err != nil {
		return schedule.Summary{}, err
	}
	out := bufio.NewWriter(os.Stdout)
	err = schedule.EachSplit(ctx, job, env, sources, func(task int, s schedule.Split) error {
		_, err := fmt.Fprintf(out, "%d\t%s\t%d\t%d\t%s\t%s\n",
			task, text.Printable(s.File.Name), s.Start, s.Length, s.File.Format, cmp.Or(s.File.Codec, "none"))
		return err
	})
	if unwritten := out.Flush(); unwritten != nil {
		err = &schedule.StdoutError{Err: unwritten}
	}
	return schedule.Summary{Started: true}, err
}
