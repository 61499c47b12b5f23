package schedule

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"sync"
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

// A phase is the map or reduce tasks of a step, under way.
type phase struct {
	*stepRun
	ctx      context.Context
	cancel   context.CancelCauseFunc
	share    task.Share
	attempts int
	tasks    int      // 0 if not known beforehand
	printer  *printer // nil unless the phase writes to stdout
}

// runPhase has each of slots workers do its work, until one fails.
func (s *stepRun) runPhase(p *phase, slots, sources int, final bool, work func() error) error {
	p.stepRun = s
	p.ctx, p.cancel = context.WithCancelCause(s.ctx)
	defer p.cancel(nil)
	var workers sync.WaitGroup
	start := func(work func() error) {
		workers.Go(func() {
			if err := work(); err != nil {
				p.cancel(err)
			}
		})
	}
	if final && s.prints() {
		p.printer = newPrinter(p, sources, slots)
		start(p.printer.run)
	}
	for range slots {
		start(work)
	}
	workers.Wait()
	s.executor.EndPhase()
	if p.share.Decoder > 0 {
		debug.FreeOSMemory() // The next phase has the decoders' part of the budget.
	}
	return context.Cause(p.ctx)
}

func (s *stepRun) mapPhase() error {
	slots, share, err := s.Budget.Maps(s.step, s.sources)
	if err != nil {
		return err
	}
	p := &phase{share: share, attempts: s.Attempts, tasks: len(s.sources)}
	var total int64
	sizeKnown := true
	for _, source := range s.sources {
		total += source.Size()
		sizeKnown = sizeKnown && !source.File().Pipe
		if source.IsStream() {
			p.tasks = 0
		}
	}
	if !sizeKnown {
		total = 0
	}
	s.summary.Attempts = slices.Grow(s.summary.Attempts, len(s.sources)+s.step.Reducers())
	s.console.beginPhase(s.step.Number, false, total, p.tasks)
	queue := newMapQueue(p, s.cutters(slots))
	defer queue.close()
	return s.runPhase(p, s.inFlight(slots, p.tasks), len(s.sources), s.step.Shuffle == nil, queue.drain)
}

func (s *stepRun) reducePhase() error {
	maps := s.ledger.results(s.step.Number, false)
	slots, share, err := s.Budget.Reduces(s.step, len(maps))
	if err == nil {
		err = s.ledger.reviewReduces(s)
	}
	if err != nil {
		return err
	}
	runs := make([]sortspill.Run, 0, len(maps))
	var total int64
	for _, result := range maps {
		runs = append(runs, result.Runs...)
		total += result.Totals.SpilledBytes
	}
	p := &phase{share: share, attempts: s.ReduceAttempts, tasks: s.step.Shuffle.Partitions}
	s.console.beginPhase(s.step.Number, true, total, p.tasks)
	print := s.ledger.reducePrint(s)
	bounds, err := s.findBounds(share, runs)
	if err != nil {
		return err
	}
	var next atomic.Int64
	return s.runPhase(p, s.inFlight(slots, p.tasks), p.tasks, true, func() error {
		for {
			partition := int(next.Add(1) - 1)
			if partition >= p.tasks {
				return nil
			}
			spec := p.newSpec(task.ID{Step: s.step.Number, Reduce: true, Index: partition})
			spec.Number, spec.Maps, spec.Runs = partition, len(maps), runs
			spec.From, spec.To = bounds.of(partition)
			if s.ledger.has(spec.ID) {
				s.console.advance(total / int64(p.tasks))
				s.console.taskDone()
				continue
			}
			turn, err := p.printer.enqueue(partition)
			p.printer.endSource(partition)
			if err == nil {
				err = p.runTask(spec, print, turn)
			}
			if err != nil {
				return err
			}
		}
	})
}

func (p *phase) newSpec(id task.ID) task.Spec {
	return task.Spec{
		Step: p.step, ID: id, Job: p.id, Share: p.share, Timeout: p.Timeout, CompressSpills: p.CompressSpills,
		Durable: p.isLast() && !p.Target.NoSync,
		Scratch: p.work.Runs, Parts: p.work.Parts, Staging: p.work.Staging, Logs: p.work.Logs,
	}
}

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

// summarize adds the step's accepted tasks to the job's summary.
func (s *stepRun) summarize() {
	maps, reduces := s.ledger.results(s.step.Number, false), s.ledger.results(s.step.Number, true)
	summary := StepSummary{Maps: len(maps), Reduces: len(reduces)}
	for _, source := range s.sources {
		summary.InputBytes += source.Size()
		for _, split := range source.Splits {
			if split.Start == 0 {
				summary.InputFiles++
			}
		}
	}
	for _, result := range slices.Concat(maps, reduces) {
		summary.Totals.Add(result.Totals)
		for _, counter := range result.Counters {
			_ = s.summary.Counters.Add(counter, s.step.Scripts.CounterLimit) // The ledger has checked the limit.
		}
	}
	if summary.RecordsOut = summary.Totals.ReduceOut; s.step.Shuffle == nil {
		summary.RecordsOut = summary.Totals.MapOut
	}
	if s.step.Shuffle != nil && len(reduces) == s.step.Shuffle.Partitions {
		for _, result := range reduces {
			summary.Partitions = append(summary.Partitions, Partition{result.Totals.ReduceIn, result.Totals.ReduceBytes, result.HotKeys})
		}
	}
	s.summary.Steps = append(s.summary.Steps, summary)
}

func compareIDs(a, b task.ID) int { return cmp.Or(a.Index-b.Index, a.Chunk-b.Chunk) }
