package schedule

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"github.com/mrstream/mrstream/internal/store"
)

// A printer puts tasks' output on stdout in order. The task whose turn it is writes
// straight through; the others write to disk until theirs comes. Where a task may be
// run again, it keeps to the disk until it has succeeded.
//
// A nil printer, and the nil turns that it gives, do nothing.
type printer struct {
	*phase
	stdout     io.Writer
	holdBack   bool
	maxBacklog int64

	mu      sync.Mutex
	changed *sync.Cond
	queues  []turnQueue // one for each source
	current int
	turns   int
	backlog int64 // the bytes of finished tasks that wait
}

type turnQueue struct {
	turns []*turn
	ended bool
}

// backlogPerSlot keeps tasks from filling the disk while stdout is slow.
const backlogPerSlot = 64 << 20

// A StdoutError is a failure to write results.
type StdoutError struct{ Err error }

func (e *StdoutError) Error() string { return "cannot write the results: " + e.Err.Error() }
func (e *StdoutError) Unwrap() error { return e.Err }

func newPrinter(p *phase, sources, slots int) *printer {
	pr := &printer{
		phase: p, stdout: store.InterruptibleWriter(p.ctx, p.env.Stdout), queues: make([]turnQueue, sources),
		holdBack: p.attempts > 1 || p.SkipBad > 0, maxBacklog: int64(slots) * backlogPerSlot,
	}
	pr.changed = sync.NewCond(&pr.mu)
	context.AfterFunc(p.ctx, func() { pr.update(func() {}) })
	return pr
}

func (p *printer) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

// await waits, with the lock held, until ready or the end of the phase.
func (p *printer) await(ready func() bool) error {
	for p.ctx.Err() == nil && !ready() {
		p.changed.Wait()
	}
	return context.Cause(p.ctx)
}

// enqueue returns the turn of a source's next task.
func (p *printer) enqueue(source int) (*turn, error) {
	if p == nil {
		return nil, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	queue := &p.queues[source]
	if err := p.await(func() bool { return p.backlog < p.maxBacklog || source == p.current && len(queue.turns) == 0 }); err != nil {
		return nil, err
	}
	p.turns++
	t := &turn{printer: p, path: filepath.Join(p.work.Scratch, fmt.Sprintf("held-%d.out", p.turns))}
	queue.turns = append(queue.turns, t)
	p.changed.Broadcast()
	return t, nil
}

// endSource says that a source has no more tasks.
func (p *printer) endSource(source int) {
	if p != nil {
		p.update(func() { p.queues[source].ended = true })
	}
}

// run prints turn after turn, until the last has finished.
func (p *printer) run() error {
	for {
		t, err := p.head()
		if t == nil {
			return err
		}
		if !p.holdBack {
			err = t.goDirect()
		}
		p.mu.Lock()
		if err == nil {
			err = p.await(func() bool { return t.finished })
		}
		p.mu.Unlock()
		if err == nil {
			err = t.goDirect()
		}
		if err != nil {
			return err
		}
		p.update(func() {
			queue := &p.queues[p.current]
			queue.turns, p.backlog = queue.turns[1:], p.backlog-t.counted
		})
	}
}

func (p *printer) head() (*turn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; p.current < len(p.queues); p.current++ {
		p.changed.Broadcast()
		queue := &p.queues[p.current]
		if err := p.await(func() bool { return len(queue.turns) > 0 || queue.ended }); err != nil {
			return nil, err
		}
		if len(queue.turns) > 0 {
			return queue.turns[0], nil
		}
	}
	return nil, nil
}

func (p *printer) Write(data []byte) (int, error) {
	p.printed.Store(true)
	n, err := p.stdout.Write(data)
	if err != nil {
		p.cancel(&StdoutError{err}) // The task is not to blame.
		err = context.Cause(p.ctx)
	}
	return n, err
}

// A turn is one task's place in the output.
type turn struct {
	printer *printer
	path    string

	mu     sync.Mutex
	direct bool
	file   *store.File
	held   int64

	finished bool // guarded by the printer's lock, as is counted
	counted  int64
}

func (t *turn) Write(data []byte) (n int, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.direct {
		return t.printer.Write(data)
	}
	if t.file == nil {
		if t.file, err = t.printer.env.Store.Create(t.path); err != nil {
			return 0, err
		}
	}
	t.held += int64(len(data))
	return t.file.Write(data)
}

func (t *turn) closeFile() (err error) {
	if t.file != nil {
		err, t.file = t.file.Close(), nil
	}
	return err
}

// goDirect prints what is held, and lets the task write through from then on.
func (t *turn) goDirect() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := t.closeFile()
	if files := t.printer.env.Store; err == nil && t.held > 0 {
		if err = files.CopyTo(t.printer, t.path); err == nil {
			err = files.Remove(t.path)
		}
	}
	if err != nil {
		t.printer.cancel(err) // Before the task can write past the gap.
	}
	t.held, t.direct = 0, true
	return err
}

// discard drops what a failed attempt wrote.
func (t *turn) discard() error {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held = 0
	return t.closeFile()
}

// release closes the file of a task that has not finished.
func (t *turn) release() {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		_ = t.closeFile() // The job is failing already.
	}
}

func (t *turn) finish() error {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	err, held := t.closeFile(), t.held
	t.mu.Unlock()
	if err == nil {
		t.printer.update(func() { t.finished, t.counted, t.printer.backlog = true, held, t.printer.backlog+held })
	}
	return err
}
