package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/engine/workdir"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
)

// NewReader returns a reader of a step's input for use outside any task.
func NewReader(ctx context.Context, step *task.Step, env Env) format.Reader {
	return format.Reader{
		Options: step.Input, Context: ctx, Store: env.Store.With(ctx), Stdin: env.Stdin, Limits: step.Limits,
		Room: memory.NewRoom(ctx, memory.NewGate(), step.Limits.Max),
	}
}

// Plan returns the sources of a job's first step, and notes their header in that step if it picks columns.
// It calls skipped for each damaged file that is left out.
func Plan(ctx context.Context, job Job, env Env, skipped func(plan.BadFile)) ([]plan.Source, error) {
	if how := &job.Input.Splitting; how.Maps > 0 {
		how.OneSplitEach = job.Steps[0].NeedsFileName()
	} else if how.Pack && !how.Upfront && job.Steps[0].NeedsFileName() {
		how.Pack = false
		env.Message(Message{Level: Note, Text: "--pack-files is not applied, because the mapper reads $mapreduce_map_input_file and so needs a task for each file; --with-filename needs none"})
	}
	job.Input.Splitting.Gather = job.mayGather(job.Steps[0])
	if warning := job.Steps[0].UnusedFileWarning(); warning != "" {
		env.Message(Message{Level: Warning, Text: warning})
	}
	reader := NewReader(ctx, job.Steps[0], env)
	reader.Memory = job.Budget.Memory
	request := job.Request()
	request.Skipping.Tell = skipped
	request.Skipping.Note = func(note string) { env.Message(Message{Level: Note, Text: note}) }
	sources, warnings, err := request.Sources(&reader)
	job.Steps[0].Input = reader.Options
	if err == nil {
		err = plan.KeepTypes(&job.Steps[len(job.Steps)-1].Output, reader, sources)
	}
	if note := job.Input.Splitting.MissedMaps(sources); note != "" {
		env.Message(Message{Level: Note, Text: note})
	}
	if partsRecords(job.Steps[0], sources) {
		warnings = append(warnings, "without a mapper, each line of a record is sorted by itself; give a mapper that prints each record as one line")
	}
	warnings = append(warnings, scatteredLines(job.Steps, sources)...)
	for _, warning := range warnings {
		env.Message(Message{Level: Warning, Text: warning})
	}
	return sources, err
}

// mayGather reports whether nothing but speed depends on which files share the step's map tasks.
// The cache keeps an entry for each task, and the search for bad records gives up on a task that has no good one.
func (j Job) mayGather(step *task.Step) bool {
	return step.HidesMapTasks() && j.SkipBad == 0 && (j.Cache == "" || step.Number > 1)
}

// partsRecords reports whether a step would sort records of several lines as they are.
func partsRecords(step *task.Step, sources []plan.Source) bool {
	return step.Input.Multiline.HasRecords() && step.Shuffle != nil && !step.Shuffle.IsRandom() && slices.ContainsFunc(sources, func(source plan.Source) bool {
		mapper := step.Mappers[source.Mapper]
		return !mapper.IsProcess() && mapper.In.IsText()
	})
}

// prepare finds all that can be found before a task runs, and only then touches earlier
// work. It reports finished for a job that was killed just after its commit.
func (r *run) prepare() (finished bool, err error) {
	if err := r.checkPortable(); err != nil {
		return false, err
	}
	if r.Target.Path != "" && !r.Resume {
		if err := r.Target.Check(r.env.Store); err != nil {
			return false, err
		}
	}
	for _, note := range r.Notes {
		r.console.notef("%s", note)
	}
	if r.isRemote() {
		r.Input.Skipping.Nodes = &plan.Nodes{CanRead: r.nodesCanRead, FindDamage: r.findDamage}
	}
	sources, err := Plan(r.ctx, r.Job, r.env, func(bad plan.BadFile) { r.summary.BadFiles = append(r.summary.BadFiles, bad) })
	if err == nil && r.isRemote() {
		err = plan.Locate(r.env.Store, sources)
	}
	if err != nil {
		return false, err
	}
	r.steps[0].sources = sources
	r.Steps[len(r.Steps)-1].Output.Unescape = escapes(r.Steps, sources)
	r.planWriting(sources)
	r.countUploads()
	if err := cmp.Or(r.checkSources(sources), r.checkNames(sources), r.Budget.Check(r.Steps, sources, r.writing)); err != nil {
		return false, err
	}
	r.programs = newPrograms(r.Steps, r.Ship)
	if err := cmp.Or(r.addDepends(), r.openCache()); err != nil {
		return false, err
	}
	if err := r.openWork(); err != nil {
		return false, err
	}
	err = bug.Catch(func() (err error) {
		finished, err = r.takeOver()
		return err
	})
	switch {
	case finished:
		r.console.notef("the job had already finished: %s is complete", r.Target.Path)
		err = r.removeWork()
	case err != nil && r.work.IsUnused():
		_ = r.removeWork() // The first error says more.
	case err != nil:
		r.closeWork()
	}
	return finished, err
}

// escapes reports whether the last step's lines stem from records whose line breaks and
// backslashes were escaped on their way in.
func escapes(steps []*task.Step, sources []plan.Source) bool {
	isBinary := func(step *task.Step) bool { return step.Mappers[0].In.Framing != record.Lines }
	if isBinary(steps[len(steps)-1]) {
		return false
	}
	return slices.ContainsFunc(steps, isBinary) || slices.ContainsFunc(sources, func(source plan.Source) bool {
		return steps[0].Input.Escapes(source.File())
	})
}

// checkNames refuses what would stop the commit of a file for each input, and that the plan cannot know.
func (r *run) checkNames(sources []plan.Source) error {
	if r.Input.Naming == nil {
		return nil
	}
	var names []string
	for _, source := range sources {
		names = append(names, source.Name)
	}
	return cmp.Or(r.Budget.CheckFiles(int64(len(names))), r.Target.CheckDistinct(names))
}

func (r *run) checkSources(sources []plan.Source) error {
	needed := []string{"."}
	if list := r.Input.FilesFrom; list != "" && list != format.Stdin {
		needed = append(needed, list)
	}
	for _, bad := range r.summary.BadFiles {
		needed = append(needed, bad.Name)
	}
	for _, source := range sources {
		for _, split := range source.Splits {
			if split.File.Pipe && r.Resume {
				return fmt.Errorf("%s can be read only once, so the job cannot be resumed; run it without --resume, or save the input to a file first", split.File.Name)
			}
			if split.File.Pipe && r.isRemote() && r.sharesDisk() {
				return fmt.Errorf("%s can be read only on this machine, and only once; save it to a file that the nodes can see, or run the job here", split.File.Name)
			}
			r.streamed = r.streamed || split.File.Pipe
			if split.Start == 0 {
				needed = append(needed, split.File.Path)
			}
		}
	}
	return workdir.CheckPaths(r.Target, needed, r.Ship, r.TmpDir)
}
