package s3

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/mrstream/mrstream/internal/interrupt"
)

// A panicError is a panic on its way from a goroutine to the caller that started it.
type panicError struct {
	value any
	stack []byte
}

func (e panicError) Error() string {
	return fmt.Sprintf("internal error, which is a bug in mrstream: %v\n%s", e.value, e.stack)
}

// CatchPanic, when deferred, turns a panic into the function's error.
func CatchPanic(err *error) {
	if value := recover(); value != nil {
		*err = lastingError{panicError{value, debug.Stack()}}
	}
}

// await runs a call that takes no context on a goroutine of its own.
func await[T any](ctx context.Context, op func() (T, error)) (T, error) {
	return interrupt.Await(ctx, func() (_ T, err error) {
		defer CatchPanic(&err)
		return op()
	})
}
