package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
	"golang.org/x/sync/errgroup"
)

// reasons counts the tasks that are redone, by why.
type reasons map[string]int

// review drops the kept results of a step that don't match the job or have lost files that are
// still needed. A finished step doesn't need its runs, nor its parts once the next has mapped them.
func (s *stepRun) review() error {
	if s.reviewed {
		return nil
	}
	s.reviewed, s.inputGone = true, false
	s.skips = attempts.Skips{Allowed: s.run.SkipBad}
	if s.previous != nil {
		s.skips.Used = s.previous.skips.Used
		if err := s.takeInput(); err != nil {
			return err
		}
	}
	if !s.run.resumed {
		return nil
	}
	if err := s.dropStale(); err != nil {
		return err
	}
	if used, err := s.isUsedUp(); used || err != nil {
		return err
	}
	if err := s.verify(s.lastPhase(), needs{parts: true}); err != nil || s.step.Shuffle == nil {
		return err
	}
	finished, err := s.finished()
	if err == nil && finished {
		err = s.verify(s.maps(), needs{})
	}
	if err == nil {
		finished, err = s.finished()
	}
	if err != nil || finished {
		return err
	}
	return cmp.Or(s.verify(s.maps(), needs{runs: true}), s.verify(s.merges(), needs{runs: true}))
}

// isUsedUp reports whether the step is finished, with its side files intact, and the next step
// has no more use for its parts.
func (s *stepRun) isUsedUp() (bool, error) {
	if s.isLast() {
		return false, nil
	}
	if err := cmp.Or(s.verify(s.maps(), needs{}), s.verify(s.reduces(), needs{})); err != nil {
		return false, err
	}
	if finished, err := s.finished(); !finished {
		return false, err
	}
	next := s.run.steps[s.step.Number]
	next.reviewed = false
	if err := next.review(); err != nil {
		return false, err
	}
	return next.mapped()
}

// dropStale drops the results whose fingerprints are not those of the job's tasks. Reducers can be
// judged only once all maps are done.
func (s *stepRun) dropStale() error {
	err := s.eachEntry(func(e *ledger.Entry) {
		s.skips.Used += len(e.Result.Skipped)
		if e.ID.Reduce && s.step.Shuffle != nil {
			return
		}
		reason := "the inputs changed"
		if !e.ID.Reduce && e.ID.Index < len(s.sources) {
			source := s.sources[e.ID.Index]
			program := s.run.programs[mapperOf(s.step, source.Mapper)]
			reason = cmp.Or(e.Fingerprint.Difference(s.mapFingerprint(source), describeFiles(source)), program.appeared(e.Fingerprint))
		}
		if reason == "" && s.skips.Used > s.skips.Allowed {
			reason = "more records were skipped than --skip-bad-records now allows"
		}
		if reason != "" {
			s.drop(e, reason)
		}
	})
	if err != nil || s.step.Shuffle == nil {
		return err
	}
	if mapped, err := s.mapped(); !mapped {
		return err
	}
	input, err := s.mapOutput()
	if err != nil {
		return err
	}
	return s.dropStaleReduces(input.fingerprint)
}

func describeFiles(source plan.Source) string {
	first, last := source.File().Name, source.Splits[len(source.Splits)-1].File.Name
	if first == last {
		return first
	}
	return "one of the files from " + first + " to " + last
}

func (s *stepRun) dropStaleReduces(now ledger.Fingerprint) error {
	program := s.run.programs[reducerOf(s.step)]
	return s.run.ledger.Each(s.reduces(), func(e *ledger.Entry) error {
		if reason := cmp.Or(e.Fingerprint.Difference(now, "the map output"), program.appeared(e.Fingerprint)); reason != "" {
			s.drop(e, reason)
		}
		return nil
	})
}

// reviewReduces runs once the maps are done, since reducers must have read those very runs.
func (s *stepRun) reviewReduces(now ledger.Fingerprint) error {
	if err := s.dropStaleReduces(now); err != nil {
		return err
	}
	return s.tellReuse(s.reduces())
}

// needs says which of a result's files must be intact. Its side files always must.
type needs struct {
	parts, runs bool
	// suspect is a run that a task could not read.
	suspect string
}

// verify drops the results whose files are not as their tasks left them.
func (s *stepRun) verify(phase ledger.Phase, needed needs) error {
	var group errgroup.Group
	var mu sync.Mutex
	group.SetLimit(min(s.run.Budget.Jobs, 8))
	err := s.run.ledger.Each(phase, func(e *ledger.Entry) error {
		group.Go(func() error {
			return bug.Catch(func() error {
				reason, err := s.damage(e, needed)
				if reason != "" {
					mu.Lock()
					defer mu.Unlock()
					s.drop(e, reason)
				}
				return err
			})
		})
		return context.Cause(s.run.ctx)
	})
	return cmp.Or(group.Wait(), err)
}

// damage says why a result's files will not do, or returns "".
func (s *stepRun) damage(e *ledger.Entry, needed needs) (reason string, err error) {
	r := s.run
	for _, file := range e.Result.Files {
		if file.IsPart() && !needed.parts {
			continue
		}
		err := cmp.Or(context.Cause(r.ctx), file.Verify(r.env.Store))
		if errors.Is(err, fs.ErrNotExist) && file.IsPart() && r.ledger.WasFreed(e.ID, ledger.Freed{Step: e.ID.Step}) {
			return "the output was removed to save disk once the next step had read it", nil
		}
		if errors.Is(err, task.ErrChanged) || errors.Is(err, fs.ErrNotExist) {
			return "an output file is damaged or missing", nil
		}
		if err != nil {
			return "", err
		}
	}
	if !needed.runs {
		return "", nil
	}
	for _, run := range e.Result.Runs {
		switch intact, err := s.isIntact(run, needed.suspect); {
		case err != nil:
			return "", err
		case intact:
		case r.ledger.WasFreed(e.ID, ledger.Freed{Step: e.ID.Step, Runs: true}):
			return "the sorted runs were removed to save disk once the step had finished", nil
		case r.ledger.WasUnsaved(e):
			return "the sorted runs were only in memory when the job ended", nil
		default:
			return "a sorted run is damaged or missing", nil
		}
	}
	return "", nil
}

// drop forgets a result, and frees the disk of its files.
func (s *stepRun) drop(e *ledger.Entry, reason string) {
	r := s.run
	r.ledger.Drop(e.ID)
	s.skips.Used -= len(e.Result.Skipped)
	why := s.mapReasons
	if e.ID.Reduce && s.step.Shuffle != nil {
		why = s.reduceReasons
	}
	if why != nil && e.IsTask() && !e.ID.Merge {
		why[reason]++
	}
	_ = r.env.Store.RemoveEach(slices.DeleteFunc(e.Result.Paths(), func(path string) bool { return !r.work.Holds(path) })) // They are swept in any case.
}

// tellReuse tells the user of a resumed job, once, what a phase reuses and why it redoes the rest.
func (s *stepRun) tellReuse(phase ledger.Phase) error {
	console, why := s.run.console, s.mapReasons
	tasks := fmt.Sprintf(" of %d", len(s.sources))
	if phase.Reduce {
		why, s.reduceReasons, tasks = s.reduceReasons, nil, fmt.Sprintf(" of %d", s.step.Reducers())
	} else if s.mapReasons = nil; slices.ContainsFunc(s.sources, plan.Source.IsStream) {
		tasks = ""
	}
	if !s.run.resumed || why == nil || phase.Reduce && s.step.Shuffle == nil {
		return nil
	}
	checked, err := s.describeChecks(phase)
	if err != nil {
		return err
	}
	noun, prefix := task.ID{Reduce: phase.Reduce}.Phase()+" task", "resume: "+console.stepPrefix(s.step.Number)
	console.notef("%sreused %s%s%s", prefix, text.Count(s.run.ledger.Count(phase), noun), tasks, checked)
	const most = 5
	for i, reason := range slices.Sorted(maps.Keys(why)) {
		if i == most {
			console.notef("%sand more, for %s", prefix, text.Count(len(why)-most, "other reason"))
			break
		}
		console.notef("%sredoing %s: %s", prefix, text.Count(why[reason], noun), reason)
	}
	return nil
}

// describeChecks says what was compared before a phase's results were reused, and what could not be.
func (s *stepRun) describeChecks(phase ledger.Phase) (string, error) {
	if s.run.ledger.Count(phase) == 0 {
		return "", nil
	}
	scripts := map[string]string{}
	err := s.run.ledger.Each(phase, func(e *ledger.Entry) error {
		maps.Copy(scripts, e.Fingerprint.Scripts)
		return nil
	})
	const most = 12
	names := slices.Sorted(maps.Keys(scripts))
	if len(names) > most {
		names = append(names[:most-1], "and "+text.Count(len(names)-most+1, "more file"))
	}
	var unchecked []string
	for key, program := range s.run.programs {
		if key.Phase == phase {
			unchecked = append(unchecked, program.unchecked()...)
		}
	}
	slices.Sort(unchecked)
	unchecked = append(slices.Compact(unchecked), "files that scripts open by themselves")
	checked := append([]string{"inputs", "settings", "command"}, names...)
	return fmt.Sprintf("; checked %s (not checked: %s); name such files with --depends, and give variables that scripts read with --env", strings.Join(checked, ", "), strings.Join(unchecked, "; ")), err
}
