// Package interrupt is for calls that can block for ever and take no context: a read from
// stdin or a FIFO, a write to stdout. It makes them on another goroutine, with a buffer of its
// own, and walks away from one that is still blocked when the context ends.
package interrupt

import (
	"context"
	"io"
	"time"

	"github.com/mrstream/mrstream/internal/system/bug"
)

const bufferSize = 256 << 10

// Await runs op, and returns early with the context's cause if that ends first.
func Await[T any](ctx context.Context, op func() (T, error)) (T, error) { return await(ctx, 0, op) }

// writeGrace tells a write that is blocked from one that is merely under way, whose
// writer the caller may look at as soon as the job has ended.
const writeGrace = 500 * time.Millisecond

func await[T any](ctx context.Context, grace time.Duration, op func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	var none T
	if err := context.Cause(ctx); err != nil {
		return none, err
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		o.err = bug.Catch(func() (err error) {
			o.value, err = op()
			return err
		})
		done <- o
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(grace):
	}
	return none, context.Cause(ctx)
}

type reader struct {
	ctx    context.Context
	r      io.Reader
	buffer []byte
}

// Reader returns a reader that fails as soon as the context ends.
func Reader(ctx context.Context, r io.Reader) io.Reader {
	return &reader{ctx, r, make([]byte, bufferSize)}
}

func (i *reader) Read(p []byte) (int, error) {
	buffer := i.buffer[:min(len(p), len(i.buffer))]
	n, err := Await(i.ctx, func() (int, error) { return i.r.Read(buffer) })
	return copy(p, buffer[:n]), err
}

type writer struct {
	ctx    context.Context
	w      io.Writer
	buffer []byte
}

// Writer returns a writer that fails as soon as the context ends.
func Writer(ctx context.Context, w io.Writer) io.Writer {
	return &writer{ctx, w, make([]byte, bufferSize)}
}

func (i *writer) Write(p []byte) (done int, err error) {
	for done < len(p) && err == nil {
		if err = context.Cause(i.ctx); err != nil {
			break // An abandoned write may still be using the buffer.
		}
		piece := i.buffer[:copy(i.buffer, p[done:])]
		var n int
		n, err = await(i.ctx, writeGrace, func() (int, error) { return i.w.Write(piece) })
		done += n
	}
	return done, err
}

type checked struct {
	ctx context.Context
	w   io.Writer
}

// Checked is Writer for one that never blocks, such as a local file. It only looks at the context before each write.
func Checked(ctx context.Context, w io.Writer) io.Writer { return checked{ctx, w} }

func (c checked) Write(p []byte) (int, error) {
	if err := context.Cause(c.ctx); err != nil {
		return 0, err
	}
	return c.w.Write(p)
}
