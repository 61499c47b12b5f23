package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/stage"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/workdir"
)

// NewReader returns a reader of a step's input for use outside any task.
func NewReader(ctx context.Context, step *task.Step, env Env) format.Reader {
	return format.Reader{
		Options: step.Input, Context: ctx, Store: env.Store.With(ctx), Stdin: env.Stdin, Limits: step.Limits,
		Room: memory.NewRoom(ctx, memory.NewGate(), step.Limits.Max),
	}
}

// Plan returns the sources of a job's first step.
func Plan(ctx context.Context, job Job, env Env) ([]plan.Source, error) {
	sources, warnings, err := job.Input.Sources(NewReader(ctx, job.Steps[0], env))
	for _, warning := range warnings {
		env.Message(Message{Level: Warning, Text: warning})
	}
	return sources, err
}

// prepare finds all that can be found before a task runs, and only then touches earlier
// work. It reports finished for a job that was killed just after its commit.
func (r *run) prepare() (sources []plan.Source, finished bool, err error) {
	if r.Target.Path != "" && !r.Resume {
		if err := r.Target.Check(r.env.Store); err != nil {
			return nil, false, err
		}
	}
	if sources, err = Plan(r.ctx, r.Job, r.env); err != nil {
		return nil, false, err
	}
	r.Steps[len(r.Steps)-1].Output.Unescape = escapes(r.Steps, sources)
	r.countUploads()
	if err := r.checkSources(sources); err != nil {
		return nil, false, err
	}
	if r.Target.Path == "" {
		r.work, err = workdir.OpenPrivate(r.env.Store, r.privateParent())
	} else if r.work, err = workdir.Open(r.env.Store, workdir.For(r.Target.Path)); errors.Is(err, workdir.ErrBusy) {
		err = fmt.Errorf("another job is writing %s (%w); wait for it, or choose another output", r.Target.Path, err)
	}
	if err != nil {
		return nil, false, err
	}
	finished, err = r.takeOver(sources)
	switch {
	case finished:
		r.console.notef("the job had already finished: %s is complete", r.Target.Path)
		err = r.work.Remove()
	case err != nil && r.work.IsUnused():
		_ = r.work.Remove() // The first error says more.
	case err != nil:
		r.work.Close()
	}
	return sources, finished, err
}

// escapes reports whether the last step's lines stem from records whose line breaks and
// backslashes were escaped on their way in.
func escapes(steps []*task.Step, sources []plan.Source) bool {
	isBinary := func(step *task.Step) bool { return step.Mappers[0].In.Framing != record.Lines }
	if isBinary(steps[len(steps)-1]) {
		return false
	}
	return slices.ContainsFunc(steps, isBinary) || slices.ContainsFunc(sources, func(source plan.Source) bool {
		name := cmp.Or(source.File().Format, steps[0].Input.Format)
		return name == format.SeqFile || name == format.XML || name == format.Fixed || steps[0].Input.Delimiter != ""
	})
}

func (r *run) checkSources(sources []plan.Source) error {
	needed := []string{"."}
	for _, source := range sources {
		for _, split := range source.Splits {
			if split.File.Pipe && r.Resume {
				return fmt.Errorf("%s can be read only once, so the job cannot be resumed; run it without --resume, or save the input to a file first", split.File.Name)
			}
			if split.File.Pipe && r.Cluster != nil {
				return fmt.Errorf("%s can be read only on this machine, and only once; save it to a file that the nodes can see, or run the job here", split.File.Name)
			}
			if r.streamed = r.streamed || split.File.Pipe; split.Start == 0 {
				needed = append(needed, split.File.Path)
			}
		}
	}
	if err := workdir.CheckPaths(r.Target, needed, r.Ship, r.TmpDir); err != nil {
		return err
	}
	for _, step := range r.Steps {
		if _, _, err := r.Budget.Maps(step, sources); err != nil {
			return err
		}
		if step.Shuffle != nil {
			if _, _, err := r.Budget.Reduces(step, len(sources)); err != nil {
				return err
			}
		}
		sources = nil
	}
	return nil
}

// ship makes the folder that each attempt gets a copy of, and only then can look for the programs.
func (r *run) ship() error {
	if r.Ship == nil {
		return nil
	}
	dir := filepath.Join(r.work.Path, "tasks")
	if err := r.env.Store.Remove(dir); err != nil {
		return err
	}
	if err := stage.Build(dir, r.Ship); err != nil {
		return err
	}
	for _, step := range r.Steps {
		step.Scripts.Dir = dir
		if err := step.CheckPrograms(); err != nil {
			return err
		}
	}
	return nil
}
