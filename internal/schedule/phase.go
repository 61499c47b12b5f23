package schedule

import (
	"context"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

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
