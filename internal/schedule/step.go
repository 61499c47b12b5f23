package schedule

import (
	"errors"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/tally"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

// A stepRun is one step under way.
type stepRun struct {
	*run
	step    *task.Step
	sources []plan.Source
	printed atomic.Bool
	// reducesWhy holds the reasons for redoing reducers until they can be told.
	reducesWhy reasons
}

// maxRepairs bounds how often a step goes back to its maps, should a disk keep losing runs.
const maxRepairs = 2

// execute returns the results of the tasks that made the step's output, in order.
func (s *stepRun) execute() ([]*task.Result, error) {
	defer s.summarize()
	err := s.ledger.review(s)
	for repairs := 0; err == nil && !s.ledger.finished(s); repairs++ {
		if err = s.mapPhase(); err != nil || s.step.Shuffle == nil {
			break
		}
		err = s.reducePhase()
		if !errors.Is(err, sortspill.ErrDamaged) || repairs == maxRepairs || s.streamed || s.printed.Load() {
			break
		}
		s.console.warnf("%v; running its map task again", err)
		if s.prints() {
			for _, e := range s.ledger.phase(s.step.Number, true) {
				s.ledger.drop(e, "", nil) // What it printed was held, and is gone.
			}
		}
		err = s.ledger.dropDamaged(s, false, nil)
	}
	if err == nil {
		err = s.accept()
	}
	return s.ledger.results(s.step.Number, s.step.Shuffle != nil), err
}

// isLast reports whether the step makes the job's output.
func (s *stepRun) isLast() bool { return s.step.Number == len(s.Steps) }

// prints reports whether the step's output goes to stdout.
func (s *stepRun) prints() bool { return s.isLast() && s.Target.Path == "" }

// accept takes in what a finished step's tasks have to tell.
func (s *stepRun) accept() error {
	maps := s.ledger.results(s.step.Number, false)
	var oddities tally.Oddities
	var bad []task.BadRecord
	var kept int64
	for _, result := range slices.Concat(maps, s.ledger.results(s.step.Number, true)) {
		oddities.Add(result.Oddities)
		bad, kept = append(bad, result.Skipped...), kept+result.Totals.MapIn
		for _, file := range result.Files {
			if file.Name != "" && s.Target.Path == "" {
				oddities.Note(tally.DroppedSideFiles, 1, func() string { return file.Name })
			}
		}
	}
	for _, odd := range oddities {
		s.console.warnf("%s%s", s.console.stepPrefix(s.step.Number), describe(odd, s.step))
	}
	if len(bad) > 0 && kept == 0 {
		return errors.New("the mapper failed on every record, so none was skipped; run the job without --skip-bad-records to see why")
	}
	if err := s.resolve(bad); err != nil {
		return err
	}
	return s.removeRuns(maps)
}

// removeRuns frees the disk of what a finished step has no more use for, even on resume.
// Dropping a run's pages takes a while, so all cores share the work.
func (s *stepRun) removeRuns(maps []*task.Result) error {
	var group errgroup.Group
	group.SetLimit(plan.Cores)
	var objects []string
	for _, result := range maps {
		for _, run := range result.Runs {
			if store.IsURL(run.Name) {
				objects = append(objects, run.Name)
			} else {
				group.Go(func() error { return s.env.Store.Remove(run.Name) })
			}
		}
	}
	group.Go(func() error { return s.env.Store.Objects.Remove(objects...) })
	return group.Wait()
}
