package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/mrstream/mrstream/internal/dialect"
	"github.com/mrstream/mrstream/internal/intercept"
	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/report"
	"github.com/mrstream/mrstream/internal/schedule"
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
		run, err := runJob(ctx, in, schedule.Run)
		if err == nil && !in.quiet {
			fmt.Fprint(os.Stderr, summary(run))
		}
		return err
	},
}

// runJob shows a job's progress and messages, and what a failed one has kept. It writes the reports.
func runJob(ctx context.Context, in *invocation, engine intercept.Engine) (run report.Run, err error) {
	reports, err := prepareReports(in)
	if err != nil {
		return run, err
	}
	screen := newDisplay(in.quiet)
	in.announce(screen)
	if readsTerminal(in.job) {
		screen.prompt()
	}
	options := screen.options()
	intercept.Set(&options, func(ctx context.Context, job schedule.Job, env schedule.Env) (_ schedule.Summary, err error) {
		run.Summary, err = engine(ctx, job, env)
		return run.Summary, err
	})
	run.Result, err = streaming.Run(ctx, in.job, options)
	screen.close()

	_, signalled := errors.AsType[interrupted](err)
	stdoutClosed := errors.Is(err, syscall.EPIPE)
	run.Job, run.Err, run.Interrupted, run.Warnings = in.job, err, signalled || stdoutClosed, screen.warnings
	run.Version, run.OwnTime, run.Cores, run.Environ = currentVersion(), ownTime(), plan.Cores, os.Environ()
	if kept := run.Summary.Kept; kept != nil && !stdoutClosed {
		fmt.Fprintln(os.Stderr, "mrstream:", text.Printable(keptNotice(in.job, *kept)))
	}
	// A job that was refused leaves an earlier report as it leaves the earlier output.
	if len(reports) == 0 || !run.Summary.Started {
		return run, err
	}
	return run, writeReports(reports, run)
}

func readsTerminal(job streaming.Job) bool {
	byDefault := len(job.Inputs) == 0 && dialect.Of(&job) == nil
	return (byDefault || slices.Contains(job.Inputs, "-")) && term.IsTerminal(syscall.Stdin)
}

// ownTime returns this process's time on the processor, scripts aside.
func ownTime() time.Duration {
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own) // Fails only for a bad argument.
	return time.Duration(own.Utime.Nano() + own.Stime.Nano())
}

func prepareReports(in *invocation) (files []report.File, err error) {
	for _, name := range in.reports {
		file, err := report.Prepare(name, in.job)
		if err != nil {
			return nil, usagef("%w", err)
		}
		files = append(files, file)
	}
	return files, nil
}

// writeReports returns the job's own error, if it has one, and else a report's.
func writeReports(files []report.File, run report.Run) error {
	outcome, described := run.Err, report.New(run)
	for _, file := range files {
		if err := file.Write(described); err != nil && outcome == nil {
			outcome = fmt.Errorf("the job is complete, but %w", err)
		} else if err != nil {
			printError(err)
		}
	}
	return outcome
}

func keptNotice(job streaming.Job, kept schedule.Kept) string {
	notice := fmt.Sprintf("kept %s (%s)", kept.Name, text.Size(kept.Size))
	switch {
	case kept.Resumable:
		return notice + "; run the same command with --resume to do only what is missing"
	case job.Output != "":
		return notice + "; a job that reads stdin or a FIFO cannot be resumed"
	}
	return notice + " for replay; a later run removes it after a day"
}
