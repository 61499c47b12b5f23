// Package ranged reads a file from a server that sends ranges of bytes.
package ranged

import (
	"errors"
	"io"
	"math"
	"sync"

	"github.com/mrstream/mrstream/internal/store"
)

const (
	// Memory is what an open Reader's connection holds.
	Memory = 64 << 10
	// A read of up to smallRead that is out of sequence, as of an index, fetches its page.
	smallRead = 512
	pageSize  = 4 << 10
	// A range that nobody announced starts at firstWindow, and grows as it is read through.
	firstWindow   = 128 << 10
	largestWindow = 1 << 30
)

// A Range is the server's answer: the bytes up to End, of a file of Size bytes. It has no Body
// if the file ends before it would start.
type Range struct {
	Body      io.ReadCloser
	End, Size int64
}

// A Fetch asks for [from, to), or for a start of that, and gives the answer to use. It tries again
// while either fails in a way that may pass. All its answers are of one version of the file.
type Fetch func(from, to int64, use func(Range) error) error

// A Reader is a store.Reader. Reads that follow one another share a request, which is taken up
// again where it broke.
type Reader struct {
	store.NoHints
	fetch Fetch

	mu   sync.Mutex
	size int64 // unknown until the first answer
	next int64 // for Read

	body         io.ReadCloser // of the range [at, end), if that is open
	at, end      int64
	window       int64
	from, to     int64 // the range that Expect announced
	recent, last page
}

type page struct {
	start int64
	bytes []byte
}

func (g page) holds(offset int64, n int) bool {
	return offset >= g.start && offset+int64(n) <= g.start+int64(len(g.bytes))
}

// New makes no request.
func New(fetch Fetch) *Reader { return &Reader{fetch: fetch, size: math.MaxInt64, at: -1} }

// Expect says that [from, to) is about to be read in order, so that one request fetches just that.
func (r *Reader) Expect(from, to int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.from, r.to = from, to
}

// Read is not for concurrent use.
func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.ReadAt(p, r.next)
	if r.next += int64(n); n > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// ReadAt returns io.EOF only at the size that the server gave for the file.
func (r *Reader) ReadAt(p []byte, offset int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Only a page that holds all of an announced range spares its request.
	startsRange := offset == r.from && r.to != 0 && !r.recent.holds(offset, int(r.to-r.from))
	switch {
	case offset == r.at:
	case len(p) <= smallRead && !startsRange:
		return r.readPaged(p, offset)
	case r.recent.holds(offset, len(p)):
		return copy(p, r.recent.bytes[offset-r.recent.start:]), nil
	}
	return r.readStream(p, offset)
}

// readPaged leaves the open range as it is. It keeps two pages, for an index and a table beside it.
func (r *Reader) readPaged(p []byte, offset int64) (int, error) {
	if !r.recent.holds(offset, len(p)) {
		r.recent, r.last = r.last, r.recent
	}
	if !r.recent.holds(offset, len(p)) {
		start := offset - offset%pageSize
		aside := Reader{fetch: r.fetch, size: r.size, at: -1, from: start, to: start + pageSize + smallRead}
		bytes := make([]byte, pageSize+smallRead)
		n, err := aside.readStream(bytes, start)
		aside.drop()
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		r.size, r.recent = aside.size, page{start, bytes[:n]}
	}
	if n := copy(p, r.recent.bytes[min(offset-r.recent.start, int64(len(r.recent.bytes))):]); n < len(p) {
		return n, io.EOF
	}
	return len(p), nil
}

func (r *Reader) readStream(p []byte, offset int64) (n int, err error) {
	if offset != r.at {
		r.drop()
		r.at, r.end, r.window = offset, offset, 0
	}
	for n < len(p) && err == nil {
		if r.at >= r.size {
			return n, io.EOF
		}
		if r.body != nil {
			got, _ := r.take(p[n:]) // If the range broke, it is asked for again.
			n += got
			continue
		}
		if r.at >= r.end {
			r.plan(len(p) - n)
		}
		// An attempt that brings any bytes has succeeded, so only failures in a row count.
		err = r.fetch(r.at, r.end, func(answer Range) error {
			r.size = answer.Size
			if answer.Body == nil {
				return nil
			}
			r.body, r.end = answer.Body, answer.End
			got, err := r.take(p[n:])
			if n += got; got > 0 {
				return nil
			}
			return err
		})
	}
	return n, err
}

// plan chooses the end of the next range.
func (r *Reader) plan(need int) {
	if r.at == r.from && r.to > r.from {
		r.end = max(r.to, r.at+int64(need))
		return
	}
	r.window = min(max(8*r.window, firstWindow), largestWindow)
	r.end = r.at + max(r.window, int64(need))
}

// take reads from the open range, and closes it at its end or on an error.
func (r *Reader) take(p []byte) (int, error) {
	n, err := io.ReadFull(r.body, p[:min(int64(len(p)), r.end-r.at)])
	if r.at += int64(n); err != nil || r.at == r.end {
		r.drop()
	}
	return n, err
}

func (r *Reader) drop() {
	if r.body != nil {
		r.body.Close()
		r.body = nil
	}
}

// Close never fails.
func (r *Reader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drop()
	return nil
}
