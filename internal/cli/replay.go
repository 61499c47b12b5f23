package cli

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/engine/workdir"
	"github.com/mrstream/mrstream/internal/replay"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

var replayCommand = subcommand{
	name: "replay", operands: "WORKDIR [flags]",
	summary: "rerun a job's failed task, and find the record that breaks it",
	examples: []string{
		"mrstream replay .out.work",
		"mrstream replay .out.work --debug",
		"mrstream replay .out.work --save-input in.txt && python3 parse.py <in.txt",
	},
	groups: []flagGroup{{"Flags", []flag{
		{name: "debug", usage: "then run the script on it in the foreground; breakpoint() works",
			set: to(asSwitch, func(in *invocation) *bool { return &in.debug })},
		{name: "save-input", value: "FILE", usage: "only write the task's input to FILE (- for stdout)",
			set: to(asGiven, func(in *invocation) *string { return &in.saveInput })},
	}}},
	// Replay remembers these from the job, and takes them so that every command does.
	unlisted: []flagGroup{{"S3", flagsNamed("no-sign-request", "request-payer")}},
	action: func(ctx context.Context, in *invocation) error {
		if len(in.operands) != 1 {
			return usagef("replay takes one work folder, such as .out.work; a failed job's report ends with it")
		}
		if in.debug && in.saveInput != "" {
			return usagef("--save-input runs no script, so --debug does not apply; give only one")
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
		failure.Spec.Access = replayAccess(failure.Spec, in.job)
		if in.saveInput != "" {
			return saveInput(ctx, failure, in.saveInput)
		}
		var reproduced bool
		if in.debug {
			reproduced, err = replay.Debug(ctx, failure)
		} else {
			reproduced, err = replay.Narrow(ctx, failure, os.Stdout)
		}
		if err == nil && reproduced {
			err = exitStatus(exitFailed)
		}
		return err
	},
}

func replayAccess(failed task.Spec, flags compile.Job) store.Access {
	return store.Access{
		Unsigned: failed.Access.Unsigned || flags.NoSignRequest, RequesterPays: failed.Access.RequesterPays || flags.RequestPayer,
		Own: append([]string{failed.Scratch, failed.Staging}, failed.Access.Own...),
	}
}

// saveInput leaves no file that holds less than the whole input.
func saveInput(ctx context.Context, failure workdir.Failure, name string) error {
	if name == "-" {
		return replay.WriteInput(ctx, failure, os.Stdout)
	}
	here, err := syscall.Getwd() // Replay leaves it for the job's folder.
	if err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return usagef("cannot save the input: %w", err)
	}
	err = errors.Join(replay.WriteInput(ctx, failure, file), file.Close())
	if err != nil && os.Chdir(here) == nil {
		_ = os.Remove(name) // The first error says more.
	}
	return err
}
