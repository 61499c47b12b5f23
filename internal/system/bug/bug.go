// Package bug turns a panic into an error, so that a mistake of ours ends a job as any other
// failure does: scripts are ended, work is kept, and the message says whose fault it is.
package bug

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"
)

// An Error is a panic that was caught.
type Error struct {
	Value string
	// Calls lead to the panic, the innermost first, as in "task/map.go:31".
	Calls []string
}

func (e *Error) Error() string {
	return fmt.Sprintf("internal error: %s. This is a bug in mrstream, and no fault of your job; please report it with this message (at %s)",
		e.Value, strings.Join(e.Calls, " < "))
}

// Catch calls f, and returns its error, or an *Error if it panics. Every goroutine that does a
// job's work starts with it.
func Catch(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = From(value)
		}
	}()
	return f()
}

// From returns the error for a value that the caller has just recovered. One that holds an *Error
// was caught on another goroutine, and raised again by the one that waited for it.
func From(value any) *Error {
	err, _ := value.(error)
	if caught, ok := errors.AsType[*Error](err); ok {
		return caught
	}
	return &Error{Value: fmt.Sprint(value), Calls: calls()}
}

func calls() (places []string) {
	const most = 8
	var counters [32]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(4, counters[:])])
	for more := true; more && len(places) < most; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") {
			places = append(places, fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(frame.File)), path.Base(frame.File), frame.Line))
		}
	}
	return places
}
