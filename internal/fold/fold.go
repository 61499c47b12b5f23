// Package fold holds the reducers that run in process: the built-in ones, and Hadoop's
// aggregate. No result depends on how a group was divided among partial results.
package fold

import (
	"bytes"
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/order"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/text"
)

// The operations.
const (
	Count     = "count"
	Sum       = "sum"
	Min       = "min"
	Max       = "max"
	First     = "first"
	Aggregate = "aggregate"
)

// Names lists the built-in reducers, which a user writes with an @ before them.
func Names() []string { return []string{Count, Sum, Min, Max, First} }

// A Spec says how each group of records is folded.
type Spec struct {
	Op string
	// Order groups the lines of a built-in reducer, by the bytes of its key fields.
	Order order.Spec
	// MaxUnique, if set, caps UniqValueCount at one more, as in Hadoop.
	MaxUnique int `json:",omitempty"`
}

// Combines reports whether a partial folder is of use. A count's partial results
// would not be valid input for it.
func (s Spec) Combines() bool { return s.Op != Count }

// A layout is how records are taken apart and results are written.
type layout interface {
	// cut returns slices that last until the next call. Records of one group have one key.
	cut(record []byte) (key, value []byte)
	// begin starts a group with the record that was last cut.
	begin(key []byte) (accumulator, error)
	// putResult ends one of the group's records of output.
	putResult(result []byte)
	// reject words an accumulator's complaint about the record that was last cut.
	reject(record []byte, complaint error) error
}

// An accumulator folds one group after another, and emits results to its Folder.
type accumulator interface {
	add(record, value []byte, count int) error
	end()
}

// A Folder folds one sorted stream.
type Folder struct {
	layout  layout
	partial bool
	key     []byte
	group   accumulator // nil between groups

	out     io.Writer
	pending []byte
	err     error
}

const flushSize = 64 << 10

// New returns a folder that writes lines to out or, for Aggregate, Text pairs in the
// Classed framing. A partial folder is a combiner, whose output is valid input for the
// same operation.
func (s Spec) New(out io.Writer, partial bool) *Folder {
	f := &Folder{out: out, partial: partial}
	if s.Op == Aggregate {
		f.layout = newPairLayout(f, s.MaxUnique)
	} else {
		f.layout = newLineLayout(f, s)
	}
	return f
}

// Add takes one whole record, framed as the output is, that occurs count times.
// Records come in sorted order.
func (f *Folder) Add(record []byte, count int) (err error) {
	key, value := f.layout.cut(record)
	if f.group == nil || !bytes.Equal(key, f.key) {
		f.endGroup()
		f.key = append(f.key[:0], key...)
		if f.group, err = f.layout.begin(f.key); err != nil {
			return err
		}
	}
	if err := f.group.add(record, value, count); err != nil {
		return f.layout.reject(record, err)
	}
	return f.err
}

// Finish writes out the last group.
func (f *Folder) Finish() error {
	f.endGroup()
	f.flush()
	return f.err
}

func (f *Folder) endGroup() {
	if f.group != nil {
		f.group.end()
		f.group = nil
	}
}

// emit writes a result under the group's key.
func (f *Folder) emit(result []byte) {
	f.layout.putResult(result)
	f.flushIfFull()
}

// pass writes a record as it came.
func (f *Folder) pass(record []byte) {
	f.put(record)
	f.flushIfFull()
}

// put adds a piece of a record to the output. A long one is written from where it lies.
func (f *Folder) put(piece []byte) {
	if len(f.pending)+len(piece) <= 2*flushSize {
		f.pending = append(f.pending, piece...)
		return
	}
	f.flush()
	f.write(piece)
}

func (f *Folder) flushIfFull() {
	if len(f.pending) >= flushSize {
		f.flush()
	}
}

func (f *Folder) flush() {
	f.write(f.pending)
	f.pending = f.pending[:0]
}

func (f *Folder) write(block []byte) {
	if f.err == nil && len(block) > 0 {
		_, f.err = f.out.Write(block)
	}
}

// badRecord is the error for a record that cannot be folded.
func badRecord(shown []byte, format string, args ...any) error {
	return record.Faultf("%s, in the record %s", fmt.Sprintf(format, args...), text.Excerpt(shown))
}
