// Package printer puts the output of tasks on stdout in task order, although they run side by
// side. The task that is next in order writes straight through. The others write to a file, which is
// printed once those before them are.
package printer

import (
	"context"
	"io"
	"sync"

	"github.com/mrstream/mrstream/internal/store/stores"
)

// Options describe a printer.
type Options struct {
	Stdout io.Writer
	// Store and Folder take the output that has to wait.
	Store  stores.Set
	Folder string
	// Sources is the number of sequences of tasks. All of one is printed before the next.
	Sources int
	// HoldBack prints nothing of an attempt before its Commit. It must be set if a task can
	// have more than one attempt.
	HoldBack bool
	// Slots is how many tasks run at once.
	Slots int
	// Filter, if set, stands between each task and Stdout. Only one of its writers is in use at a time.
	Filter func(source int, stdout io.Writer) io.Writer
	// Fail is called with the printer's first error, before any task hears of it. It must end
	// the printer's context.
	Fail func(error)
}

const (
	// backlogPerSlot bounds how far finished tasks get ahead of a slow one.
	backlogPerSlot = 64 << 20
	// placeCost is what a finished task adds to the backlog however little it printed, since
	// its place in the queue takes memory.
	placeCost = 16 << 10
	// freeBytes may wait on disk even while stdout's reader takes nothing.
	freeBytes = 4 << 20
)

// A Printer prints one phase's output.
type Printer struct {
	Options
	ctx context.Context

	mu      sync.Mutex
	changed *sync.Cond
	queues  []queue // one for each source
	current int     // the source that is being printed
	files   int
	// onDisk is all the output that waits, and backlog that of finished tasks.
	onDisk, backlog int64
	// writesBegun and writesEnded count the writes to stdout.
	writesBegun, writesEnded int64
}

type queue struct {
	places []*Place
	ended  bool
}

// A StdoutError is a failure to write results.
type StdoutError struct{ Err error }

func (e *StdoutError) Error() string { return "cannot write the results: " + e.Err.Error() }
func (e *StdoutError) Unwrap() error { return e.Err }

// New returns a printer, all of whose waits end with the context.
func New(ctx context.Context, options Options) *Printer {
	p := &Printer{Options: options, ctx: ctx, queues: make([]queue, options.Sources)}
	p.changed = sync.NewCond(&p.mu)
	context.AfterFunc(ctx, func() { p.update(func() {}) })
	return p
}

// Enqueue returns the place of a source's next task. It waits while the backlog is full, unless
// that task is the next to be printed.
func (p *Printer) Enqueue(source int) (*Place, error) {
	queue, place := &p.queues[source], &Place{printer: p, source: source}
	return place, p.when(func() bool {
		return p.backlog < int64(p.Slots)*backlogPerSlot || source == p.current && len(queue.places) == 0
	}, func() { queue.places = append(queue.places, place) })
}

// EndSource says that a source has no more tasks.
func (p *Printer) EndSource(source int) { p.update(func() { p.queues[source].ended = true }) }

// Run prints task after task, and returns when the last source has ended and is printed.
func (p *Printer) Run() error {
	for source := range p.queues {
		p.update(func() { p.current = source })
		if err := p.printSource(&p.queues[source]); err != nil {
			return err
		}
	}
	return nil
}

func (p *Printer) printSource(queue *queue) error {
	for {
		var place *Place
		err := p.when(func() bool { return len(queue.places) > 0 || queue.ended }, func() {
			if len(queue.places) > 0 {
				place = queue.places[0]
			}
		})
		if place == nil {
			return err
		}
		if err := p.when(func() bool { return place.output != nil }, nil); err != nil {
			return err
		}
		if err := place.output.goDirect(); err != nil {
			return err
		}
		err = p.when(func() bool { return place.finished }, func() {
			queue.places[0] = nil
			queue.places = queue.places[1:]
			p.backlog -= place.backlog
		})
		if err != nil {
			return err
		}
	}
}

// when waits until ready, and then makes a change, if there is one, without letting go of the lock.
func (p *Printer) when(ready func() bool, change func()) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.ctx.Err() == nil && !ready() {
		p.changed.Wait()
	}
	err := context.Cause(p.ctx)
	if err == nil && change != nil {
		change()
		p.changed.Broadcast()
	}
	return err
}

func (p *Printer) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

// awaitReader is called before a write to disk, and waits for the write to stdout that is under
// way, if any. So tasks stop when the reader does, but not when an earlier task is merely slow.
func (p *Printer) awaitReader() error {
	p.mu.Lock()
	begun := p.writesBegun
	p.mu.Unlock()
	return p.when(func() bool { return p.onDisk < freeBytes || p.writesEnded >= begun }, nil)
}

// Printed reports whether anything has gone to stdout.
func (p *Printer) Printed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.writesBegun > 0
}

// stdout is the printer's only way to Stdout.
type stdout struct{ *Printer }

func (p stdout) Write(data []byte) (int, error) {
	p.mu.Lock()
	p.writesBegun++
	p.mu.Unlock()
	n, err := p.Stdout.Write(data)
	p.update(func() { p.writesEnded++ })
	if err != nil {
		p.Fail(&StdoutError{err}) // The task is not to blame.
		err = context.Cause(p.ctx)
	}
	return n, err
}
