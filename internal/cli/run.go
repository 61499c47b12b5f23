package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/term"

	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/streaming"
)

var runCommand = subcommand{
	name: "run", operands: "[INPUT...] [flags] [--then step flags]...",
	summary: "map, sort and reduce files, folders, globs or stdin",
	examples: []string{
		"mrstream run books -m 'python3 words.py' -r 'awk -f sum.awk'",
		"mrstream run 'logs/*.gz' -m 'cut -f1,2' --key 1 --sort 2n -r ./sessions -o out",
	},
	groups: jobFlags,
	action: func(ctx context.Context, in *invocation) error {
		in.job.Inputs = in.operands
		result, err := runJob(ctx, in)
		if err == nil && !in.quiet {
			fmt.Fprint(os.Stderr, summary(in.job, result))
		}
		return err
	},
}

// runJob shows a job's progress and messages, and what a failed one has kept.
func runJob(ctx context.Context, in *invocation) (streaming.Result, error) {
	screen := newDisplay(in.quiet)
	if (len(in.job.Inputs) == 0 || slices.Contains(in.job.Inputs, "-")) && term.IsTerminal(syscall.Stdin) {
		screen.readsTerminal()
	}
	result, err := streaming.Run(ctx, in.job, screen.options())
	screen.close()
	if result.WorkFolder != "" && !errors.Is(err, syscall.EPIPE) {
		fmt.Fprintln(os.Stderr, "mrstream:", text.Printable(keptNotice(in.job, result)))
	}
	return result, err
}

func keptNotice(job streaming.Job, result streaming.Result) string {
	notice := fmt.Sprintf("kept %s (%s)", result.WorkFolder, text.Size(result.WorkSize))
	switch {
	case result.Resumable:
		return notice + "; run the same command with --resume to do only what is missing"
	case job.Output != "":
		return notice + "; a job that reads stdin or a FIFO cannot be resumed"
	}
	return notice + " for replay; a later run removes it after a day"
}
