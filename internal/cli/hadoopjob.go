package cli

import (
	"context"
	"errors"
	"os"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/hadoop"
	"github.com/mrstream/mrstream/internal/hadoop/home"
	"github.com/mrstream/mrstream/internal/hadoop/joblog"
	"github.com/mrstream/mrstream/internal/report"
)

// runLoggedStreaming is runStreaming for a home's programs: paths are the site's, and all that is
// said is a record of Hadoop's log.
func runLoggedStreaming(ctx context.Context, at home.Home, args []string) error {
	if isJob, err := runStreamingTool(ctx, at.Files(), args); !isJob {
		return err
	}
	command, err := hadoop.ParseAtSite(ctx, at.Files(), args)
	if errors.Is(err, hadoop.ErrHelp) {
		return printText(streamingHelp())
	}
	log := &joblog.Log{Out: os.Stderr, Mount: command.Mount}
	in := &invocation{job: command.Job, warnings: command.Warnings, display: &display{log: log}}
	var run report.Run
	if err == nil {
		run, err = compileStreaming(in, &command)
	}
	if err == nil {
		run, err = runKillable(ctx, at, in, run)
	}
	if err == nil {
		log.Succeeded(run.Compiled.Steps[0].Shuffle != nil, command.Counters(run.Summary), command.Output)
		return nil
	}
	return logFailure(ctx, log, command, run.Summary, err)
}

// runKillable runs a job under an id by which mapred job -kill can end it.
func runKillable(ctx context.Context, at home.Home, in *invocation, run report.Run) (report.Run, error) {
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	id, release, err := at.Register(kill)
	defer release()
	if err != nil {
		in.display.message(engine.Message{Level: engine.Warning, Text: err.Error()})
	}
	in.display.log.ID = id
	return runJob(ctx, in, run)
}

func logFailure(ctx context.Context, log *joblog.Log, command hadoop.Command, summary engine.Summary, err error) error {
	failed, byTask := errors.AsType[*engine.TaskError](err)
	if byTask {
		log.TaskFailed(failed)
	}
	for _, hint := range streamingHints(command, err, summary) {
		log.Message(engine.Message{Text: "hint: " + hint})
	}
	if err := command.Debug(ctx, err, os.Stderr); err != nil {
		log.Message(engine.Message{Level: engine.Warning, Text: "the debug command: " + err.Error()})
	}
	by, signalled := errors.AsType[interrupted](err)
	switch {
	case !summary.Started:
		log.Refused(command.Refusal(err))
	case signalled || errors.Is(err, home.ErrKilled):
		log.Failed("KILLED", err.Error())
	case byTask:
		log.Failed("FAILED", "Task failed: "+failed.Task())
	default:
		log.Failed("FAILED", err.Error())
	}
	if signalled {
		return exitStatus(exitSignals + int(by))
	}
	return exitStatus(hadoop.ExitStatus(err))
}
