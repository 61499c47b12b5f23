package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/stage"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/internal/workdir"
)

// worthAsking is how long kept work must have taken not to be discarded unasked.
const worthAsking = time.Minute

func newReader(ctx context.Context, step *task.Step, env Env) format.Reader {
	return format.Reader{
		Options: step.Input, Context: ctx, Store: env.Store.With(ctx), Stdin: env.Stdin, Limits: step.Limits,
		Room: memory.NewRoom(ctx, memory.NewGate(), step.Limits.Max),
	}
}

// Plan returns the sources of a job's first step.
func Plan(ctx context.Context, job Job, env Env) ([]plan.Source, error) {
	sources, warnings, err := job.Input.Sources(newReader(ctx, job.Steps[0], env))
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
	if r.TmpDir != "" {
		needed = append(needed, r.TmpDir)
	}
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
	if r.Target.Overwrite || store.IsURL(r.Target.Path) {
		if err := r.Target.CheckInputs(needed); err != nil {
			return err
		}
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

// takeOver decides what becomes of the work that the folder holds.
func (r *run) takeOver(sources []plan.Source) (finished bool, err error) {
	if err := r.claim(); err != nil {
		return false, err
	}
	entries, err := workdir.ReadJournal[entry](r.work)
	if err != nil {
		return false, err
	}
	if entries, err = r.harvest(entries); err != nil {
		return false, err
	}
	r.ledger = newLedger(r, sources)
	if r.Target.Path != "" {
		if err := r.commit.Recover(); err != nil {
			return false, err
		}
		published := r.commit.Published()
		if published != "" && slices.ContainsFunc(entries, func(e entry) bool { return e.Staged == published }) {
			if r.Resume && entries[len(entries)-1].Print.Input == r.ledger.jobPrint {
				return true, nil
			}
			entries = nil
		}
		if err := r.Target.Check(r.env.Store); err != nil {
			return false, err
		}
	}
	var took time.Duration
	for _, e := range entries {
		took = max(took, e.Elapsed)
	}
	switch {
	case r.Resume && r.work.Outdated:
		r.console.notef("%s is from another version of mrstream, so all its work is redone", r.work.Name)
	case r.Resume && len(entries) == 0:
		r.console.notef("%s holds no finished work, so the job starts from the beginning", r.work.Name)
	case !r.Resume && !r.Restart && took > worthAsking:
		return false, fmt.Errorf("%s holds %s of work from an earlier run; add --resume to use it, or --restart to discard it", r.work.Name, text.Duration(took))
	}
	if r.Resume && len(entries) > 0 {
		r.ledger.load(entries, took)
		err = r.work.Sweep(r.ledger.paths())
	} else {
		err = r.work.Clear()
	}
	if err != nil {
		return false, err
	}
	if err := r.work.Prepare(r.TmpDir); err != nil {
		return false, err
	}
	return false, r.ship()
}

// ship makes the folder that tasks run in, and only then can look for their programs.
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

// keepWork leaves what resume and replay need. The disk may be full, so nothing
// here is allowed to hide the job's own error.
func (r *run) keepWork(cause error) {
	var keep []string
	resumable := r.Target.Path != "" && !r.streamed
	if resumable {
		keep = r.ledger.paths()
	}
	failure, _ := errors.AsType[*Failure](cause)
	script, replayable := errors.AsType[*task.ScriptError](cause)
	if replayable {
		keep = append(keep, failure.Spec.Inputs()...)
	} else if r.Target.Path == "" {
		_ = r.work.Remove()
		return
	}
	defer r.work.Close()
	_ = r.work.Sweep(keep)
	if replayable {
		dir, _ := os.Getwd()
		if r.work.SaveFailure(workdir.Failure{Spec: failure.Spec, Role: script.Role, Dir: dir}) == nil {
			failure.Replay = r.work.Name
		}
	}
	r.summary.Kept = &Kept{Name: r.work.Name, Size: r.work.Size(), Resumable: resumable}
}
