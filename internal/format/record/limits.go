package record

import (
	"bytes"
	"fmt"

	"github.com/mrstream/mrstream/internal/text"
)

const (
	// MaxHeader bounds the header of an input or output, which goes into the spec of every task.
	MaxHeader = 4 << 20
	// PatternSight is how much of a line --record-start and --header-match see, so that no long line is held for them.
	PatternSight = 64 << 10
)

// Limits bound the length of a record, which doesn't include its terminator.
type Limits struct {
	Max  int
	Skip bool `json:",omitempty"` // a longer record is counted and left out, instead of failing
}

// A Fault is an error in the content of a stream, not in moving it.
type Fault struct{ Err error }

func (f Fault) Error() string { return f.Err.Error() }
func (f Fault) Unwrap() error { return f.Err }

// Faultf returns a Fault.
func Faultf(format string, args ...any) error { return Fault{fmt.Errorf(format, args...)} }

// TooLongError reports a record over the limit.
type TooLongError struct {
	Max   int
	Start []byte // the record's first bytes, if they are known
}

// TooLong returns the error for a record that starts with the given bytes.
func (l Limits) TooLong(start []byte) error {
	return Fault{&TooLongError{l.Max, bytes.Clone(start[:min(len(start), 200)])}}
}

func (e *TooLongError) Error() string {
	message := fmt.Sprintf("a record is longer than %s; raise --max-record, or leave such records out with --skip-long-records", text.Size(e.Max))
	if len(e.Start) > 0 {
		message += "; it starts " + text.Excerpt(e.Start[:min(len(e.Start), 40)])
	}
	return message
}
