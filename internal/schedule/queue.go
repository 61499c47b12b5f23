package schedule

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/task"
)

// A mapQueue hands out a step's map tasks in input order.
//
// A stream has no reader of its own: a worker cuts the next chunk, lets go of the
// stream, and maps the chunk while another worker cuts. Workers take the earliest
// stream that is free, and open a later source only when none is. So one stream feeds
// all workers, many are decoded side by side, and no more are open than there are workers.
type mapQueue struct {
	*phase
	mu         sync.Mutex
	changed    *sync.Cond
	next       int
	streams    []*stream
	maxStreams int
	chunks     int
}

type stream struct {
	index  int
	cutter *format.Cutter
	chunks int
	busy   bool
}

func newMapQueue(p *phase, maxStreams int) *mapQueue {
	q := &mapQueue{phase: p, maxStreams: maxStreams}
	q.changed = sync.NewCond(&q.mu)
	return q
}

// drain runs tasks until there are no more.
func (q *mapQueue) drain() error {
	for {
		if err := context.Cause(q.ctx); err != nil {
			return err
		}
		var err error
		switch index, s := q.take(); {
		case s != nil:
			err = q.mapChunk(s)
		case index < len(q.sources):
			err = q.mapSource(index)
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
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
		if q.next == len(q.sources) && len(q.streams) > 0 || len(q.streams) == q.maxStreams {
			q.changed.Wait() // Whoever is cutting lets go, even when the job fails.
			continue
		}
		index := q.next
		if q.next = min(index+1, len(q.sources)); index == len(q.sources) || !q.sources[index].IsStream() {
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
	if s.busy = false; ended {
		q.streams = slices.DeleteFunc(q.streams, func(open *stream) bool { return open == s })
		if s.cutter != nil {
			s.cutter.Close()
		}
	}
	q.changed.Broadcast()
}

func (q *mapQueue) close() {
	for len(q.streams) > 0 {
		q.release(q.streams[0], true)
	}
}

func (q *mapQueue) mapSpec(index, chunk int, splits []format.Split) task.Spec {
	spec := q.newSpec(task.ID{Step: q.step.Number, Index: index, Chunk: chunk})
	spec.Number, spec.Maps = taskNumber(index, chunk, len(q.sources)), q.tasks
	spec.Splits, spec.Mapper = splits, q.sources[index].Mapper
	return spec
}

func (q *mapQueue) mapSource(index int) error {
	source := q.sources[index]
	spec := q.mapSpec(index, 0, source.Splits)
	if q.ledger.has(spec.ID) {
		q.console.advance(source.Size())
		q.console.taskDone()
		return nil
	}
	turn, err := q.printer.enqueue(index)
	if err != nil {
		return err
	}
	q.printer.endSource(index)
	return q.runTask(spec, q.ledger.mapPrint(q.stepRun, source), turn)
}

func (q *mapQueue) mapChunk(s *stream) error {
	source := q.sources[s.index]
	if s.cutter == nil && q.ledger.hasSource(q.stepRun, s.index) {
		q.console.advance(source.Size())
		q.release(s, true)
		return nil
	}
	print := q.ledger.mapPrint(q.stepRun, source)
	spec, turn, more, err := q.cut(s)
	if err != nil {
		q.cancel(q.explain(err)) // Before the next worker finds the queue empty.
	}
	q.release(s, !more)
	switch {
	case err != nil:
		return context.Cause(q.ctx)
	case !more:
		q.printer.endSource(s.index)
		err = q.ledger.add(entry{ID: endOf(spec.ID), Print: print, Chunks: spec.ID.Chunk})
	case !q.ledger.has(spec.ID):
		err = q.runTask(spec, print, turn)
	}
	if err != nil {
		return err
	}
	return q.env.Store.Remove(q.chunkPath(spec.ID.Index, spec.ID.Chunk))
}

func (q *mapQueue) chunkPath(source, chunk int) string {
	return fmt.Sprintf("%s/step%d-source%d-%d-%s.chunk", q.work.Runs, q.step.Number, source, chunk, q.id)
}

// cut cuts a stream's next chunk. Only the first may be empty, as an empty file is one split.
func (q *mapQueue) cut(s *stream) (spec task.Spec, t *turn, more bool, err error) {
	if source := q.sources[s.index]; s.cutter == nil {
		reader := q.reader(q.step)
		reader.Store = reader.Store.With(q.ctx)
		reader.Context, reader.Memory, reader.Progress = q.ctx, q.share.Decoder, q.console.advance
		if s.cutter, err = source.Open(reader); err != nil {
			return spec, nil, false, err
		}
	}
	split, err := s.cutter.Next(q.chunkPath(s.index, s.chunks))
	spec = q.mapSpec(s.index, s.chunks, []format.Split{split})
	if err != nil || split.Length == 0 && s.chunks > 0 {
		return spec, nil, false, err
	}
	s.chunks++
	q.mu.Lock()
	q.chunks++
	tooMany := q.chunks > plan.MaxTasks
	q.mu.Unlock()
	if tooMany {
		return spec, nil, false, plan.ErrTooManyTasks
	}
	t, err = q.printer.enqueue(s.index)
	return spec, t, err == nil, err
}
