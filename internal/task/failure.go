package task

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/system/bug"
	"github.com/mrstream/mrstream/pipes"
	"github.com/mrstream/mrstream/sortspill"
)

// A Class says what is to blame for a failure.
type Class int

// The classes.
const (
	// System is any failure of no other class, such as a disk's or a network's. It may pass.
	System Class = iota
	Script
	// Input is a damaged file, or a record that is too long.
	Input
	// Record is one record that cannot be cut into fields or summed, and that the job could go without.
	Record
	// Resources is a full disk, or a limit that is too low.
	Resources
	// LostRun is a sorted run that is damaged or missing. Its map or merge task can make it again.
	LostRun
	Bug
)

// WorthRetrying is false where another attempt would meet the same fault.
func (c Class) WorthRetrying() bool { return c == System || c == Script }

// A ScriptError is a program's own failure.
type ScriptError struct {
	Role Role
	Exit *pipes.Error
}

func (e *ScriptError) Error() string { return fmt.Sprintf("%s %v", e.Role, e.Exit) }

// A Failure is the error of an attempt. Its exported fields are plain data, and hold all that
// the engine decides by, so it means the same once it has come back from another machine.
type Failure struct {
	Class Class
	Text  string
	// Script is set if a script is to blame.
	Script *ScriptError
	// Errno is what the system said, if anything, and Path the file that it said it of.
	Errno syscall.Errno
	Path  string
	// Run names the sorted run of a LostRun.
	Run string
	// DecoderMemory is what the input needs to be decoded, if the attempt had too little.
	DecoderMemory int64

	cause error
}

// NewFailure decides the class of an attempt's error. It returns nil for nil.
func NewFailure(err error) *Failure {
	if known, ok := err.(*Failure); ok || err == nil { //nolint:errorlint // A wrapped one has more to say.
		return known
	}
	f := &Failure{Class: ClassOf(err), Text: err.Error(), cause: err}
	f.Script, _ = errors.AsType[*ScriptError](err)
	f.Errno, _ = errors.AsType[syscall.Errno](err)
	if onFile, ok := errors.AsType[*fs.PathError](err); ok {
		f.Path = onFile.Path
	}
	if damage, ok := errors.AsType[*sortspill.DamageError](err); ok {
		f.Run = damage.Run
	}
	if short, ok := errors.AsType[*codec.MemoryError](err); ok {
		f.DecoderMemory = short.Need
	}
	return f
}

func (f *Failure) Error() string { return f.Text }

func (f *Failure) Unwrap() error {
	switch {
	case f.cause != nil:
		return f.cause
	case f.Script != nil:
		return f.Script
	case f.Path != "":
		return &fs.PathError{Path: f.Path, Err: cmp.Or(f.Errno, syscall.EIO)}
	case f.Errno != 0:
		return f.Errno
	}
	return nil
}

// ClassOf says what is to blame for an error.
func ClassOf(err error) Class {
	if known, ok := errors.AsType[*Failure](err); ok {
		return known.Class
	}
	switch {
	case is[*bug.Error](err):
		return Bug
	case IsDiskFull(err), errors.Is(err, memory.ErrShort):
		return Resources
	case errors.Is(err, sortspill.ErrDamaged):
		return LostRun
	case is[*record.TooLongError](err), is[*format.InputError](err) && !is[*fs.PathError](err):
		return Input
	case isBadRecord(err):
		return Record
	case is[*ScriptError](err):
		return Script
	}
	return System
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// IsDiskFull reports whether a write failed for want of space.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}
