package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/term"

	jobreport "github.com/mrstream/mrstream/internal/report"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/streaming"
)

var runCommand = subcommand{
	name: "run", operands: "[INPUT...] [flags] [--then step flags]...",
	summary: "map, sort and reduce files, folders, globs or stdin",
	examples: []string{
		"mrstream run books -m 'python3 words.py' -r 'awk -f sum.awk'",
		"mrstream run 'logs/*.gz' -m 'cut -f1,2' --key 1 --sort 2n -r ./sessions -o out",
		"mrstream run logs -m 'cut -f3' -r @count --then --sort 2nr -r 'head -10'",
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

// runJob shows a job's progress and messages, and what a failed one has kept. It writes the reports.
func runJob(ctx context.Context, in *invocation) (streaming.Result, error) {
	var reports []jobreport.File
	for _, name := range in.reports {
		file, err := jobreport.Prepare(name, in.job)
		if err != nil {
			return streaming.Result{}, usagef("%w", err)
		}
		reports = append(reports, file)
	}
	screen := newDisplay(in.quiet)
	for _, warning := range in.warnings {
		screen.message(streaming.Message{Level: streaming.Warning, Text: warning})
	}
	if (len(in.job.Inputs) == 0 && in.job.Dialect == nil || slices.Contains(in.job.Inputs, "-")) && term.IsTerminal(syscall.Stdin) {
		screen.readsTerminal()
	}
	result, err := streaming.Run(ctx, in.job, screen.options())
	screen.close()
	if result.WorkFolder != "" && !errors.Is(err, syscall.EPIPE) {
		fmt.Fprintln(os.Stderr, "mrstream:", text.Printable(keptNotice(in.job, result)))
	}
	// A job that was refused leaves an earlier report as it leaves the earlier output.
	if len(reports) == 0 || !result.Detail.Started {
		return result, err
	}
	run := observe(in.job, result)
	_, signalled := errors.AsType[interrupted](err)
	run.Err, run.Interrupted, run.Warnings = err, signalled || errors.Is(err, syscall.EPIPE), screen.warnings
	return result, writeReports(reports, run)
}

// writeReports returns the job's own error, if it has one, and else a report's.
func writeReports(files []jobreport.File, run jobreport.Run) error {
	outcome, described := run.Err, jobreport.New(run)
	for _, file := range files {
		if err := file.Write(described); err != nil && outcome == nil {
			outcome = fmt.Errorf("the job is complete, but %w", err)
		} else if err != nil {
			report(err)
		}
	}
	return outcome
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
