package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/sortspill"
)

// mostIndexed bounds the partitions, over all merged runs, whose places go to every reducer.
const mostIndexed = 1 << 20

// A runSequence is a step's runs in order. They may be too many to hold in memory.
type runSequence struct {
	count int
	bytes int64
	each  func(visit func(sortspill.Run) error) error
}

func (s *stepRun) mapRuns(input mapOutput) runSequence {
	return runSequence{input.runs, input.bytes, func(visit func(sortspill.Run) error) error {
		return s.run.ledger.Each(s.maps(), func(e *ledger.Entry) error { return sequenceOf(e.Result.Runs).each(visit) })
	}}
}

func sequenceOf(runs []sortspill.Run) runSequence {
	return runSequence{len(runs), sizeOfRuns(runs), func(visit func(sortspill.Run) error) error {
		for _, run := range runs {
			if err := visit(run); err != nil {
				return err
			}
		}
		return nil
	}}
}

func sizeOfRuns(runs []sortspill.Run) (bytes int64) {
	for i := range runs {
		bytes += runs[i].Size
	}
	return bytes
}

// eachGroup visits neighbouring runs together. A group lasts until its visit ends.
func (all runSequence) eachGroup(rule plan.Grouping, visit func(group []sortspill.Run) error) error {
	var group []sortspill.Run
	var bytes int64
	err := all.each(func(run sortspill.Run) error {
		run.Weights = nil // The budget for the list has no room for them.
		group, bytes = append(group, run), bytes+run.Size
		if !rule.IsFull(len(group), bytes) {
			return nil
		}
		defer func() { group, bytes = group[:0], 0 }()
		return visit(group)
	})
	if err != nil || len(group) == 0 {
		return err
	}
	return visit(group)
}

// readsOverNetwork reports whether each read of a run has to wait for another machine.
func (r *run) readsOverNetwork() bool {
	return r.isRemote() || !stores.TraitsOf(r.work.Runs).OnThisMachine
}

// A merge is one task's group of runs.
type merge struct {
	// place is that of its result in the reducers' list.
	place int
	bytes int64
	// fingerprint rests on the runs' content, as a reducer's does.
	fingerprint ledger.Fingerprint
}

// listRuns returns the runs that reducers read, in order, and reports whether it has merged any.
func (s *stepRun) listRuns(all runSequence) (runs []sortspill.Run, merged bool, err error) {
	r := s.run
	rule := r.Budget.Grouping(all.count, all.bytes, s.step.Reducers(), r.readsOverNetwork())
	var merges []merge
	err = all.eachGroup(rule, func(group []sortspill.Run) error {
		if len(group) > 1 {
			m := merge{place: len(runs), bytes: sizeOfRuns(group)}
			for _, run := range group {
				m.fingerprint.Input = ledger.Digest(m.fingerprint.Input, run.Sum, run.Size)
			}
			merges = append(merges, m)
		}
		runs = append(runs, group[0])
		return nil
	})
	if err == nil {
		err = s.reviewMerges(merges)
	}
	if err != nil || len(merges) == 0 {
		return runs, false, err
	}
	if err := s.mergePhase(all, rule, merges); err != nil {
		return nil, true, err
	}
	return runs, true, r.ledger.Each(s.merges(), func(e *ledger.Entry) error {
		run := e.Result.Runs[0]
		run.Weights = nil
		if len(merges)*s.step.Reducers() > mostIndexed {
			run.Index = nil
		}
		runs[merges[e.ID.Index].place] = run
		return nil
	})
}

// reviewMerges drops the kept results that were made of other runs.
func (s *stepRun) reviewMerges(merges []merge) error {
	r := s.run
	err := r.ledger.Each(s.merges(), func(e *ledger.Entry) error {
		if e.ID.Index >= len(merges) || e.Fingerprint.Input != merges[e.ID.Index].fingerprint.Input {
			s.drop(e, "")
		}
		return nil
	})
	if kept := r.ledger.Count(s.merges()); r.resumed && kept > 0 && s.repairs == 0 {
		r.console.notef("resume: %sreused %s of %d", r.console.stepPrefix(s.step.Number), text.Count(kept, "merge task"), len(merges))
	}
	return err
}

// mergePhase runs the merges that have no result yet. It goes through the runs a second time, as
// slots come free, so that it holds only the groups that are under way.
func (s *stepRun) mergePhase(all runSequence, rule plan.Grouping, merges []merge) error {
	r := s.run
	const ample = 32 << 20 // A group has few runs, and a merge that is short of memory only takes passes.
	division, err := s.besideHeldRuns(r.Budget.Merges(s.step, s.sources, len(merges)), ample)
	if err != nil {
		return err
	}
	p := &phaseRun{Phase: s.merges(), step: s, share: division.Share, tasks: len(merges), slots: r.inFlight(division.Slots, len(merges))}
	var total int64
	for _, m := range merges {
		total += m.bytes
	}
	r.console.beginPhase(p.Phase, total, p.tasks)

	specs := make(chan task.Spec)
	var listing sync.WaitGroup
	var unlisted error
	defer listing.Wait()
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	listing.Go(func() {
		defer close(specs)
		unlisted = bug.Catch(func() error { return p.sendMerges(ctx, all, rule, specs) })
	})
	return p.execute(p.tasks, func(ctx context.Context) (*attempts.Task, error) {
		spec, more := <-specs
		if !more {
			return nil, cmp.Or(context.Cause(ctx), unlisted)
		}
		return p.newTask(spec, merges[spec.ID.Index].fingerprint)
	})
}

func (p *phaseRun) sendMerges(ctx context.Context, all runSequence, rule plan.Grouping, specs chan<- task.Spec) error {
	r, index := p.step.run, 0
	return all.eachGroup(rule, func(group []sortspill.Run) error {
		if len(group) == 1 {
			return nil
		}
		spec := p.newSpec(task.MergeRuns, index)
		spec.Runs, spec.Weight = slices.Clone(group), sizeOfRuns(group)
		index++
		if r.ledger.Has(spec.ID) {
			r.console.advance(spec.Weight)
			r.console.taskDone()
			return nil
		}
		select {
		case specs <- spec:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}
