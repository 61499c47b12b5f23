package output

import (
	"cmp"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// A rowCopier passes on rows of CSV that no script has seen, with or without their header.
type rowCopier struct {
	target
	// header, if set, takes the header.
	header  func(line []byte) error
	pending []byte
}

func (c *rowCopier) Begin(picker *fields.Picker) error {
	if c.header == nil {
		return nil
	}
	return c.header(picker.Header.Line)
}

func (c *rowCopier) Record(line []byte) error {
	if len(line) > routeBlock {
		return cmp.Or(c.Flush(), c.add(line))
	}
	c.pending = append(c.pending, line...)
	return nil
}

func (c *rowCopier) Flush() error {
	defer func() { c.pending = c.pending[:0] }()
	return c.add(c.pending)
}
