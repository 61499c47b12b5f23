package shuffle

import (
	"errors"
	"io"
	"sync"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/system/bug"
)

// Lanes say how a reducer's ranges of keys are merged side by side, and written in order.
type Lanes struct {
	// Count is how many ranges are merged at once.
	Count int
	// RangeSize is how many bytes of runs make a range. With one lane, all is one range.
	RangeSize int64
	// Pages is how much of a range's output may wait for its turn. Past that, its merge waits.
	Pages int
}

// A Range writes the output of some keys, and counts their records.
type Range func(out io.Writer, counts *Counts) error

const (
	// Handing over a page may wake a thread, so pages are larger than a renderer's own block.
	pageSize = 512 << 10
	// Beside the pages that wait, a range has one that is being filled and one that is being written.
	pagesInUse = 2
)

// OneLane lets a merge go on while its output is written.
var OneLane = Lanes{Count: 1, Pages: 2}

// window is how many ranges may be begun and not yet written. The extra ones keep the lanes
// busy while the oldest is written.
func (l Lanes) window() int {
	if l.Count == 1 {
		return 1
	}
	return l.Count + 2
}

func (l Lanes) pageMemory() int64 { return int64(l.window()*(l.Pages+pagesInUse)) * pageSize }

// Write runs the ranges that next gives, until that is nil, and passes their output on to out from
// the caller's goroutine. It stops at the first error in the order of the ranges, and calls stop
// so that the later ones end early. Total must have been started.
func (l Lanes) Write(out io.Writer, total *Counts, next func() (Range, error), stop func()) error {
	slab, err := memory.Alloc(int(l.pageMemory()))
	if err != nil {
		return err
	}
	defer memory.Free(slab)
	pages, stopped := &pagePool{unused: slab}, make(chan struct{})
	toWrite, toMerge := make(chan *rangeOutput, l.window()-1), make(chan *rangeOutput, l.window())
	var running sync.WaitGroup
	var unwritten *rangeOutput
	defer func() {
		close(stopped)
		stop()
		running.Wait()
		if unwritten != nil {
			total.append(&unwritten.counts) // A reducer that stops reading has been given some of it.
		}
	}()

	running.Go(func() {
		defer close(toWrite)
		defer close(toMerge)
		for {
			r := &rangeOutput{pages: pages, full: make(chan []byte, l.Pages), stopped: stopped}
			r.err = bug.Catch(func() (err error) {
				r.merge, err = next()
				return err
			})
			isLast := r.merge == nil || r.err != nil
			select {
			case toWrite <- r:
			case <-stopped:
				return
			}
			if isLast {
				close(r.full)
				return
			}
			toMerge <- r // Lanes take ranges in order, so the oldest always has one.
		}
	})
	for range l.Count {
		running.Go(func() {
			for r := range toMerge {
				r.fill()
			}
		})
	}
	for r := range toWrite {
		if err := r.drain(out); err != nil {
			unwritten = r
			return err
		}
		if panicked, ok := errors.AsType[*bug.Error](r.err); ok {
			panic(panicked)
		}
		total.append(&r.counts)
		if r.err != nil {
			return r.err
		}
	}
	return nil
}

// A rangeOutput holds what one range has written, until that is passed on.
type rangeOutput struct {
	merge   Range
	pages   *pagePool
	open    []byte
	full    chan []byte
	stopped <-chan struct{}
	// These are set before full is closed.
	counts Counts
	err    error
}

var errStopped = errors.New("an earlier range has failed")

func (r *rangeOutput) fill() {
	defer close(r.full)
	r.err = bug.Catch(func() error {
		r.open = r.pages.take()
		err := r.merge(r, &r.counts)
		// A page may end inside a record, so even a range that has failed passes on all that it wrote.
		if unsent := r.send(); err == nil {
			return unsent
		}
		return err
	})
}

func (r *rangeOutput) drain(out io.Writer) error {
	for page := range r.full {
		if len(page) > 0 {
			if _, err := out.Write(page); err != nil {
				return err
			}
		}
		r.pages.put(page)
	}
	return nil
}

func (r *rangeOutput) Write(p []byte) (int, error) {
	for written := 0; ; {
		n := copy(r.open[len(r.open):cap(r.open)], p[written:])
		r.open, written = r.open[:len(r.open)+n], written+n
		if cap(r.open)-len(r.open) >= pageSize/8 {
			return written, nil
		}
		if err := r.send(); err != nil {
			return written, err
		}
		r.open = r.pages.take()
	}
}

// AvailableBuffer is as that of a bufio.Writer: what is appended to it is written without a copy.
func (r *rangeOutput) AvailableBuffer() []byte { return r.open[len(r.open):] }

func (r *rangeOutput) send() error {
	select {
	case <-r.stopped:
		return errStopped
	default:
	}
	select {
	case r.full <- r.open:
		return nil
	case <-r.stopped:
		return errStopped
	}
}

// A pagePool gives out the page that was last put back, so that no more of its slab is touched than must be.
type pagePool struct {
	mu     sync.Mutex
	free   [][]byte
	unused []byte
}

func (p *pagePool) take() (page []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.free) - 1; last >= 0 {
		page, p.free = p.free[last], p.free[:last]
		return page[:0]
	}
	page, p.unused = p.unused[:0:pageSize], p.unused[pageSize:]
	return page
}

func (p *pagePool) put(page []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, page)
}
