package parquet

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/memory"
)

// A budget counts the memory that a reader holds.
type budget struct{ limit, taken int64 }

func (b *budget) take(n int64) {
	if b.taken+n > b.limit {
		fail(&codec.MemoryError{Need: b.taken + n})
	}
	b.taken += n
}

func (b *budget) give(n int64) { b.taken -= n }

// A buffer is memory that counts against a budget.
type buffer struct {
	budget *budget
	bytes  []byte
}

// From slabSize on, a buffer lives outside Go's heap, so that freeing it takes effect at once.
const slabSize = 256 << 10

// resize returns size bytes that start with a copy of kept, which may lie in the buffer.
func (b *buffer) resize(size int, kept []byte) []byte {
	if size <= len(b.bytes) {
		copy(b.bytes, kept)
		return b.bytes[:size]
	}
	b.budget.take(int64(size - len(b.bytes)))
	var larger []byte
	if size < slabSize {
		larger = make([]byte, size)
	} else {
		var err error
		larger, err = memory.Alloc(size)
		check(err)
	}
	copy(larger, kept)
	b.release()
	b.bytes = larger
	return larger
}

func (b *buffer) release() {
	if len(b.bytes) >= slabSize {
		memory.Free(b.bytes)
	}
	b.bytes = nil
}

func (b *buffer) free() {
	b.budget.give(int64(len(b.bytes)))
	b.release()
}

// A window hands out the bytes of a stream in order, without copying them. What it returns is
// valid until its next call.
type window struct {
	// data has been read and not yet taken. left more bytes are to come from the stream.
	data []byte
	left int64
	from io.Reader
	room *buffer
	// step is how much is read at once.
	step int
	at   *place
}

func (w *window) remaining() int64 { return int64(len(w.data)) + w.left }

func (w *window) take(n int) []byte {
	if n > len(w.data) {
		w.fill(n)
	}
	taken := w.data[:n]
	w.data = w.data[n:]
	return taken
}

// peek returns the next n bytes, or all that remain.
func (w *window) peek(n int) []byte {
	if n = int(min(int64(n), w.remaining())); n > len(w.data) {
		w.fill(n)
	}
	return w.data[:n]
}

// fill makes data at least n bytes long.
func (w *window) fill(n int) {
	if int64(n) > w.remaining() {
		w.at.damaged("it ends too soon")
	}
	kept := len(w.data)
	data := w.room.resize(int(min(int64(max(n, w.step)), w.remaining())), w.data)
	w.data = nil
	if _, err := io.ReadFull(w.from, data[kept:]); err != nil {
		w.failToRead(err)
	}
	w.data, w.left = data, w.left-int64(len(data)-kept)
}

// failToRead takes any error for damage but those that say otherwise themselves.
func (w *window) failToRead(err error) {
	if stored, ok := errors.AsType[*storeError](err); ok {
		fail(stored)
	}
	if short, ok := errors.AsType[*codec.MemoryError](err); ok {
		fail(&codec.MemoryError{Need: short.Need + w.room.budget.taken})
	}
	if errors.Is(err, ErrDamaged) {
		fail(err)
	}
	w.at.damaged("it cannot be decompressed: %v", err)
}

func (w *window) skip(n int64) {
	if n > w.remaining() {
		w.at.damaged("it ends too soon")
	}
	for n > 0 {
		n -= int64(len(w.some(n)))
	}
}

// some takes between one and most bytes.
func (w *window) some(most int64) []byte {
	if len(w.data) == 0 {
		w.fill(1)
	}
	return w.take(int(min(most, int64(len(w.data)))))
}

func (w *window) byte() byte { return w.take(1)[0] }

func (w *window) uint32() uint32 { return binary.LittleEndian.Uint32(w.take(4)) }

func (w *window) uvarint() (n uint64) {
	for shift := 0; shift < 64; shift += 7 {
		b := w.byte()
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return n
		}
	}
	w.at.damaged("a number is longer than 64 bits")
	return 0
}

// varint reads a number in zigzag form.
func (w *window) varint() int64 {
	n := w.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// A Source is a stored file.
type Source interface {
	io.ReaderAt
	// Expect says that [from, to) is about to be read in order.
	Expect(from, to int64)
}

// A storeError is a failure to fetch bytes, which says nothing of the file's content.
type storeError struct{ err error }

func (e *storeError) Error() string { return e.err.Error() }
func (e *storeError) Unwrap() error { return e.err }

// A cursor reads on through a Source, which other cursors use in between.
type cursor struct {
	source Source
	offset int64
	// runEnd, if it lies ahead, is how far this and other cursors are about to read in order.
	runEnd int64
}

func (c *cursor) Read(p []byte) (int, error) {
	c.source.Expect(c.offset, max(c.offset+int64(len(p)), c.runEnd))
	n, err := c.source.ReadAt(p, c.offset)
	if c.offset += int64(n); n == len(p) {
		return n, nil
	}
	if err == io.EOF { //nolint:errorlint // A dropped connection can wrap io.EOF.
		err = errors.New("it has become shorter")
	}
	return n, &storeError{err}
}
