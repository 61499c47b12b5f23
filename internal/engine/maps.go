package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/cache"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
)

func (s *stepRun) mapPhase() error {
	r := s.run
	division := r.Budget.Maps(s.step, s.sources)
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
	return p.execute(len(s.sources), queue.next)
}

// A mapQueue hands out a step's map tasks in input order.
//
// A stream has no goroutine of its own. A free slot cuts the next chunk, lets go of the stream,
// and maps the chunk while another slot cuts. Slots take the earliest stream that is free, and
// open a later source only when none is. So one stream feeds all slots, many are decoded side by
// side, and no more are open than there are slots.
type mapQueue struct {
	phase      *phaseRun
	sources    []plan.Source
	maxStreams int
	chunks     atomic.Int64

	mu       sync.Mutex
	changed  *sync.Cond
	noted    []format.Layout
	unopened int // the first source that no slot has taken
	streams  []*stream
}

type stream struct {
	index  int
	cutter *format.Cutter
	chunks int
	busy   bool
}

// next returns the next task that has no result yet, or nil.
func (q *mapQueue) next(ctx context.Context) (t *attempts.Task, err error) {
	for t == nil && err == nil {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		switch index, s := q.take(); {
		case s != nil:
			t, err = q.nextChunk(ctx, s)
		case index < len(q.sources):
			t, err = q.wholeSource(index)
		default:
			return nil, nil
		}
	}
	return t, err
}

// take returns a stream to cut from, or else the index of a source to map whole.
func (q *mapQueue) take() (int, *stream) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for {
		if i := slices.IndexFunc(q.streams, func(s *stream) bool { return !s.busy }); i >= 0 {
			q.streams[i].busy = true
			return q.streams[i].index, q.streams[i]
		}
		index := q.unopened
		if index == len(q.sources) && len(q.streams) > 0 || len(q.streams) == q.maxStreams {
			q.changed.Wait() // Whoever is cutting lets go, even when the job fails.
			continue
		}
		q.unopened = min(index+1, len(q.sources))
		if index == len(q.sources) || !q.sources[index].IsStream() {
			return index, nil
		}
		s := &stream{index: index, busy: true}
		q.streams = append(q.streams, s)
		return index, s
	}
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

// nextChunk cuts a chunk of a stream, and returns its task. That is nil if the task is done
// already, or the stream has ended.
func (q *mapQueue) nextChunk(ctx context.Context, s *stream) (*attempts.Task, error) {
	ended := true
	defer func() { q.release(s, ended) }()
	step, source := q.phase.step, q.sources[s.index]
	r := step.run
	if s.cutter == nil {
		if has, err := step.hasSource(s.index); has || err != nil {
			r.console.advance(source.Size())
			return nil, cmp.Or(err, q.phase.printCachedSource(s.index))
		}
	}
	path := fmt.Sprintf("%s/step%d-source%d-%d-%s.chunk", r.work.Runs, q.phase.Step, s.index, s.chunks, r.id)
	removeChunk := func() error { return r.env.Store.Remove(path) }
	split, err := q.cut(ctx, s, path)
	if err != nil {
		return nil, err
	}
	fingerprint := step.mapFingerprint(source)
	// Only the first chunk may be empty, as an empty file is one split.
	if split.Length == 0 && s.chunks > 0 {
		q.phase.endSource(s.index)
		end := ledger.Entry{ID: ledger.EndOfStream(q.phase.Step, s.index), Fingerprint: fingerprint, Chunks: s.chunks}
		step.cache.put(end.ID, cache.Entry{Chunks: s.chunks})
		return nil, cmp.Or(r.record(end), removeChunk())
	}
	if q.chunks.Add(1) > plan.MaxTasks {
		return nil, plan.ErrTooManyTasks
	}
	spec := q.newSpec(s.index, s.chunks, []format.Split{split})
	s.chunks++
	ended = false
	if r.ledger.Has(spec.ID) {
		return nil, cmp.Or(q.phase.printCached(spec.ID), removeChunk())
	}
	t, err := q.phase.newTask(spec, fingerprint)
	step.cache.keep(t)
	accept := t.Accept
	t.Accept = func(result task.Result) error { return cmp.Or(accept(result), removeChunk()) }
	return t, err
}

func (q *mapQueue) cut(ctx context.Context, s *stream, path string) (_ format.Split, err error) {
	if s.cutter == nil {
		step := q.phase.step
		reader := NewReader(ctx, step.step, step.run.env)
		reader.Memory, reader.Progress = q.phase.share.Decoder, step.run.console.advance
		s.cutter, err = q.sources[s.index].Open(reader)
		if err != nil {
			return format.Split{}, err
		}
	}
	return s.cutter.Next(path)
}
