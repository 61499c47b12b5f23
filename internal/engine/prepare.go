package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/engine/workdir"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
)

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
	r.lastStep().step.Output.Unescape = escapes(r.Steps, sources)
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
