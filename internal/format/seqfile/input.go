package seqfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
)

const bufferSize = 64 << 10

// A source is the file. It remembers its error, which decoders would reword.
type source struct {
	r     io.Reader
	pos   int64
	err   error
	watch *syncWatch // may be nil
}

func (s *source) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
		if s.watch != nil {
			s.watch.scan(p[:n], s.pos)
		}
		s.pos += int64(n)
	}
	return n, s.err
}

// failure returns the error that reading met, unless that was the file's end.
func (s *source) failure() error {
	switch {
	case s.err == nil || isEnd(s.err):
		return nil
	case errors.Is(s.err, io.EOF):
		// A dropped connection can wrap io.EOF, and must not pass for the end.
		return fmt.Errorf("reading byte %d: %s", s.pos, s.err.Error())
	}
	return fmt.Errorf("reading byte %d: %w", s.pos, s.err)
}

func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // a wrapped io.EOF is a failure

// A syncWatch finds where the following splits will start reading: at the
// first bytes from a given offset on that look like a sync point.
type syncWatch struct {
	sync  syncPoint
	from  int64
	first int64  // math.MaxInt64 until found
	tail  []byte // the last bytes scanned, too few for a sync point
}

func newSyncWatch(sync syncPoint, from int64) *syncWatch {
	return &syncWatch{sync: sync, from: from, first: math.MaxInt64, tail: make([]byte, 0, 2*syncSize)}
}

// scan takes the file's next bytes, which start at offset.
func (w *syncWatch) scan(p []byte, offset int64) {
	if w.first != math.MaxInt64 || offset+int64(len(p)) <= w.from {
		return
	}
	if offset < w.from {
		p, offset = p[w.from-offset:], w.from
	}
	const overlap = syncSize - 1
	seam := append(w.tail, p[:min(len(p), overlap)]...)
	if i := bytes.Index(seam, w.sync[:]); i >= 0 {
		w.first = offset + int64(i-len(w.tail))
	} else if i := bytes.Index(p, w.sync[:]); i >= 0 {
		w.first = offset + int64(i)
	}
	if len(p) < overlap {
		p = seam
	}
	w.tail = append(w.tail[:0], p[max(len(p)-overlap, 0):]...)
}

// A cursor takes fields from the file, or from decoded bytes.
type cursor struct {
	buffered *bufio.Reader
	pos      int64
	errShort error  // reports an end in the middle of a field
	long     holder // holds a field that is longer than the buffer
}

func (c *cursor) short(err error) error {
	if isEnd(err) {
		return c.errShort
	}
	return err
}

// Read is for bytes that must exist.
func (c *cursor) Read(p []byte) (int, error) {
	n, err := c.buffered.Read(p)
	c.pos += int64(n)
	return n, c.short(err)
}

// peek returns the next n bytes, or all that are left.
func (c *cursor) peek(n int) ([]byte, error) {
	b, err := c.buffered.Peek(n)
	if isEnd(err) {
		return b, nil
	}
	return b, err
}

func (c *cursor) skip(n int) error {
	n, err := c.buffered.Discard(n)
	c.pos += int64(n)
	return c.short(err)
}

// take returns the next n bytes, which are valid until the cursor is next used.
func (c *cursor) take(n int) ([]byte, error) {
	if n > c.buffered.Size() {
		return c.takeCopy(n)
	}
	b, err := c.buffered.Peek(n)
	if err != nil {
		return nil, c.short(err)
	}
	return b, c.skip(n)
}

// takeCopy is take for bytes that must outlive a peek.
func (c *cursor) takeCopy(n int) ([]byte, error) {
	b, err := c.long.resize(n)
	if err == nil {
		_, err = io.ReadFull(c, b)
	}
	return b, err
}

// takeRest returns all that is left, or limit+1 bytes if that is more than limit.
func (c *cursor) takeRest(limit int) ([]byte, error) {
	rest := c.long.large
	for rest.Reset(); rest.Len() <= limit; {
		b, err := c.peek(min(c.buffered.Size()-1, limit-rest.Len()) + 1)
		if len(b) == 0 || err != nil {
			return rest.Bytes(), err
		}
		if err := cmp.Or(rest.Append(b), c.skip(len(b))); err != nil {
			return nil, err
		}
	}
	return rest.Bytes(), nil
}

// length takes a count or a size in the variable-length form.
func (c *cursor) length() (int, error) {
	b, err := c.peek(writable.MaxVLongLen)
	if err != nil {
		return 0, err
	}
	n, size := writable.ReadVLong(b)
	switch {
	case size == 0:
		return 0, c.errShort
	case n < 0 || n > math.MaxInt32:
		return 0, fmt.Errorf("%d is not a valid length", n)
	}
	return int(n), c.skip(size)
}

// A holder keeps one field at a time, and a long one only with the room's leave.
type holder struct {
	small []byte
	large *memory.Buffer
}

func newHolder(room *memory.Room) holder { return holder{large: room.NewBuffer(wholeLimit)} }

// resize returns n bytes of any content.
func (h *holder) resize(n int) ([]byte, error) {
	if n > wholeLimit {
		h.large.Free()
		if err := h.large.Reserve(n); err != nil {
			return nil, err
		}
		return h.large.Bytes()[:n], nil
	}
	if n > cap(h.small) {
		h.small = make([]byte, min(2*n, wholeLimit))
	}
	return h.small[:n], nil
}

// release gives a long field's memory back.
func (h *holder) release() {
	switch {
	case h.large == nil:
	case cap(h.large.Bytes()) > bufferSize:
		h.large.Free()
	default:
		h.large.Reset()
	}
}
