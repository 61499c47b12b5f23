package store

import (
	"context"
	"errors"
	"os"
	"time"
)

// As returns a store's optional interface T. It looks inside a wrapper that has an Unwrap method.
func As[T any](s Store) (T, bool) {
	able, ok := s.(T)
	if wrapper, wraps := s.(interface{ Unwrap() Store }); wraps {
		if inner, innerOK := As[T](wrapper.Unwrap()); !innerOK || !ok {
			return inner, innerOK
		}
	}
	return able, ok
}

// Folders is a store that has real folders.
type Folders interface {
	// MkdirAll makes a folder and its parents.
	MkdirAll(ctx context.Context, folder string) error
	// Rename moves a file or a folder in one step. It never replaces a folder that holds anything.
	// On another machine it replaces nothing at all, and the error is then fs.ErrExist.
	Rename(ctx context.Context, from, to string) error
}

// A Linker gives a file's content a second name, without passing it through this process.
// The first name may be gone afterwards.
type Linker interface {
	Link(ctx context.Context, from, to string) error
}

// A Syncer is a store whose committed files can be lost in a crash, until they are synced.
type Syncer interface {
	// Sync takes a file, or a folder for its list of names.
	Sync(ctx context.Context, name string) error
}

// A Disk has what a work folder and the commit of a local output need.
type Disk interface {
	// Lstat is Stat, but describes a symbolic link itself.
	Lstat(name string) (Info, error)
	// Readlink returns what a symbolic link holds.
	Readlink(name string) (string, error)
	// Append opens a file for writing at its end, and creates it if need be.
	Append(name string) (Writer, error)
	// Exchange swaps two folders in one step, or returns errors.ErrUnsupported.
	Exchange(a, b string) error
	// Lock takes flock's exclusive lock, without waiting.
	Lock(file *os.File) error
}

// An InputChecker asks its server whether a name with "//", "." or ".." in it means anything there.
type InputChecker interface {
	CheckInput(ctx context.Context, name string) error
}

// A Tidier has its own way to clean up after a job.
type Tidier interface {
	// Prune removes the files in a folder that are not to be kept, and what killed writers left there.
	Prune(ctx context.Context, folder string, keep func(name string) bool) error
	// CleanupContext ends a moment after the job's context.
	CleanupContext() context.Context
}

// A Claimer can hold a job's output, although it has no folders to rename.
type Claimer interface {
	// Claim takes the claim with that name, and keeps it alive until Release. If another
	// job has it, the error is a *HeldError. The claim is a file that Stat sees, since readers
	// tell an unfinished output by it.
	Claim(ctx context.Context, name string, who Claimant) (Claim, error)
	// WriteLabelled writes an empty file, with a label that Stat returns. The commit puts a digest
	// of the job on _SUCCESS, to know its own output later.
	WriteLabelled(ctx context.Context, name, label string) error
}

// A Claim is one job's sole right to an output. Once it is another's, its methods return ErrLost.
type Claim interface {
	// Confirm asks the store whether the claim is still the job's.
	Confirm(context.Context) error
	// Check is Confirm, but asks only if the claim has not been renewed lately.
	Check(context.Context) error
	Release() error
}

// A Claimant is a job that wants a claim.
type Claimant struct {
	// Owner names the lock on the claimant's work folder. Only one job can hold that, so an earlier
	// claim with the same owner counts as dead, even if it has not been released.
	Owner string
	// TakeOver allows it to replace a dead claim.
	TakeOver bool
	// Waiting is called before it waits to see whether a claim is dead.
	Waiting func(holder string, atMost time.Duration)
	// Lost is called if the claim turns out to have been taken from it.
	Lost func()
}

// A HeldError reports a claim that another job has.
type HeldError struct {
	Holder string
	// Dead is set if that job is known to have ended, and Live if it is known to be running.
	Dead, Live bool
}

func (e *HeldError) Error() string { return "it is claimed by " + e.Holder }

// ErrLost reports a claim that is no longer the job's.
var ErrLost = errors.New("another job has taken over the output, or its claim was removed, so this job publishes nothing")
