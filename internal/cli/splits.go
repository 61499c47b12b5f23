package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/engine/printer"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/text"
)

// splitsCommand takes all of run's flags, so that a job's line can be reused as it is.
var splitsCommand = subcommand{
	name: "splits", operands: "[INPUT...] [flags]",
	summary:  "list the splits that a job would get: task, file, start, length, format, codec, and hosts in HDFS",
	examples: []string{"mrstream splits logs --split-size 64M"},
	groups:   []flagGroup{inputFlags, splitFlags},
	unlisted: []flagGroup{stepFlags, outputFlags, resourceFlags, faultFlags, reuseFlags, clusterFlags},
	action: func(ctx context.Context, in *invocation) error {
		in.quiet = true
		job, err := in.compile(ctx)
		if err != nil {
			return err
		}
		env := in.screen().env()
		env.Store = stores.Open(ctx, job.Access)
		sources, err := engine.Plan(ctx, job, env, func(bad plan.BadFile) {
			env.Message(engine.Message{Level: engine.Warning, Text: bad.String()})
		})
		if err == nil {
			err = plan.Locate(env.Store, sources)
		}
		started := err == nil
		if started {
			err = listSplits(ctx, job, env, sources)
		}
		return engine.Explain(ctx, err, job, engine.Summary{Started: started})
	},
}

// listSplits runs nothing, but has to read through the inputs that are cut as they stream.
func listSplits(ctx context.Context, job engine.Job, env engine.Env, sources []plan.Source) error {
	out := bufio.NewWriter(os.Stdout)
	err := engine.EachSplit(ctx, job, env, sources, func(task int, s engine.Split) error {
		var hosts string
		if len(s.Hosts) > 0 {
			hosts = "\t" + text.Printable(strings.Join(s.Hosts, ","))
		}
		_, err := fmt.Fprintf(out, "%d\t%s\t%d\t%d\t%s\t%s%s\n",
			task, text.Printable(s.File.Name), s.Start, s.Length, s.File.Format, cmp.Or(s.File.Codec, "none"), hosts)
		return err
	})
	if unwritten := out.Flush(); unwritten != nil {
		err = &printer.StdoutError{Err: unwritten}
	}
	return err
}
