package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mrstream/mrstream/internal/system/release"
)

// listedCommands are those of the help, the completions and the manual, in their order.
func listedCommands() []subcommand {
	return []subcommand{
		runCommand, checkCommand, streamingListing(), hadoopHomeCommand, replayCommand, catCommand, splitsCommand,
		completionCommand(), manCommand(), helpCommand(),
	}
}

func commandNames() (names []string) {
	for _, s := range listedCommands() {
		names = append(names, s.name)
	}
	return names
}

func newApp() *cli.App {
	app := &cli.App{
		Name: "mrstream", HideHelp: true, HideVersion: true, SkipFlagParsing: true,
		Commands: []*cli.Command{taskCommand(), asHadoopCommand()},
		Action:   topLevel, ExitErrHandler: func(*cli.Context, error) {},
	}
	for _, s := range listedCommands() {
		app.Commands = append(app.Commands, s.command())
	}
	return app
}

// topLevel gets the command lines that don't start with a command.
func topLevel(c *cli.Context) error {
	switch first := c.Args().First(); {
	case !c.Args().Present():
		fmt.Fprint(os.Stderr, overview())
		return exitStatus(exitUsage)
	case first == "-h" || first == "--help" || first == "-help":
		return printText(overview())
	case first == "--version" || first == "-version" || first == "-V" || first == "version":
		return printText("mrstream " + currentVersion() + "\n")
	default:
		return unknownCommand(first)
	}
}

func printText(text string) error {
	_, err := fmt.Print(text)
	return err
}

// version is set by scripts/release, through the linker.
var version string

func currentVersion() string {
	return cmp.Or(version, strings.TrimPrefix(release.Version(), "v"))
}

func helpCommand() subcommand {
	return subcommand{
		name: "help", operands: "[COMMAND]", summary: "show a command's examples and flags",
		action: func(ctx context.Context, in *invocation) error {
			if len(in.operands) == 0 {
				return printText(overview())
			}
			if !slices.Contains(commandNames(), in.operands[0]) {
				return unknownCommand(in.operands[0])
			}
			return newApp().RunContext(ctx, []string{"mrstream", in.operands[0], "--help"})
		},
	}
}
