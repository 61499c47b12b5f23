package cli

import (
	"context"
	"errors"
	"os"

	"github.com/mrstream/mrstream/internal/replay"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/internal/workdir"
)

var replayCommand = subcommand{
	name: "replay", operands: "WORKDIR [flags]",
	summary: "rerun a job's failed task, and find the record that breaks it",
	examples: []string{
		"mrstream replay .out.work",
		"mrstream replay .out.work --save-input in.txt && python3 -m pdb parse.py <in.txt",
	},
	groups: []flagGroup{{"Flags", []flag{
		{name: "save-input", value: "FILE", usage: "only write the task's input to FILE (- for stdout)",
			set: to(asGiven, func(in *invocation) *string { return &in.saveInput })},
	}}},
	action: func(ctx context.Context, in *invocation) (err error) {
		if len(in.operands) != 1 {
			return usagef("replay takes one work folder, such as .out.work; a failed job's report ends with it")
		}
		folder, failure, err := workdir.OpenFailure(in.operands[0])
		if err != nil {
			beside := workdir.For(in.operands[0])
			if _, absent := os.Stat(beside); absent == nil {
				return usagef("%s is a job's output; for its work folder, write mrstream replay %s", in.operands[0], text.ShellWord(beside))
			}
			return usagef("%w", err)
		}
		defer folder.Close()
		if in.saveInput == "" {
			reproduced, err := replay.Narrow(ctx, failure, os.Stdout)
			if err == nil && reproduced {
				err = exitStatus(exitFailed)
			}
			return err
		}
		if in.saveInput == "-" {
			return replay.WriteInput(ctx, failure, os.Stdout)
		}
		file, err := os.OpenFile(in.saveInput, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return usagef("cannot save the input: %w", err)
		}
		return errors.Join(replay.WriteInput(ctx, failure, file), file.Close())
	},
}
