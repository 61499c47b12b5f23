package batch

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/mrstream/mrstream/internal/codec"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

// A failure is an error that can cross to another process. It keeps the text, and
// answers errors.Is and errors.As for all that the scheduler and its callers ask about.
type failure struct {
	Text string
	// Sentinels are keys of sentinels.
	Sentinels []string
	Errno     syscall.Errno
	Script    *task.ScriptError
	TooLong   *record.TooLongError
	Memory    *codec.MemoryError
	Input     *wrapper
	Path      *wrapper
}

// A wrapper is a format.InputError or an fs.PathError.
type wrapper struct {
	Op, Name string
	Cause    *failure
}

var sentinels = map[string]error{
	"damaged":          sortspill.ErrDamaged,
	"no single record": task.ErrNoSingleRecord,
	"fails on all":     task.ErrFailsOnAll,
	"too many bad":     task.ErrTooManyBad,
	"not exist":        fs.ErrNotExist,
	"permission":       fs.ErrPermission,
}

func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	f := &failure{Text: err.Error()}
	for name, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			f.Sentinels = append(f.Sentinels, name)
		}
	}
	f.Errno, _ = errors.AsType[syscall.Errno](err)
	f.Script, _ = errors.AsType[*task.ScriptError](err)
	f.TooLong, _ = errors.AsType[*record.TooLongError](err)
	f.Memory, _ = errors.AsType[*codec.MemoryError](err)
	if input, ok := errors.AsType[*format.InputError](err); ok {
		f.Input = &wrapper{Name: input.Name, Cause: failureOf(input.Err)}
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		f.Path = &wrapper{path.Op, path.Path, failureOf(path.Err)}
	}
	return f
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Unwrap() (causes []error) {
	if f.Script != nil {
		causes = append(causes, f.Script)
	}
	if f.Input != nil {
		causes = append(causes, &format.InputError{Name: f.Input.Name, Err: f.Input.Cause})
	}
	if f.Path != nil {
		causes = append(causes, &fs.PathError{Op: f.Path.Op, Path: f.Path.Name, Err: f.Path.Cause})
	}
	if f.TooLong != nil {
		causes = append(causes, f.TooLong)
	}
	if f.Memory != nil {
		causes = append(causes, f.Memory)
	}
	if f.Errno != 0 {
		causes = append(causes, f.Errno)
	}
	for _, name := range f.Sentinels {
		causes = append(causes, sentinels[name])
	}
	return causes
}
