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

	"github.com/mrstream/mrstream/internal/dialect"
	"github.com/mrstream/mrstream/internal/hadoop"
	"github.com/mrstream/mrstream/internal/schedule"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/text"
)

func streamingCommand() *cli.Command {
	return &cli.Command{
		Name: "streaming", Usage: "run a Hadoop Streaming command line unchanged",
		SkipFlagParsing: true, HideHelp: true,
		Action: func(c *cli.Context) error { return runStreaming(c.Context, hadoop.TrimLauncher(c.Args().Slice())) },
	}
}

// propertyFlags returns the flags of run that no option or property of Hadoop's stands in the place of.
func propertyFlags() []flag {
	others := []string{"split-size", "max-record", "skip-long-records", "overwrite", "no-sync", "report", "quiet"}
	return slices.Concat(
		slices.DeleteFunc(runCommand.flags(), func(f flag) bool { return !slices.Contains(others, f.name) }),
		resourceFlags.flags, faultFlags.flags, clusterFlags.flags)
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

func asProperty(f flag) string {
	if f.value == "" {
		return "mrstream." + f.name + "=true"
	}
	return "mrstream." + f.name + "=" + f.value
}

func runStreaming(ctx context.Context, args []string) error {
	switch {
	case len(args) == 0:
		fmt.Fprint(os.Stderr, streamingHelp())
		return exitStatus(exitFailed)
	case strings.EqualFold(args[0], "dumptb") || strings.EqualFold(args[0], "loadtb"):
		return reportAsHadoop(convertTypedBytes(ctx, strings.ToLower(args[0]), args[1:]))
	}
	command, err := hadoop.Parse(store.Store{}.With(ctx), args)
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

	run, err := runJob(ctx, in, schedule.Run)
	if err == nil {
		if !in.quiet {
			run.Result.Counters = nil // Hadoop's listing has them.
			fmt.Fprint(os.Stderr, summary(run), "mrstream: ", command.Counters(run.Summary))
		}
		return nil
	}
	status := reportAsHadoop(err)
	for _, hint := range []string{command.ShellHint(err), flagHint(err, run.Result.Resumable)} {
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

// applyProperties lets -D mrstream.NAME win over Hadoop's own settings.
func applyProperties(in *invocation, given []hadoop.Flag) error {
	flags := propertyFlags()
	for _, property := range given {
		i := slices.IndexFunc(flags, func(f flag) bool { return f.name == property.Name })
		if i < 0 {
			return usagef("unknown property mrstream.%s; mrstream streaming -help lists the flags that it takes", property.Name)
		}
		if isSwitch := flags[i].value == ""; isSwitch && strings.EqualFold(property.Value, "false") {
			continue
		} else if isSwitch && !strings.EqualFold(property.Value, "true") {
			return usagef("mrstream.%s is true or false, not %s", property.Name, property.Value)
		}
		if err := flags[i].set(in, property.Value); err != nil {
			return usagef("mrstream.%s: %w", property.Name, err)
		}
		switch property.Name {
		case "attempts":
			dialect.Of(&in.job).ReduceAttempts = 0
		case "split-size":
			dialect.Of(&in.job).Splitting.Size, in.job.SplitSize = in.job.SplitSize, 0
		}
	}
	return nil
}

var flagMention = regexp.MustCompile(`--[a-z-]+`)

// flagHint respells the flags of run that a failure's messages advise.
func flagHint(err error, resumable bool) string {
	mentioned := flagMention.FindAllString(err.Error(), -1)
	var spellings []string
	for _, f := range propertyFlags() {
		if slices.Contains(mentioned, "--"+f.name) || resumable && f.name == "resume" {
			spellings = append(spellings, "--"+f.name+" is -D "+asProperty(f))
		}
	}
	if len(spellings) == 0 {
		return ""
	}
	return "here " + strings.Join(spellings, ", and ") + ", before the other options"
}
