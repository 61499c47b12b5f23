package engine

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
)

// A stepRun is one step under way.
type stepRun struct {
	run      *run
	step     *task.Step
	previous *stepRun // nil for the first
	sources  []plan.Source
	cache    *mapCache // or nil

	skips attempts.Skips
	// printed is set once any of the step's output has gone to stdout.
	printed bool
	// inputGone is set once the parts of the step before may have been removed.
	inputGone bool
	// repairs counts the times that it has gone back to make lost runs again.
	repairs int
	// files counts the parts and side files that its tasks have made.
	files atomic.Int64

	// reviewed is set while its kept work is known to be good. The reasons say why the rest is redone.
	reviewed                  bool
	mapReasons, reduceReasons reasons
}

func (s *stepRun) maps() ledger.Phase    { return ledger.Phase{Step: s.step.Number} }
func (s *stepRun) reduces() ledger.Phase { return ledger.Phase{Step: s.step.Number, Reduce: true} }
func (s *stepRun) merges() ledger.Phase {
	return ledger.Phase{Step: s.step.Number, Reduce: true, Merge: true}
}

// lastPhase is the one that makes the step's output.
func (s *stepRun) lastPhase() ledger.Phase {
	return ledger.Phase{Step: s.step.Number, Reduce: s.step.Shuffle != nil}
}

// isLast reports whether the step makes the job's output.
func (s *stepRun) isLast() bool { return s.step.Number == len(s.run.steps) }

// prints reports whether a phase's output goes to stdout.
func (s *stepRun) prints(phase ledger.Phase) bool {
	return s.isLast() && phase == s.lastPhase() && s.run.Target.Path == ""
}

// execute runs the tasks that have no result yet, and adds the step to the job's summary.
func (s *stepRun) execute() error {
	err := s.review()
	if err == nil {
		err = s.tellReuse(s.maps())
	}
	if err == nil {
		err = s.runPhases()
	}
	remarks, unread := s.summarize()
	if err = cmp.Or(err, unread); err == nil {
		err = s.tell(remarks)
	}
	if err != nil {
		return err
	}
	return cmp.Or(s.removeRuns(), s.removeInput())
}

func (s *stepRun) runPhases() error {
	if finished, err := s.finished(); finished || err != nil {
		return cmp.Or(err, s.tellReuse(s.reduces()))
	}
	for _, later := range s.run.steps[s.step.Number:] {
		later.reviewed = false // Their input may come out differently.
	}
	if err := s.cache.restore(); err != nil {
		return err
	}
	for ; ; s.repairs++ {
		if err := s.watchFiles(s.maps(), s.mapPhase); err != nil || s.step.Shuffle == nil {
			return err
		}
		// If a reducer script fails, its user may well mend the mapper and resume, which needs the input.
		// So do the maps whose runs kill -9 would lose.
		if !s.run.resumable() || !s.step.Reducer.IsProcess() && len(s.run.held.Unsaved()) == 0 {
			if err := s.removeInput(); err != nil {
				return err
			}
		}
		err := s.watchFiles(s.reduces(), s.reducePhase)
		if task.ClassOf(err) != task.LostRun {
			return err
		}
		if err := s.dropLostRuns(err); err != nil {
			return err
		}
	}
}

// hasSource reports whether all the tasks of a source are done.
func (s *stepRun) hasSource(index int) (bool, error) {
	id, chunks := task.ID{Step: s.step.Number, Index: index}, 1
	if s.sources[index].IsStream() {
		end, err := s.run.ledger.Get(ledger.EndOfStream(s.step.Number, index))
		if end == nil || err != nil {
			return false, err
		}
		chunks = end.Chunks
	}
	for ; id.Chunk < chunks; id.Chunk++ {
		if !s.run.ledger.Has(id) {
			return false, nil
		}
	}
	return true, nil
}

// mapped reports whether all the step's map tasks are done.
func (s *stepRun) mapped() (bool, error) {
	for index := range s.sources {
		if has, err := s.hasSource(index); !has {
			return false, err
		}
	}
	return true, nil
}

// finished reports whether all the step's tasks are done.
func (s *stepRun) finished() (bool, error) {
	if s.run.ledger.Count(s.reduces()) < s.step.Reducers() {
		return false, nil
	}
	return s.mapped()
}

// eachPart visits the parts of a finished step, with the name that each has in an output.
func (s *stepRun) eachPart(visit func(name string, part task.File)) error {
	number, tasks := 0, s.run.ledger.Count(s.lastPhase())
	return s.run.ledger.Each(s.lastPhase(), func(e *ledger.Entry) error {
		if !e.IsTask() {
			return nil
		}
		for _, file := range e.Result.Files {
			if file.IsPart() {
				visit(partName(number, tasks), file)
			}
		}
		number++
		return nil
	})
}

// eachEntry visits the entries of the step's map tasks, then those of its reduce tasks, and then those of any more phases.
func (s *stepRun) eachEntry(visit func(*ledger.Entry), more ...ledger.Phase) (err error) {
	for _, phase := range append([]ledger.Phase{s.maps(), s.reduces()}, more...) {
		err = cmp.Or(err, s.run.ledger.Each(phase, func(e *ledger.Entry) error {
			visit(e)
			return nil
		}))
	}
	return err
}

// takeInput makes the step's sources of the parts of the step before, which has finished.
func (s *stepRun) takeInput() error {
	if s.step.InheritsSeparator {
		sorted, err := s.previous.mapOutput()
		if err != nil {
			return err
		}
		s.step.Inherit(sorted.header)
	}
	var files []format.File
	err := s.previous.eachPart(func(name string, part task.File) {
		files = append(files, s.step.Input.Settle(format.File{
			Name: fmt.Sprintf("step %d's %s", s.step.Number-1, name),
			Path: part.Path, Size: part.Size, Sum: fmt.Sprint(part.Sum), Format: s.step.Input.Format,
		}))
	})
	if err == nil {
		how := plan.Splitting{WholeFiles: s.step.WholeParts, Maps: s.step.Maps, Gather: s.run.mayGather(s.step)}
		how.OneSplitEach = how.Maps > 0 && (s.step.WholeParts || s.step.NeedsFileName())
		s.sources, err = plan.Sources(NewReader(s.run.ctx, s.step, s.run.env), files, how)
	}
	return err
}

// removeInput frees the disk of the parts of the step before. They stay if records were skipped,
// since the list of those names their lines.
func (s *stepRun) removeInput() error {
	if s.previous == nil || s.inputGone || s.skips.Used > s.previous.skips.Used {
		return nil
	}
	s.inputGone = true
	s.run.ledger.NoteFreed(ledger.Freed{Step: s.previous.step.Number})
	var paths []string
	for _, source := range s.sources {
		for _, split := range source.Splits {
			paths = append(paths, split.File.Path)
		}
	}
	return s.run.env.Store.RemoveEach(slices.Compact(paths))
}

// removeRuns frees the disk of what a finished step has no more use for, even on resume.
// No run can go sooner, while it is merged, since a retry or a resumed job reads it again.
func (s *stepRun) removeRuns() error {
	if s.step.Shuffle == nil {
		return nil
	}
	s.run.ledger.NoteFreed(ledger.Freed{Step: s.step.Number, Runs: true})
	const batch = 1000
	var paths []string
	remove := func(e *ledger.Entry) (err error) {
		for _, run := range e.Result.Runs {
			paths = append(paths, run.Name)
		}
		if len(paths) >= batch {
			err, paths = s.run.env.Store.RemoveEach(paths), nil
		}
		return err
	}
	err := cmp.Or(s.run.ledger.Each(s.maps(), remove), s.run.ledger.Each(s.merges(), remove))
	return cmp.Or(err, s.run.env.Store.RemoveEach(paths))
}
