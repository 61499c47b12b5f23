package record

import (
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
