package shuffle

import (
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/system/bug"
)

// A writeBehind writes buffers on a goroutine of its own, in exchange for empty ones.
type writeBehind struct {
	full, empty chan []byte
	done        chan struct{}
	err         error // set before done is closed
}

const (
	buffersBehind = 3
	// Each exchange may wake a thread, so these buffers are larger than the renderer's own.
	behindSize = 512 << 10
)

func newWriteBehind(out io.Writer) *writeBehind {
	w := &writeBehind{full: make(chan []byte, buffersBehind+1), empty: make(chan []byte, buffersBehind+1), done: make(chan struct{})}
	for range buffersBehind {
		w.empty <- make([]byte, 0, behindSize)
	}
	go func() {
		defer close(w.done)
		w.err = bug.Catch(func() error { return w.writeAll(out) })
	}()
	return w
}

func (w *writeBehind) writeAll(out io.Writer) error {
	for buffer := range w.full {
		if _, err := out.Write(buffer); err != nil {
			return err
		}
		w.empty <- buffer[:0]
	}
	return nil
}

func (w *writeBehind) exchange(full []byte) ([]byte, error) {
	w.full <- full // There is room for every buffer.
	select {
	case empty := <-w.empty:
		return empty, nil
	case <-w.done:
		return full[:0], w.outcome()
	}
}

// wait returns once all has been written, or has failed.
func (w *writeBehind) wait() error {
	close(w.full)
	<-w.done
	return w.outcome()
}

// outcome returns the goroutine's error, or raises its panic again.
func (w *writeBehind) outcome() error {
	if panicked, ok := errors.AsType[*bug.Error](w.err); ok {
		panic(panicked)
	}
	return w.err
}

// WriteBehind lets the merge go on while the reducer's pipe is written, which pays where
// there are more cores than reducers.
func (r *Renderer) WriteBehind() { r.behind = newWriteBehind(r.out) }

// catchUp ends writing behind.
func (r *Renderer) catchUp() (err error) {
	if r.behind != nil {
		err, r.behind = r.behind.wait(), nil
	}
	return err
}
