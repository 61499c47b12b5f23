package record

import (
	"bytes"
	"io"

	"github.com/mrstream/mrstream/internal/memory"
)

// A Carry offers a stream to a parser, and keeps what the parser has not used until
// more arrives. The parser must keep that remainder within the record limit.
type Carry struct {
	buffer *memory.Buffer
	parse  func(data []byte, atEnd bool) (used int, err error)
}

// NewCarry returns a carry, which needs a Free at the end.
func NewCarry(room *memory.Room, limits Limits, parse func(data []byte, atEnd bool) (used int, err error)) *Carry {
	return &Carry{room.NewBuffer(limits.Max + 1<<20), parse}
}

func (c *Carry) Write(p []byte) (int, error) {
	if c.buffer.Len() == 0 {
		used, err := c.parse(p, false)
		if err == nil {
			err = c.buffer.Append(p[used:])
		}
		return len(p), err
	}
	if err := c.buffer.Append(p); err != nil {
		return 0, err
	}
	used, err := c.parse(c.buffer.Bytes(), false)
	c.buffer.Discard(used)
	return len(p), err
}

// Finish offers the remainder, which may be empty, one last time.
func (c *Carry) Finish() error {
	_, err := c.parse(c.buffer.Bytes(), true)
	c.buffer.Reset()
	return err
}

// Free releases the carry's memory.
func (c *Carry) Free() { c.buffer.Free() }

// LineEnds turns each CRLF of a stream into LF.
type LineEnds struct {
	Out io.Writer
	// LoneCR makes any other CR an LF too; without it such a CR is data.
	LoneCR bool

	afterCR bool
	scratch []byte
}

func (l *LineEnds) Write(p []byte) (int, error) {
	if len(p) == 0 || !l.afterCR && bytes.IndexByte(p, '\r') < 0 {
		return l.Out.Write(p)
	}
	out, rest := l.scratch[:0], p
	for len(rest) > 0 {
		if l.afterCR && l.LoneCR && rest[0] == '\n' {
			rest = rest[1:]
		} else if l.afterCR && !l.LoneCR && rest[0] != '\n' {
			out = append(out, '\r')
		}
		var piece []byte
		piece, rest, l.afterCR = bytes.Cut(rest, []byte{'\r'})
		if out = append(out, piece...); l.afterCR && l.LoneCR {
			out = append(out, '\n')
		}
	}
	l.scratch = out
	_, err := l.Out.Write(out)
	return len(p), err
}

// Finish passes on a CR that ended the stream.
func (l *LineEnds) Finish() (err error) {
	if l.afterCR && !l.LoneCR {
		_, err = l.Out.Write([]byte{'\r'})
	}
	return err
}
