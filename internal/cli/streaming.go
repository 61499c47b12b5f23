package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/hadoop"
	"github.com/mrstream/mrstream/internal/report"
	"github.com/mrstream/mrstream/internal/text"
)

func streamingCommand() *cli.Command {
	return &cli.Command{
		Name: "streaming", Usage: "run a Hadoop Streaming command line unchanged",
		SkipFlagParsing: true, HideHelp: true,
		Action: func(c *cli.Context) error { return runStreaming(c.Context, hadoop.TrimLauncher(c.Args().Slice())) },
	}
}

func streamingHelp() string {
	help := hadoop.Usage() + "\nFlags of mrstream run, each given with -D:\n"
	for _, f := range propertyFlags() {
		help += wrap(fmt.Sprintf("  %-32s ", asProperty(f)), presetNote.ReplaceAllString(f.usage, ""))
	}
	return help
}

// presetNote is run's default, which is not always Hadoop's.
var presetNote = regexp.MustCompile(` \(default: .*\)`)

func runStreaming(ctx context.Context, args []string) error {
	if isJob, err := runStreamingTool(ctx, "", args); !isJob {
		return err
	}
	command, err := hadoop.Parse(ctx, args)
	if errors.Is(err, hadoop.ErrHelp) {
		return printText(streamingHelp())
	}
	if err != nil {
		return reportAsHadoop(err)
	}
	in := &invocation{job: command.Job, warnings: command.Warnings}
	run, err := compileStreaming(in, &command)
	if err == nil {
		run, err = runJob(ctx, in, run)
	}
	if err != nil {
		return explainAsHadoop(ctx, command, err, run.Summary)
	}
	if !in.quiet {
		counters := command.Counters(run.Summary)
		run.Summary.Counters = nil // Hadoop's listing has them.
		fmt.Fprint(os.Stderr, summary(run), "mrstream: ", counters)
	}
	return nil
}

// runStreamingTool serves a command line that is no job. The folder is that of hadoop.ParseAtSite.
func runStreamingTool(ctx context.Context, folder string, args []string) (isJob bool, _ error) {
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, streamingHelp())
		return false, exitStatus(exitFailed)
	}
	switch tool := strings.ToLower(args[0]); {
	case tool != "dumptb" && tool != "loadtb":
		return true, nil
	case len(args) != 2:
		return false, reportAsHadoop(usagef("%s takes one path; see mrstream streaming -help", tool))
	case tool == "dumptb":
		return false, reportAsHadoop(hadoop.DumpTypedBytes(ctx, folder, args[1], os.Stdout))
	}
	return false, reportAsHadoop(hadoop.LoadTypedBytes(ctx, folder, args[1], os.Stdin))
}

// compileStreaming applies the flags that were given as properties, shows the warnings, and returns what to run.
func compileStreaming(in *invocation, command *hadoop.Command) (report.Run, error) {
	if err := applyProperties(in, command.Flags); err != nil {
		return report.Run{}, err
	}
	in.announce()
	command.Job = in.job
	job, err := command.Compile()
	if err != nil {
		return report.Run{}, &engine.SetupError{Err: err}
	}
	return report.Run{Command: "streaming", Compiled: job, PackingAdvice: command.PackingAdvice()}, nil
}

// streamingHints returns the advice on a job's error that only Hadoop's users need.
func streamingHints(command hadoop.Command, err error, summary engine.Summary) []string {
	hints := []string{command.ShellHint(err), flagHint(err, summary.Kept != nil && summary.Kept.Resumable)}
	return slices.DeleteFunc(hints, func(hint string) bool { return hint == "" })
}

// explainAsHadoop reports a job's error, adds hints for Hadoop's users, and runs any debug command.
func explainAsHadoop(ctx context.Context, command hadoop.Command, err error, summary engine.Summary) error {
	status := reportAsHadoop(err)
	for _, hint := range streamingHints(command, err, summary) {
		fmt.Fprintln(os.Stderr, "mrstream: hint:", hint)
	}
	if err := command.Debug(ctx, err, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "mrstream: warning: the debug command:", text.Printable(err.Error()))
	}
	return status
}

// reportAsHadoop prints an error, and returns Hadoop's exit status for it.
func reportAsHadoop(err error) error {
	if err == nil {
		return nil
	}
	if status := printError(err); status > exitSignals {
		return exitStatus(status)
	}
	return exitStatus(hadoop.ExitStatus(err))
}

// streamingListing describes the command that has Hadoop's parser in place of ours.
func streamingListing() subcommand {
	own := streamingCommand()
	var options []flag
	for _, o := range hadoop.Options() {
		options = append(options, flag{name: o.Name, value: o.Value, usage: o.Usage})
	}
	return subcommand{
		name: own.Name, summary: own.Usage, operands: "[generic options] -input PATH -output DIR [options]",
		examples: []string{"mrstream streaming -input logs -output out -mapper ./m.py -reducer ./r.py"},
		groups:   []flagGroup{{"Options", options}}, foreign: own,
	}
}
