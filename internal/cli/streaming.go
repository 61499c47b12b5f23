package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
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
	switch {
	case len(args) == 0:
		fmt.Fprint(os.Stderr, streamingHelp())
		return exitStatus(exitFailed)
	case strings.EqualFold(args[0], "dumptb") || strings.EqualFold(args[0], "loadtb"):
		return reportAsHadoop(convertTypedBytes(ctx, strings.ToLower(args[0]), args[1:]))
	}
	command, err := hadoop.Parse(ctx, args)
	if errors.Is(err, hadoop.ErrHelp) {
		_, err = fmt.Print(streamingHelp())
		return err
	}
	in := &invocation{job: command.Job, warnings: command.Warnings}
	if err == nil {
		err = applyProperties(in, command.Flags)
	}
	if err != nil {
		return reportAsHadoop(err)
	}

	in.announce()
	command.Job = in.job
	job, err := command.Compile()
	if err != nil {
		return explainAsHadoop(ctx, command, &engine.SetupError{Err: err}, false)
	}
	run, err := runJob(ctx, in, report.Run{Command: "streaming", Compiled: job, PackingAdvice: command.PackingAdvice()})
	if err != nil {
		return explainAsHadoop(ctx, command, err, run.Summary.Kept != nil && run.Summary.Kept.Resumable)
	}
	if !in.quiet {
		counters := command.Counters(run.Summary)
		run.Summary.Counters = nil // Hadoop's listing has them.
		fmt.Fprint(os.Stderr, summary(run), "mrstream: ", counters)
	}
	return nil
}

// explainAsHadoop reports a job's error, adds hints for Hadoop's users, and runs any debug command.
func explainAsHadoop(ctx context.Context, command hadoop.Command, err error, resumable bool) error {
	status := reportAsHadoop(err)
	for _, hint := range []string{command.ShellHint(err), flagHint(err, resumable)} {
		if hint != "" {
			fmt.Fprintln(os.Stderr, "mrstream: hint:", hint)
		}
	}
	if err := command.Debug(ctx, err, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "mrstream: warning: the debug command:", text.Printable(err.Error()))
	}
	return status
}

func convertTypedBytes(ctx context.Context, tool string, args []string) error {
	switch {
	case len(args) != 1:
		return usagef("%s takes one path; see mrstream streaming -help", tool)
	case tool == "dumptb":
		return hadoop.DumpTypedBytes(ctx, args[0], os.Stdout)
	}
	return hadoop.LoadTypedBytes(ctx, args[0], os.Stdin)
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
