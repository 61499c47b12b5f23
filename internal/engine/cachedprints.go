package engine

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/engine/cache"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

// keepPrinted is keep for a task that prints. What it printed becomes its entry's one part.
func (c *mapCache) keepPrinted(t *attempts.Task) {
	r, id, accept, newOutput := c.step.run, t.Spec.ID, t.Accept, t.NewOutput
	var accepted *task.Result
	t.Accept = func(result task.Result) error {
		accepted = &result
		return accept(result)
	}
	t.NewOutput = func() attempts.Output {
		path := filepath.Join(r.work.Scratch, fmt.Sprintf("step%d-map-%05d-chunk%d-printed%d.out", id.Step, id.Index, id.Chunk, c.outputs.Add(1)))
		o := &copiedOutput{Output: newOutput(), cache: c, id: id, accepted: &accepted, part: task.File{Path: path}}
		o.file, o.err = r.env.Store.Create(path)
		return o
	}
}

// A copiedOutput also writes what an attempt prints to a file. If that fails, only the entry is lost.
type copiedOutput struct {
	attempts.Output
	cache *mapCache
	id    task.ID
	// accepted stays nil for a task that has only cut its file.
	accepted **task.Result

	part task.File
	file *stores.Writer
	err  error
}

func (o *copiedOutput) Write(data []byte) (int, error) {
	if o.err == nil {
		_, o.err = o.file.Write(data)
		o.part.Size += int64(len(data))
	}
	return o.Output.Write(data)
}

func (o *copiedOutput) Commit() error {
	defer o.removeCopy()
	if err := o.Output.Commit(); err != nil || *o.accepted == nil {
		return err
	}
	if o.err == nil {
		o.err, o.file = o.file.Close(), nil
	}
	if o.cache.warn(o.err); o.err == nil {
		result := **o.accepted
		result.Files = append(slices.Clone(result.Files), o.part)
		o.cache.put(o.id, cache.Entry{Result: result})
	}
	return nil
}

func (o *copiedOutput) Discard() {
	o.removeCopy()
	o.Output.Discard()
}

func (o *copiedOutput) removeCopy() {
	if o.file != nil {
		o.file.Abort()
	}
	_ = o.cache.step.run.env.Store.Remove(o.part.Path) // Or else it goes with the work folder.
}

// printCachedSource prints the tasks of a source that came from the cache whole, if the phase prints.
func (p *phaseRun) printCachedSource(index int) error {
	defer p.endSource(index)
	for id := (task.ID{Step: p.Step, Index: index}); p.printer != nil && p.step.run.ledger.Has(id); id.Chunk++ {
		if err := p.printCached(id); err != nil {
			return err
		}
	}
	return nil
}

// printCached gives a task that came from the cache its place on stdout, if the phase prints.
func (p *phaseRun) printCached(id task.ID) error {
	if p.printer == nil {
		return nil
	}
	r := p.step.run
	e, err := r.ledger.Get(id)
	if err != nil {
		return err
	}
	place, err := p.printer.Enqueue(id.Index)
	if err != nil {
		return err
	}
	output := place.NewOutput()
	for _, file := range e.Result.Files {
		if file.IsPart() && err == nil {
			err = cmp.Or(r.env.Store.CopyTo(output, file.Path), r.env.Store.Remove(file.Path))
		}
	}
	if err != nil {
		output.Discard()
		return err
	}
	return output.Commit()
}
