package codec

import (
	"fmt"
	"io"
	"io/fs"
	"sync"
)

// pieceSize is how much an encoder gets in each Write but the last. It is
// below what Hadoop's Snappy and LZ4 readers take in one chunk.
const pieceSize = 128 * kib

// An encoder starts a new stream on w, with the buffers of its last stream.
type encoder func(w io.Writer) (io.WriteCloser, error)

// A resettable is a library's writer that can start again.
type resettable interface {
	io.WriteCloser
	Reset(io.Writer)
}

// reusing makes an encoder of what a library's constructor returns.
func reusing(stream resettable, err error) encoder {
	return func(w io.Writer) (io.WriteCloser, error) {
		if err != nil {
			return nil, err
		}
		stream.Reset(w)
		return stream, nil
	}
}

// NewWriter compresses to w. The bytes do not depend on how the input is cut
// into Write calls. Close ends the stream, and does not close w.
func (c *Codec) NewWriter(w io.Writer) (io.WriteCloser, error) {
	if err := c.checkWritable(); err != nil {
		return nil, err
	}
	stream, err := c.newEncoder()(w)
	if err != nil {
		return nil, err
	}
	return &writer{stream: stream, piece: make([]byte, 0, pieceSize)}, nil
}

// Serial returns a writable codec whose writers and block coders share one encoder's
// buffers, for a caller that ends each stream before it starts the next.
func (c *Codec) Serial() *Codec {
	serial := *c
	serial.newEncoder = sync.OnceValue(c.newEncoder)
	return &serial
}

func (c *Codec) checkWritable() error {
	if c.newEncoder == nil {
		return fmt.Errorf("%s can be read but not written", c.Name)
	}
	return nil
}

// A writer hands its stream pieces of one size.
type writer struct {
	stream io.WriteCloser // nil once closed
	piece  []byte
	err    error
}

func (w *writer) Write(p []byte) (written int, err error) {
	if w.stream == nil {
		return 0, fs.ErrClosed
	}
	for written < len(p) && w.err == nil {
		n := min(len(p)-written, pieceSize-len(w.piece))
		w.piece = append(w.piece, p[written:written+n]...)
		written += n
		if len(w.piece) == pieceSize {
			w.flush()
		}
	}
	return written, w.err
}

func (w *writer) flush() {
	if w.err == nil && len(w.piece) > 0 {
		_, w.err = w.stream.Write(w.piece)
		w.piece = w.piece[:0]
	}
}

func (w *writer) Close() error {
	if w.stream != nil {
		if w.flush(); w.err == nil {
			w.err = w.stream.Close()
		}
		w.stream, w.piece = nil, nil
	}
	return w.err
}
