package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/cache"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
)

// A stream is a source whose chunks are being handed out. They come from a cutter on this
// machine, or from the list that a node has made.
type stream struct {
	index  int
	cutter *format.Cutter
	listed []format.Split
	chunks int
	busy   bool
}

// isCutOnNode is false for a pipe, which only this process can read.
func (q *mapQueue) isCutOnNode(source plan.Source) bool {
	return source.IsStream() && q.phase.step.run.isRemote() && !source.File().Pipe
}

// skipIfDone passes over a stream whose tasks all have their results.
func (q *mapQueue) skipIfDone(index int) (bool, error) {
	step := q.phase.step
	done, err := step.hasSource(index)
	if !done {
		return false, err
	}
	step.run.console.advance(q.sources[index].Size())
	return true, q.phase.printCachedSource(index)
}

// nextChunk returns the task of a stream's next chunk. That is nil if the task is done already,
// or the stream has ended.
func (q *mapQueue) nextChunk(ctx context.Context, s *stream) (*attempts.Task, error) {
	ended := true
	defer func() { q.release(s, ended) }()
	step, source := q.phase.step, q.sources[s.index]
	r := step.run
	if s.chunks == 0 && s.listed == nil {
		if done, err := q.skipIfDone(s.index); done || err != nil {
			return nil, err
		}
	}
	split, err := q.cut(ctx, s)
	if err != nil {
		return nil, err
	}
	removeChunk := func() error { return r.env.Store.RemoveEach(split.Copies()) }
	// Only the first chunk may be empty, as an empty file is one split.
	if split.Length == 0 && s.chunks > 0 {
		return nil, cmp.Or(q.endStream(s.index, s.chunks), removeChunk())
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
	t, err := q.phase.newTask(spec, step.mapFingerprint(source))
	step.cache.keep(t)
	accept := t.Accept
	t.Accept = func(result task.Result) error { return cmp.Or(accept(result), removeChunk()) }
	return t, err
}

// cut returns a split of no length at the stream's end.
func (q *mapQueue) cut(ctx context.Context, s *stream) (split format.Split, err error) {
	step, source := q.phase.step, q.sources[s.index]
	r := step.run
	if q.isCutOnNode(source) {
		if s.chunks < len(s.listed) {
			split = s.listed[s.chunks]
		}
		return split, nil
	}
	if s.cutter == nil {
		reader := NewReader(ctx, step.step, r.env)
		reader.Memory, reader.Cores, reader.Progress = q.phase.share.Decoder, min(q.phase.slots, plan.Cores), r.console.advance
		s.cutter, err = source.Open(reader)
		if err != nil {
			return format.Split{}, err
		}
	}
	return s.cutter.Next(fmt.Sprintf("%s/step%d-source%d-%d-%s.chunk", r.work.Runs, q.phase.Step, s.index, s.chunks, r.id))
}

// endStream notes that a stream has had so many chunks, and has no more.
func (q *mapQueue) endStream(index, chunks int) error {
	step := q.phase.step
	q.phase.endSource(index)
	end := ledger.Entry{ID: ledger.EndOfStream(q.phase.Step, index), Fingerprint: step.mapFingerprint(q.sources[index]), Chunks: chunks}
	step.cache.put(end.ID, cache.Entry{Chunks: chunks})
	return step.run.record(end)
}

// cutOnNode returns the task that cuts a file, or nil if all its chunks are mapped. A file that
// may be one chunk goes as that chunk's map task, which only cuts it if it is more.
func (q *mapQueue) cutOnNode(index int) (t *attempts.Task, err error) {
	if done, err := q.skipIfDone(index); done || err != nil {
		q.cutEnded(nil)
		return nil, err
	}
	step, source := q.phase.step, q.sources[index]
	spec := q.newSpec(index, 0, source.Splits)
	spec.Quota, spec.MostChunks = source.Quota(), plan.MaxTasks
	if source.Size() > source.ChunkSize || step.run.ledger.Has(spec.ID) {
		spec.Kind = task.Cut
		t = &attempts.Task{Spec: spec}
	} else {
		t, err = q.phase.newTask(spec, step.mapFingerprint(source))
		step.cache.keep(t)
	}
	acceptMap := t.Accept
	t.Accept = func(result task.Result) error {
		if len(result.Chunks) > 0 {
			q.cutEnded(&stream{index: index, listed: spec.Chunks(result)})
			return nil
		}
		defer q.cutEnded(nil)
		q.chunks.Add(1)
		result.OnlyChunk = nil
		if err := acceptMap(result); err != nil {
			return err
		}
		return q.endStream(index, 1)
	}
	return t, err
}

// cutEnded takes the stream of chunks that a node has cut, if any are left to map.
func (q *mapQueue) cutEnded(s *stream) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.cutting--
	if s != nil {
		at, _ := slices.BinarySearchFunc(q.streams, s.index, func(open *stream, index int) int { return open.index - index })
		q.streams = slices.Insert(q.streams, at, s)
	}
	if s != nil || q.cutting == 0 {
		q.changed.Broadcast()
	}
}

// blameInput reports a file that a node could not cut as this machine would have: no map task had begun.
func blameInput(err error) error {
	failed, ok := errors.AsType[*TaskError](err)
	if ok && failed.Spec.IsUncut() && task.ClassOf(failed.Err) == task.Input {
		return failed.Err
	}
	return err
}
