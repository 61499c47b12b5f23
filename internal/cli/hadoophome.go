package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/mrstream/mrstream/internal/hadoop"
	"github.com/mrstream/mrstream/internal/hadoop/fsshell"
	"github.com/mrstream/mrstream/internal/hadoop/home"
	"github.com/mrstream/mrstream/internal/system/interrupt"
	"github.com/mrstream/mrstream/internal/text"
)

var hadoopHomeCommand = subcommand{
	name: "hadoop-home", operands: "DIR",
	summary:  "make hadoop, hdfs and mapred commands for existing scripts",
	examples: []string{`eval "$(mrstream hadoop-home ~/hadoop)"`, "hadoop fs -put books /in", "python3 wordcount.py -r hadoop books"},
	action: func(_ context.Context, in *invocation) error {
		if len(in.operands) != 1 || in.operands[0] == "" {
			return usagef("hadoop-home takes one folder, as in mrstream hadoop-home ~/hadoop")
		}
		self, err := os.Executable()
		if err != nil {
			return err
		}
		made, err := home.Make(in.operands[0], self)
		if err != nil {
			return usagef("cannot make %s a Hadoop home: %w", in.operands[0], err)
		}
		return printText("export HADOOP_HOME=" + text.ShellWord(string(made)) + "\nexport PATH=\"$HADOOP_HOME/bin:$PATH\"\n")
	},
}

// A hadoopSubcommand is one that a home's programs have.
type hadoopSubcommand struct {
	programs       []string
	name, operands string
	run            func(ctx context.Context, at home.Home, args []string) error
}

var hadoopSubcommands = []hadoopSubcommand{
	{[]string{"hadoop"}, "fs", "-COMMAND ...", runFileCommand},
	{[]string{"hadoop", "hdfs"}, "dfs", "-COMMAND ...", runFileCommand},
	{[]string{"hadoop"}, "jar", "hadoop-streaming.jar OPTION...", runJar},
	{[]string{"mapred"}, "streaming", "OPTION...", runLoggedStreaming},
	{[]string{"hadoop", "mapred"}, "job", "-kill ID", killJob},
	{[]string{"hadoop", "hdfs", "mapred"}, "version", "", printHadoopVersion},
}

// asHadoopCommand is what a home's programs run.
func asHadoopCommand() *cli.Command {
	return &cli.Command{
		Name: home.Command, Hidden: true, SkipFlagParsing: true, HideHelp: true,
		Action: func(c *cli.Context) error {
			if !c.Args().Present() {
				return usagef("the programs that mrstream hadoop-home makes start this command themselves")
			}
			at, program, err := home.Of(c.Args().First())
			if err != nil {
				return err
			}
			return runAsHadoop(c.Context, at, program, c.Args().Tail())
		},
	}
}

func runAsHadoop(ctx context.Context, at home.Home, program string, args []string) error {
	var configuration string
	for ; len(args) > 1 && (args[0] == "--config" || args[0] == "--loglevel"); args = args[2:] {
		if args[0] == "--config" {
			configuration = args[1]
		}
	}
	usage := fmt.Sprintf("Usage: %s [--config DIR] SUBCOMMAND\nmrstream stands in for Hadoop here, with these subcommands:\n", program)
	for _, s := range hadoopSubcommands {
		if !slices.Contains(s.programs, program) {
			continue
		}
		if len(args) > 0 && args[0] == s.name {
			if err := at.Enter(configuration); err != nil {
				return refuse(exitFailed, "ERROR: %v", err)
			}
			return s.run(ctx, at, args[1:])
		}
		usage += strings.TrimRight("  "+s.name+" "+s.operands, " ") + "\n"
	}
	if len(args) > 0 && slices.Contains([]string{"--help", "-help", "-h"}, args[0]) {
		return printText(usage)
	}
	if len(args) > 0 {
		usage = fmt.Sprintf("ERROR: %s %s is not supported.\n%s", program, text.Printable(args[0]), usage)
	}
	fmt.Fprint(os.Stderr, usage)
	return exitStatus(exitFailed)
}

// refuse prints a line with no colour and no name of ours before it, and returns the status.
func refuse(status int, format string, args ...any) error {
	fmt.Fprintln(os.Stderr, text.Printable(fmt.Sprintf(format, args...)))
	return exitStatus(status)
}

func printHadoopVersion(context.Context, home.Home, []string) error {
	return printText("Hadoop " + home.Version + "\nThis command is run by mrstream " + currentVersion() + "\n")
}

func runFileCommand(ctx context.Context, at home.Home, args []string) error {
	names, args, err := hadoop.OpenNamespace(ctx, at.Files(), args)
	if err != nil {
		return refuse(fsshell.ExitUsage, "fs: %v", err)
	}
	status := fsshell.Run(names, fsshell.Streams{
		In: interrupt.Reader(ctx, os.Stdin), Out: interrupt.Writer(ctx, os.Stdout), Err: os.Stderr, ToTerminal: term.IsTerminal(syscall.Stdout),
	}, args)
	if by, ok := errors.AsType[interrupted](context.Cause(ctx)); ok {
		status = exitSignals + int(by)
	}
	return exitStatus(status)
}

// runJar knows the streaming jar by its name or by the options that follow it. It need not
// exist, since drivers spell out where their cluster had it.
func runJar(ctx context.Context, at home.Home, args []string) error {
	if len(args) == 0 {
		return refuse(fsshell.ExitUsage, "Usage: hadoop jar hadoop-streaming.jar OPTION...")
	}
	jar, args := args[0], args[1:]
	isStreaming := strings.Contains(strings.ToLower(filepath.Base(jar)), "streaming")
	if !isStreaming && (!slices.Contains(args, "-mapper") || !strings.HasPrefix(args[0], "-")) {
		return refuse(fsshell.ExitUsage, "Not a valid JAR: %s; mrstream stands in for the streaming jar only, and runs no other Java program", jar)
	}
	return runLoggedStreaming(ctx, at, hadoop.TrimLauncher(args))
}

func killJob(ctx context.Context, at home.Home, args []string) error {
	switch {
	case len(args) > 0 && args[0] != "-kill":
		return refuse(fsshell.ExitUsage, "ERROR: job %s is not supported; mrstream has only job -kill ID", args[0])
	case len(args) != 2:
		return refuse(fsshell.ExitUsage, "Usage: job -kill ID")
	}
	if err := at.Kill(ctx, args[1]); err != nil {
		return refuse(fsshell.ExitUsage, "%v", err)
	}
	return printText("Killed job " + args[1] + "\n")
}
