package commit

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// checkFile is Check for a target that is one file.
func (t Target) checkFile(files stores.Set) error {
	if !stores.TraitsOf(t.Path).HasFolders {
		return t.checkObject(files)
	}
	info, err := lstat(files, t.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot write the output: %w", err)
	case info.Mode.IsDir():
		return t.errFolder()
	case !info.Mode.IsRegular():
		return fmt.Errorf("output %s %w and is not a regular file; choose another name, or leave --output-file out to print the results", t.Path, ErrExists)
	case !t.Overwrite:
		return t.errExists()
	case !stores.TraitsOf(t.Path).OnThisMachine:
		return nil
	}
	parent, err := files.Stat(filepath.Dir(t.Path))
	switch {
	case err != nil:
		return fmt.Errorf("cannot write the output: %w", err)
	case mountOf(t.Path) != mountOf(filepath.Dir(t.Path)):
		return fmt.Errorf("output %s is a mount point, which cannot be replaced; mount its folder instead", t.Path)
	case onlyOwnerMayReplace(parent, info):
		return t.errOtherOwner()
	}
	return nil
}

func (t Target) errFolder() error {
	return fmt.Errorf("output %s %w and is a folder; give --output-file the name of a file, or use -o", t.Path, ErrExists)
}

func (t Target) checkObject(objects stores.Set) error {
	exists, err := objects.IsFile(t.Path)
	switch {
	case err != nil:
		return fmt.Errorf("cannot write the output: %w", err)
	case exists && !t.Overwrite:
		return t.errExists()
	case exists:
		return nil
	}
	for _, err := range objects.Scan(t.object("")) {
		if err != nil {
			return fmt.Errorf("cannot write the output: %w", err)
		}
		return t.errFolder()
	}
	return nil
}

// stageFile is Stage for a target that is one file.
func (c Commit) stageFile(file File) (string, error) {
	if err := cmp.Or(c.Store.Remove(c.staged()), c.Store.Link(file.Path, c.staged())); err != nil {
		return "", err
	}
	// It may be kept work of an earlier run, which make would take for out of date.
	if err := os.Chtimes(c.staged(), time.Time{}, time.Now()); err != nil {
		return "", err
	}
	id, err := c.identity(c.staged())
	return id, cmp.Or(err, c.sync(c.staged()))
}

// An Upload publishes one file on another machine. It needs no claim, since such a store shows
// a file only when it is whole.
type Upload struct {
	Target
	Store stores.Set

	local string
}

func (u *Upload) hiddenName(purpose string) string {
	return Beside(u.Path, "_mrstream-"+purpose+"-"+strings.ToLower(rand.Text()[:12]))
}

// TryWriting finds a folder that refuses the job's keys before the job does its work.
func (u *Upload) TryWriting() error {
	trial := u.hiddenName("trial")
	if err := u.Store.WriteFile(trial, nil); err != nil {
		return fmt.Errorf("cannot write the output %s: %w", u.Path, store.Reason(err))
	}
	_ = u.Store.Remove(trial) // Keys that cannot remove it can still write the output, and readers pass over it.
	return nil
}

// Recover has nothing to mend.
func (u *Upload) Recover() error { return nil }

// Published returns a digest of the file that is there, and so reads all of it.
func (u *Upload) Published() string {
	digest, _ := u.digest(u.Path) // Check reports what matters.
	return digest
}

func (u *Upload) digest(name string) (string, error) {
	hash := sha256.New()
	if err := u.Store.CopyTo(hash, name); err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

// Stage takes the one local file.
func (u *Upload) Stage(files []File) (string, error) {
	u.local = files[0].Path
	return u.digest(u.local)
}

// Publish copies the file into place. Where a rename can see to it, it replaces no file unasked.
func (u *Upload) Publish() error {
	if u.Overwrite || !stores.TraitsOf(u.Path).HasFolders {
		return u.copyTo(u.Path)
	}
	waiting := u.hiddenName("output")
	if err := u.copyTo(waiting); err != nil {
		return err
	}
	files := u.Store.Cleanup(u.Path)
	err := files.Rename(waiting, u.Path)
	if err != nil {
		_ = files.Remove(waiting) // The first error says more.
	}
	if errors.Is(err, fs.ErrExist) {
		return u.errBeaten()
	}
	return err
}

func (u *Upload) copyTo(name string) error {
	return u.Store.Fill(name, func(file io.Writer) error {
		if err := u.Store.CopyTo(file, u.local); err != nil {
			return err
		}
		return u.Check(u.Store) // Hours may have passed since the first check.
	})
}
