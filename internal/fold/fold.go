// Package fold holds the reducers that run in process: the built-in ones, and Hadoop's aggregate.
package fold

import (
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/order"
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
	Op    string
	Order order.Spec
	// MaxUnique, if set, caps UniqValueCount.
	MaxUnique int `json:",omitempty"`
}

// Combines reports whether a partial folder is of use.
func (s Spec) Combines() bool { return s.Op != Count }

// A Folder folds one sorted stream.
type Folder struct{}

// New returns a folder that writes to out.
func (s Spec) New(out io.Writer, partial bool) *Folder { return &Folder{} }

// Add takes a record that occurs count times.
func (f *Folder) Add(record []byte, count int) error { return errors.ErrUnsupported }

// Finish writes the last group.
func (f *Folder) Finish() error { return errors.ErrUnsupported }

// SortValue returns the part of an Aggregate value that must be a secondary sort key.
func SortValue(key, value []byte) []byte { return nil }
