package fsshell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/mrstream/mrstream/internal/hadoop/glob"
	"github.com/mrstream/mrstream/internal/hadoop/namespace"
	"github.com/mrstream/mrstream/internal/store"
)

// A usageError is a fault of the command line, after which nothing is done.
type usageError string

func (e usageError) Error() string { return string(e) }

// A refusal is a whole message.
type refusal string

func (e refusal) Error() string { return string(e) }

// Hadoop's reasons.
const (
	missing    = "No such file or directory"
	exists     = "File exists"
	isFolder   = "Is a directory"
	notFolder  = "Is not a directory"
	notAllowed = "Input/output error"
)

func faultAt(path, reason string) error { return refusal(fmt.Sprintf("`%s': %s", path, reason)) }

// errNoParent names the path that cannot be made, and then the same in full.
func errNoParent(p namespace.Path) error {
	return faultAt(p.Shown, fmt.Sprintf("%s: `%s'", missing, p.URI()))
}

// explain puts a store's error in Hadoop's words, about the path as it is shown.
func explain(path string, err error) error {
	_, isWorded := errors.AsType[refusal](err)
	_, isLink := errors.AsType[*namespace.LinkError](err)
	if renaming, ok := errors.AsType[*os.LinkError](err); ok {
		err = renaming.Err
	}
	switch reason := store.Reason(err); {
	case err == nil || isWorded || isLink:
		return err
	case glob.IsAbsent(err):
		return faultAt(path, missing)
	case reason.Error() == fs.ErrPermission.Error():
		return faultAt(path, "Permission denied")
	default:
		return faultAt(path, reason.Error())
	}
}
