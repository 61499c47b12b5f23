package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/mrstream/mrstream/internal/executor/batch"
	"github.com/mrstream/mrstream/internal/system/bug"
)

// taskCommand is what a cluster's nodes run. Its operands stay the same in every
// version, so that any build can tell that it is the wrong one.
func taskCommand() *cli.Command {
	return &cli.Command{
		Name: "task", Hidden: true, SkipFlagParsing: true, HideHelp: true,
		Action: func(c *cli.Context) error {
			args := c.Args().Slice()
			if len(args) != 3 {
				return usagef("mrstream starts the task command itself, on a cluster's nodes; see --executor in mrstream run --help")
			}
			return bug.Catch(func() error {
				return batch.RunBatch(c.Context, args[0], args[1], args[2])
			})
		},
	}
}
