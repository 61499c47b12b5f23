package s3

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/mrstream/mrstream/internal/store"
)

const (
	// downloadMemory is what an open Reader's connection holds.
	downloadMemory = 64 << 10
	// A read of up to smallRead that is out of sequence, as of an index, fetches its page.
	smallRead = 512
	pageSize  = 4 << 10
	// A range that nobody announced starts at firstWindow, and grows as it is read through.
	firstWindow   = 128 << 10
	largestWindow = 1 << 30
)

// A Reader reads one version of an object. Reads that follow one another share a ranged
// request, which is taken up again where it broke.
type Reader struct {
	store.NoHints
	session Session
	url     string

	mu   sync.Mutex
	etag string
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

// Open makes no request: a missing object fails the first read. With no etag, the reader
// keeps to the version that it first meets.
func (s Session) Open(url, etag string) *Reader {
	return &Reader{session: s, url: url, etag: etag, size: math.MaxInt64, at: -1}
}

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

// ReadAt returns io.EOF only at the size that the server gave for the object.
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
		aside := Reader{session: r.session, url: r.url, etag: r.etag, size: r.size, at: -1, from: start, to: start + pageSize + smallRead}
		bytes := make([]byte, pageSize+smallRead)
		n, err := aside.readStream(bytes, start)
		aside.drop()
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		r.etag, r.size, r.recent = aside.etag, aside.size, page{start, bytes[:n]}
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
		err = r.session.do("read", r.url, func(c call) error {
			if err := r.request(c); err != nil || r.body == nil {
				return err
			}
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

// request opens [at, end), or finds that the object ends before it.
func (r *Reader) request(c call) error {
	var options minio.GetObjectOptions
	options.Set("Range", fmt.Sprintf("bytes=%d-%d", r.at, r.end-1))
	if r.etag != "" {
		options.Set("If-Match", `"`+r.etag+`"`)
	}
	body, info, header, err := c.GetObject(c.ctx, c.bucket, c.key, options)
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		if info, err = c.StatObject(c.ctx, c.bucket, c.key, minio.StatObjectOptions{}); err != nil {
			return err
		}
		if info.Size > r.at {
			return lastingError{store.ErrReplaced}
		}
		return r.pin(info.ETag, info.Size)
	}
	if err != nil {
		return err
	}
	first, last, size := int64(0), info.Size-1, info.Size
	if sent := header.Get("Content-Range"); sent != "" {
		_, err = fmt.Sscanf(sent, "bytes %d-%d/%d", &first, &last, &size)
	}
	if err != nil || first != r.at && size != 0 || size < 0 {
		err = lastingError{errors.New("the server did not send the range that was asked for")}
	} else {
		err = r.pin(info.ETag, size)
	}
	if err != nil || size == 0 {
		body.Close()
		return err
	}
	r.body, r.end = body, last+1
	return nil
}

// pin checks for itself, since a server may ignore If-Match.
func (r *Reader) pin(etag string, size int64) error {
	if r.etag != "" && r.etag != etag {
		return lastingError{store.ErrReplaced}
	}
	r.etag, r.size = etag, size
	return nil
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
