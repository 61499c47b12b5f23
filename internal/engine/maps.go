package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
)

func (s *stepRun) mapPhase() error {
	r := s.run
	division := s.holdRuns(r.Budget.Maps(s.step, s.sources))
	defer r.held.Shut()
	p := &phaseRun{Phase: s.maps(), step: s, share: division.Share, tasks: len(s.sources)}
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
	p.slots = r.inFlight(division.Slots, p.tasks)
	p.tellSlots(division)
	r.console.beginPhase(p.Phase, total, p.tasks)
	queue := &mapQueue{phase: p, sources: s.sources, maxStreams: r.cutters(division.Slots)}
	queue.changed = sync.NewCond(&queue.mu)
	defer queue.close()
	return blameInput(p.execute(len(s.sources), queue.next))
}

// A mapQueue hands out a step's map tasks in input order.
//
// A stream has no goroutine of its own. A free slot cuts the next chunk, lets go of the stream,
// and maps the chunk while another slot cuts. Slots take the earliest stream that is free, and
// open a later source only when none is. So one stream feeds all slots, many are decoded side by
// side, and no more are open than there are slots.
//
// On a cluster a file is cut by a task, and becomes a stream once that has listed its chunks.
type mapQueue struct {
	phase      *phaseRun
	sources    []plan.Source
	maxStreams int
	chunks     atomic.Int64

	mu       sync.Mutex
	changed  *sync.Cond
	watching sync.Once
	noted    []format.Layout
	unopened int       // the first source that no slot has taken
	streams  []*stream // in input order
	cutting  int       // files that are with the nodes to be cut
}

// next returns the next task that has no result yet, or nil.
func (q *mapQueue) next(ctx context.Context) (t *attempts.Task, err error) {
	for t == nil && err == nil {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		switch index, s := q.take(ctx); {
		case s != nil:
			t, err = q.nextChunk(ctx, s)
		case index == len(q.sources):
			return nil, context.Cause(ctx)
		case q.isCutOnNode(q.sources[index]):
			t, err = q.cutOnNode(index)
		default:
			t, err = q.wholeSource(index)
		}
	}
	return t, err
}

// take returns a stream to take a chunk from, or else the index of a source to send off whole.
func (q *mapQueue) take(ctx context.Context) (int, *stream) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for ctx.Err() == nil {
		if i := slices.IndexFunc(q.streams, func(s *stream) bool { return !s.busy }); i >= 0 {
			q.streams[i].busy = true
			return q.streams[i].index, q.streams[i]
		}
		index := q.unopened
		if index == len(q.sources) && len(q.streams)+q.cutting > 0 || len(q.streams) >= q.maxStreams {
			q.wait(ctx)
			continue
		}
		q.unopened = min(index+1, len(q.sources))
		switch {
		case index == len(q.sources) || !q.sources[index].IsStream():
			return index, nil
		case q.isCutOnNode(q.sources[index]):
			q.cutting++
			return index, nil
		}
		s := &stream{index: index, busy: true}
		q.streams = append(q.streams, s)
		return index, s
	}
	return len(q.sources), nil
}

// wait ends with the context too, since a task that fails to cut its file tells the queue nothing.
func (q *mapQueue) wait(ctx context.Context) {
	q.watching.Do(func() {
		context.AfterFunc(ctx, func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			q.changed.Broadcast()
		})
	})
	q.changed.Wait()
}

func (q *mapQueue) release(s *stream, ended bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s.busy = false
	if ended {
		q.streams = slices.DeleteFunc(q.streams, func(open *stream) bool { return open == s })
	}
	if ended && s.cutter != nil {
		s.cutter.Close()
	}
	q.changed.Broadcast()
}

func (q *mapQueue) close() {
	for len(q.streams) > 0 {
		q.release(q.streams[0], true)
	}
}

func (q *mapQueue) newSpec(index, chunk int, splits []format.Split) task.Spec {
	q.noteLayout(splits[0])
	spec := q.phase.newSpec(task.Map, index)
	spec.ID.Chunk, spec.Number, spec.Maps = chunk, taskNumber(index, chunk, len(q.sources)), q.phase.tasks
	spec.Splits, spec.Mapper = splits, q.sources[index].Mapper
	return spec
}

// noteLayout tells once of each layout that suffers from being cut. A stream's is not known to the plan.
func (q *mapQueue) noteLayout(split format.Split) {
	advice := split.File.Layout.Advice()
	if advice.Harm == "" || split.IsFirst() {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if !slices.Contains(q.noted, split.File.Layout) {
		q.noted = append(q.noted, split.File.Layout)
		q.phase.step.run.console.notef("%s is %s, and is cut into several tasks as plain text, so %s; add %s",
			split.File.Name, advice.What, advice.Harm, advice.Flag)
	}
}

// wholeSource returns a source's only task, or nil if that is done.
func (q *mapQueue) wholeSource(index int) (*attempts.Task, error) {
	step, source := q.phase.step, q.sources[index]
	spec := q.newSpec(index, 0, source.Splits)
	if step.run.ledger.Has(spec.ID) {
		step.run.console.advance(source.Size())
		step.run.console.taskDone()
		return nil, q.phase.printCachedSource(index)
	}
	defer q.phase.endSource(index)
	t, err := q.phase.newTask(spec, step.mapFingerprint(source))
	step.cache.keep(t)
	return t, err
}
