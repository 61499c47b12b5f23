package schedule

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"github.com/mrstream/mrstream/internal/interrupt"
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
		phase: p, stdout: interrupt.Writer(p.ctx, p.env.Stdout), queues: make([]turnQueue, sources),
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
