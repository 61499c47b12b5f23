package output

import (
	"bytes"
	"slices"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// A Grouping says where a step's final records start, if that is not at every line.
type Grouping struct {
	// CSV keeps the lines of a quoted cell together.
	CSV bool `json:",omitempty"`
	// Start and Lines are those of --record-start and --record-lines, and Layout is a
	// format.Layout. Task.NewStarts applies them.
	Start  string `json:",omitempty"`
	Lines  int    `json:",omitempty"`
	Layout string `json:",omitempty"`
	// Binary is set if the records are not lines at all.
	Binary bool `json:",omitempty"`
}

// csvRows follows the quotes in lines of CSV, as the reader of inputs does: one opens only at
// a cell's start, and every usual separator that the first line has can end a cell.
type csvRows struct {
	separators []byte
	quoted     bool
	// isJSON is set if the first line shows that the lines are no rows after all.
	isJSON bool
}

// starts takes each line in turn, and reports whether it starts a row.
func (r *csvRows) starts(line []byte) bool {
	if r.separators == nil {
		r.begin(line)
	}
	starts, closedAt := !r.quoted, -1
	for at := 0; !r.isJSON; at++ {
		length := bytes.IndexByte(line[at:], '"')
		if length < 0 {
			break
		}
		at += length
		if r.quoted {
			r.quoted, closedAt = false, at
		} else {
			r.quoted = at == 0 || at == closedAt+1 || slices.Contains(r.separators, line[at-1])
		}
	}
	return starts
}

func (r *csvRows) begin(first []byte) {
	r.isJSON = bytes.HasPrefix(first, []byte(`{"`))
	r.separators = slices.DeleteFunc([]byte(fields.UsualSeparators), func(c byte) bool { return bytes.IndexByte(first, c) < 0 })
	if len(r.separators) == 0 {
		r.separators = []byte(fields.UsualSeparators)
	}
}
