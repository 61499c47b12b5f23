package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/mrstream/mrstream/internal/check"
	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/report"
	"github.com/mrstream/mrstream/internal/task/stage"
	"github.com/mrstream/mrstream/internal/text"
)

var runCommand = subcommand{
	name: "run", operands: "[INPUT...] [flags] [--then step flags]...",
	summary: "map, sort and reduce files, folders, globs or stdin",
	examples: []string{
		"mrstream run books -m 'python3 words.py' -r 'awk -f sum.awk'",
		"mrstream run 'logs/*.gz' -m 'cut -f1,2' --key 1 --sort 2n -r ./sessions -o out",
		"mrstream run logs -m 'cut -f3' -r @count --then --sort 2nr -r 'head -10'",
	},
	groups: jobFlags, listsVariables: true,
	action: func(ctx context.Context, in *invocation) error {
		job, err := in.compile(ctx)
		if err == nil {
			err = check.RequireSchema(ctx, job, sampleStdin(job))
		}
		if err != nil {
			return err
		}
		run, err := runJob(ctx, in, report.Run{Command: "run", Compiled: job, PackingAdvice: "--pack-files gives each task many files"})
		if err == nil && !in.quiet {
			fmt.Fprint(os.Stderr, summary(run))
		}
		return err
	},
}

// compile returns the job that the flags describe, whose inputs are the operands.
func (in *invocation) compile(ctx context.Context) (engine.Job, error) {
	in.job.Inputs = in.operands
	in.announce()
	job, err := in.job.Compile(ctx)
	if err != nil {
		return job, &engine.SetupError{Err: err}
	}
	return job, nil
}

// runJob runs run.Compiled, and fills in the rest of run. It shows the job's progress and
// messages, and what a failed one has kept, and writes the reports.
func runJob(ctx context.Context, in *invocation, run report.Run) (report.Run, error) {
	reports, err := prepareReports(in, run.Compiled.Ship)
	if err != nil {
		return run, err
	}
	screen := in.screen()
	if readsTerminal(run.Compiled) {
		screen.prompt()
	}
	env := screen.env()
	env.ListAttempts = len(reports) > 0
	env.Store = run.Compiled.OpenStores(ctx)
	run.Summary, err = engine.Run(ctx, run.Compiled, env)
	screen.close()
	_, signalled := errors.AsType[interrupted](err)
	stdoutClosed := errors.Is(err, syscall.EPIPE)
	run.Job, run.Err, run.Interrupted, run.Warnings = in.job, err, signalled || stdoutClosed, screen.warnings
	run.Version, run.OwnTime, run.Cores, run.Environ = currentVersion(), ownTime(), plan.Cores, os.Environ()
	if kept := run.Summary.Kept; kept != nil && !stdoutClosed {
		screen.notice(keptNotice(in.job, *kept))
	}
	// A job that was refused leaves an earlier report as it leaves the earlier output.
	if len(reports) == 0 || !run.Summary.Started {
		return run, err
	}
	return run, writeReports(reports, run)
}

// sampleStdin spares a person typing records for a job that is to be refused.
func sampleStdin(job engine.Job) io.Reader {
	if readsTerminal(job) {
		return strings.NewReader("")
	}
	return os.Stdin
}

func readsTerminal(job engine.Job) bool {
	return (slices.Contains(job.Input.Inputs, format.Stdin) || job.Input.FilesFrom == format.Stdin) && term.IsTerminal(syscall.Stdin)
}

// ownTime returns this process's time on the processor, scripts aside.
func ownTime() time.Duration {
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own) // Fails only for a bad argument.
	return time.Duration(own.Utime.Nano() + own.Stime.Nano())
}

func prepareReports(in *invocation, shipped []stage.Item) (files []report.File, err error) {
	for _, name := range in.reports {
		file, err := report.Prepare(name, in.job, shipped)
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

func keptNotice(job compile.Job, kept engine.Kept) string {
	notice := fmt.Sprintf("kept %s (%s)", kept.Name, text.Size(kept.Size))
	if len(kept.Remote) > 0 {
		notice += ", with " + strings.Join(kept.Remote, " and ")
	}
	switch {
	case kept.Resumable:
		return notice + "; run the same command with --resume to do only what is missing"
	case job.Destination() != "":
		return notice + "; a job that reads stdin or a FIFO cannot be resumed"
	}
	return notice + " for replay; a later run removes it after a day"
}
