package seqfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
)

// Buffers is what a Reader of a compressed file holds beside its decoder and long records.
const Buffers = 3*wholeLimit + 4*bufferSize

// Limits bounds what a Reader holds.
type Limits struct {
	// MaxRecord is the most that a key and its value may take together, as
	// they are stored without compression.
	MaxRecord int
	// SkipLong passes over longer records instead of failing.
	SkipLong bool
	// Memory is for the decoder. The decoder, a block's keys and lengths, and
	// one of its values must together fit in Memory + MaxRecord. If not, the
	// error wraps a *codec.MemoryError with the Memory needed.
	Memory int64
	// Room, if set, is asked before more than 1 MiB is held for one record or block.
	Room *memory.Room
}

// A TooLongError reports a record that is longer than Limits.MaxRecord.
type TooLongError struct {
	Offset int64 // as Reader.Offset gives it
	Length int64 // a lower bound, where compression hides the rest
}

func (e *TooLongError) Error() string {
	return fmt.Sprintf("the record at byte %d is too long: %d bytes or more", e.Offset, e.Length)
}

var (
	errCut         = errors.New("the file is cut short")
	errSyncDamaged = errors.New("its sync marker is not the one in the header")
	errJoined      = errors.New("another SequenceFile starts there, and they cannot be joined with cat")
	errSkipped     = errors.New("a long record was skipped")
)

// A Reader reads the records of one split.
//
// What follows a sync point, up to the next, belongs to the split that holds
// the sync point's first byte. What precedes the first belongs to the split at
// 0. A reader checks the sync point at which it stops, so one that is damaged,
// which its own split cannot find, fails an earlier split.
type Reader struct {
	header               Header
	keyClass, valueClass writable.Class
	limits               Limits
	end                  int64

	src     source
	file    cursor
	decoder *decoder // nil for a plain file
	block   block
	keys    holder // of the current compressed record or block

	seeking bool  // the split's first sync point is still to be found
	offset  int64 // of the current record or block
	skipped int64
	err     error
}

// NewReader reads the records of the split [start, end). r is positioned at
// max(start, h.Size) and runs to the end of the file; it is only read forward.
func NewReader(r io.Reader, h Header, start, end int64, limits Limits) *Reader {
	z := &Reader{
		header: h, keyClass: writable.ForJavaName(h.KeyClass), valueClass: writable.ForJavaName(h.ValueClass),
		limits: limits, end: end, seeking: start > 0, offset: max(start, h.Size),
	}
	room := limits.Room
	if room == nil {
		room = memory.NewRoom(context.Background(), memory.NewGate(), limits.MaxRecord)
	}
	z.src = source{r: r, pos: z.offset, watch: newSyncWatch(h.sync, end)}
	z.file = cursor{buffered: bufio.NewReaderSize(&z.src, bufferSize), pos: z.offset, errShort: errCut}
	z.file.long, z.keys = newHolder(room), newHolder(room)
	if h.Codec != nil {
		z.decoder = newDecoder(h.Codec, limits.Memory)
		z.decoder.long = newHolder(room)
	}
	if start >= end {
		z.err = io.EOF
	}
	return z
}

// Next returns the next record, which is valid until the next call, or io.EOF
// at the split's end. After an error it returns that error again.
func (r *Reader) Next() (key, value writable.Value, err error) {
	for r.err == nil {
		var storedKey, storedValue []byte
		if storedKey, storedValue, err = r.next(); err == nil {
			if key, err = writable.FromStored(r.keyClass, storedKey); err == nil {
				value, err = writable.FromStored(r.valueClass, storedValue)
			}
		}
		switch {
		case err == nil:
			return key, value, nil
		case errors.Is(err, errSkipped):
			r.skipped++
		default:
			r.err = r.describe(err)
		}
	}
	return writable.Value{}, writable.Value{}, r.err
}

// Offset returns where the current record starts, or its block if the file is
// block-compressed.
func (r *Reader) Offset() int64 { return r.offset }

// Skipped returns the number of long records passed over so far.
func (r *Reader) Skipped() int64 { return r.skipped }

// Close lets go of the buffers. It does not close the underlying reader.
func (r *Reader) Close() {
	if r.decoder != nil {
		r.decoder.release()
		r.decoder.long.release()
	}
	r.file.long.release()
	r.keys.release()
	*r = Reader{offset: r.offset, skipped: r.skipped, err: fs.ErrClosed}
}

func (r *Reader) next() (key, value []byte, err error) {
	if r.seeking {
		r.seeking = false
		if err := r.seekSync(); err != nil {
			return nil, nil, err
		}
	}
	if r.decoder != nil {
		r.decoder.long.release()
	}
	if r.header.Block {
		return r.nextInBlock()
	}
	return r.nextRecord()
}

// seekSync moves to the split's first sync point, or returns io.EOF.
func (r *Reader) seekSync() error {
	for r.file.pos < r.end {
		window := int(min(bufferSize-int64(syncSize), r.end-r.file.pos))
		b, err := r.file.peek(window + syncSize - 1)
		if err != nil {
			return err
		}
		if i := bytes.Index(b, r.header.sync[:]); i >= 0 {
			return r.file.skip(i)
		}
		if len(b) <= window {
			break
		}
		if err := r.file.skip(window); err != nil {
			return err
		}
	}
	return io.EOF
}

// passSync moves past a sync point if one is next. It returns io.EOF if the
// split ends here.
func (r *Reader) passSync() (passed bool, err error) {
	r.offset = r.file.pos
	r.file.long.release()
	r.keys.release()
	b, err := r.file.peek(syncSize)
	if err != nil {
		return false, err
	}
	escaped := bytes.HasPrefix(b, []byte(syncEscape))
	marked := len(b) == syncSize && bytes.Equal(b[len(syncEscape):], r.header.sync[len(syncEscape):])
	switch {
	case r.src.watch.first < r.offset:
		return false, falseSyncError(r.src.watch.first)
	case len(b) == 0:
		return false, io.EOF
	case escaped && len(b) < syncSize:
		return false, errCut
	case escaped != marked:
		return false, errSyncDamaged
	case bytes.HasPrefix(b, []byte(signature)):
		return false, errJoined
	case !escaped:
		return false, nil
	case r.offset >= r.end:
		return false, io.EOF
	}
	return true, r.file.skip(syncSize)
}

// A falseSyncError is the offset of bytes inside a record that a later split
// takes for its first sync point. Only the split that reads through them knows.
type falseSyncError int64

func (e falseSyncError) Error() string {
	return fmt.Sprintf("the SequenceFile cannot be split: a record holds the file's own sync marker at byte %d;"+
		" give --whole-files to read the file as one split", int64(e))
}

func (r *Reader) describe(err error) error {
	part := "record"
	if r.header.Block {
		part = "block"
	}
	_, tooLong := errors.AsType[*TooLongError](err)
	_, falseSync := errors.AsType[falseSyncError](err)
	memory, short := errors.AsType[*codec.MemoryError](err)
	switch {
	case isEnd(err), tooLong, falseSync:
		return err
	case r.src.failure() != nil:
		return r.src.failure()
	case errors.Is(err, errCut):
		return fmt.Errorf("the SequenceFile is cut short at byte %d, in the %s at byte %d", r.src.pos, part, r.offset)
	case short:
		return fmt.Errorf("the %s at byte %d: %w", part, r.offset, memory)
	}
	return fmt.Errorf("the SequenceFile is damaged in the %s at byte %d: %w", part, r.offset, err)
}

func (r *Reader) tooLong(length int64) error {
	return &TooLongError{Offset: r.offset, Length: length}
}
