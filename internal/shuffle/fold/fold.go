// Package fold holds the reducers that run in process: the built-in ones, and Hadoop's
// aggregate. No result depends on how a group was divided among partial results.
package fold

import (
	"bytes"
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/text"
)

// The operations.
const (
	Count           = "count"
	Sum             = "sum"
	Min             = "min"
	Max             = "max"
	First           = "first"
	HadoopAggregate = "aggregate"

	// Mean and Distinct are only ever part of a Summary.
	Mean     = "mean"
	Distinct = "distinct"
	// Top and Summarize have no Folder: package shuffle has all that they need.
	Top       = "top"
	Summarize = "summary"
)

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
	// held returns how many bytes of a record an accumulator may have to hold.
	held(key, value []byte) int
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
	layout     layout
	partial    bool
	skipsBlank bool
	key        []byte
	group      accumulator // nil between groups

	allowance *memory.Allowance
	longest   int // the most that has been taken from it for one record

	out     io.Writer
	pending []byte
	err     error
}

const (
	flushSize = 64 << 10
	// A key or value longer than longValue counts against the allowance, for its copies. There
	// are up to four, of which the budget's allowance for the longest record covers one.
	longValue = memory.BlockSize
	copies    = 3
)

// New returns a folder that writes lines to out or, for HadoopAggregate, Text pairs in the
// Classed framing. A partial folder is a combiner, whose output is valid input for the
// same operation. It leaves long values to the reducer, and so needs no allowance.
func (s Spec) New(out io.Writer, partial bool, allowance *memory.Allowance) *Folder {
	f := &Folder{out: out, partial: partial, skipsBlank: s.takesNumbers(), allowance: allowance}
	if s.Op == HadoopAggregate {
		f.layout = newPairLayout(f, s.MaxUnique)
	} else {
		f.layout = newLineLayout(f, s)
	}
	return f
}

// Add takes one whole record, framed as the output is, that occurs count times.
// Records come in sorted order.
func (f *Folder) Add(record []byte, count int) (err error) {
	if f.skipsBlank && isBlank(record) {
		return nil
	}
	key, value := f.layout.cut(record)
	if len(record) > longValue {
		held := f.layout.held(key, value)
		if held > longValue && f.partial {
			return f.passUnfolded(record, count)
		}
		if err := f.makeRoom(held); err != nil {
			return err
		}
	}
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

func (f *Folder) passUnfolded(record []byte, count int) error {
	f.endGroup()
	for range count {
		f.pass(record)
	}
	return f.err
}

func (f *Folder) makeRoom(held int) error {
	if held <= max(f.longest, longValue) {
		return nil
	}
	if err := f.allowance.Take(copies * int64(held-f.longest)); err != nil {
		return fmt.Errorf("a built-in reducer needs %s to hold a number or key of %s: %w", text.Size(copies*held), text.Size(held), err)
	}
	f.longest = held
	return nil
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

func isBlank(line []byte) bool { return line[0] <= ' ' && len(bytes.TrimLeft(line, " \r\n")) == 0 }
