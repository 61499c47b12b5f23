package record

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"strconv"

	"github.com/mrstream/mrstream/internal/format/writable"
)

// A Writer frames input records for a mapper. Each comes with its byte offset.
type Writer struct {
	// Keep, if set, is asked about each record by its index, and may leave it out.
	Keep func(index, offset int64) bool
	// Records counts all records, kept or not.
	Records int64
	// Prefix starts the line of each record.
	Prefix string

	wire    Wire
	out     io.Writer
	pending []byte
	written int64
	failed  bool
	offset  [8]byte
}

const flushSize = 128 << 10

// NewWriter returns a writer, which needs a Flush at the end.
func NewWriter(out io.Writer, wire Wire) *Writer { return &Writer{wire: wire, out: out} }

// TakesBlocks reports whether lines can go to Write as they are, many at a time.
func (w *Writer) TakesBlocks() bool {
	return (w.wire.Framing == Lines || w.wire.Framing == Values) && !w.wire.Offsets && w.Keep == nil && w.Prefix == ""
}

// Write passes on bytes that are framed already. The caller counts their Records.
func (w *Writer) Write(p []byte) (int, error) {
	if err := w.Flush(); err != nil {
		return 0, err
	}
	return len(p), w.pass(p)
}

// A Lender takes bytes faster if it is told of a file in which they also lie.
type Lender interface {
	Lend(p []byte, file *os.File, offset int64) (int, error)
}

// Lend is Write for bytes that also lie in a file.
func (w *Writer) Lend(p []byte, file *os.File, offset int64) (int, error) {
	lender, ok := w.out.(Lender)
	if !ok || len(w.pending) > 0 {
		return w.Write(p)
	}
	n, err := lender.Lend(p, file, offset)
	w.written, w.failed = w.written+int64(n), w.failed || err != nil
	return n, err
}

func (w *Writer) pass(p []byte) error {
	w.written += int64(len(p))
	_, err := w.out.Write(p)
	w.failed = w.failed || err != nil
	return err
}

// Failed reports whether an error came from where the records go, not from their source.
func (w *Writer) Failed() bool { return w.failed }

// Written returns the bytes framed so far.
func (w *Writer) Written() int64 { return w.written + int64(len(w.pending)) }

// Flush passes on what is buffered.
func (w *Writer) Flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	err := w.pass(w.pending)
	if w.pending = w.pending[:0]; cap(w.pending) > 4*flushSize {
		w.pending = nil
	}
	return err
}

// Line writes a record that has no key and needs no escapes.
func (w *Writer) Line(offset int64, line []byte) error {
	return w.keyless(offset, writable.Value{Content: line}, false)
}

// Lines is Line for a record of several lines, each of which gets the Prefix.
func (w *Writer) Lines(offset int64, lines []byte) error {
	if w.Prefix == "" {
		return w.Line(offset, lines)
	}
	if !w.Begin(offset) {
		return nil
	}
	for {
		line, rest, more := bytes.Cut(lines, []byte{'\n'})
		if err := w.text(line, false, "\n"); err != nil || !more {
			return err
		}
		w.pending, lines = append(w.pending, w.Prefix...), rest
	}
}

// Record writes a record that has no key. As a line it is text, whatever its class;
// where the wire needs a key, that is the offset.
func (w *Writer) Record(offset int64, value writable.Value) error {
	return w.keyless(offset, value, true)
}

func (w *Writer) keyless(offset int64, value writable.Value, escape bool) error {
	if w.wire.Framing != Lines {
		binary.BigEndian.PutUint64(w.offset[:], uint64(offset))
		return w.Pair(offset, writable.Value{Class: writable.Long, Content: w.offset[:]}, value)
	}
	if !w.Begin(offset) {
		return nil
	}
	return w.text(value.Content, escape, "\n")
}

// Fields writes a pair that was cut from a line, and so needs no escapes.
func (w *Writer) Fields(offset int64, key, value []byte) error {
	return w.pair(offset, writable.Value{Content: key}, writable.Value{Content: value}, false)
}

// Pair writes a key and its value.
func (w *Writer) Pair(offset int64, key, value writable.Value) error {
	return w.pair(offset, key, value, true)
}

func (w *Writer) pair(offset int64, key, value writable.Value, escape bool) error {
	if !w.Begin(offset) {
		return nil
	}
	if w.wire.Framing == Lines && !escape {
		if err := w.text(key.Content, false, w.wire.Separator); err != nil {
			return err
		}
		return w.text(value.Content, false, "\n")
	}
	if len(key.Content)+len(value.Content) > flushSize {
		return w.longPair(key, value)
	}
	w.pending = w.wire.Append(w.pending, key, value)
	return w.flushIfFull()
}

// longPair writes what Wire.Append would in pieces, so that the pair is not held a second time.
func (w *Writer) longPair(key, value writable.Value) error {
	withKey, withValue := w.wire.halves(key, value)
	if withKey {
		if err := w.longHalf(key); err != nil {
			return err
		}
	}
	if withKey && withValue && w.wire.IsText() {
		w.pending = append(w.pending, w.wire.Separator...)
	}
	if withValue {
		if err := w.longHalf(value); err != nil {
			return err
		}
	}
	if w.wire.IsText() {
		w.pending = append(w.pending, '\n')
	}
	return w.flushIfFull()
}

func (w *Writer) longHalf(v writable.Value) error {
	short := len(v.Content) <= flushSize/2
	switch {
	case !w.wire.IsText() && short:
		w.pending = w.wire.AppendBinary(w.pending, v)
		return nil
	case !w.wire.IsText():
		w.pending = w.wire.AppendHead(w.pending, v)
		return w.text(v.Content, false, "")
	case v.Class == writable.Typed && !short && !w.wire.passesRaw(v.Class):
		return v.WriteTypedText(func(piece []byte) error { return w.text(piece, w.wire.escapes(), "") })
	case short:
		w.pending = w.wire.appendText(w.pending, v)
		return nil
	}
	for rest := v.Content; ; {
		n := min(len(rest), flushSize/2)
		w.pending = w.wire.appendText(w.pending, writable.Value{Class: v.Class, Content: rest[:n]})
		if rest = rest[n:]; len(rest) == 0 {
			return nil
		}
		if w.wire.showsHex(v.Class) {
			w.pending = append(w.pending, ' ')
		}
		if err := w.Flush(); err != nil {
			return err
		}
	}
}

// Begin counts a record, and reports whether it is kept. The caller may then Write it in pieces.
func (w *Writer) Begin(offset int64) bool {
	w.Records++
	if w.Keep != nil && !w.Keep(w.Records-1, offset) {
		return false
	}
	if w.Prefix != "" {
		w.pending = append(w.pending, w.Prefix...)
	}
	if w.wire.Offsets {
		w.pending = append(strconv.AppendInt(w.pending, offset, 10), w.wire.Separator...)
	}
	return true
}

// text goes in pieces, so that a long record is not held a second time.
func (w *Writer) text(content []byte, escape bool, end string) error {
	for {
		piece := content[:min(len(content), flushSize)]
		if escape {
			w.pending = appendEscaped(w.pending, piece)
		} else {
			w.pending = append(w.pending, piece...)
		}
		if content = content[len(piece):]; len(content) == 0 {
			w.pending = append(w.pending, end...)
			return w.flushIfFull()
		}
		if err := w.Flush(); err != nil {
			return err
		}
	}
}

func (w *Writer) flushIfFull() error {
	if len(w.pending) < flushSize {
		return nil
	}
	return w.Flush()
}
