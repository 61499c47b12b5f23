package commit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/text"
)

// ErrExists reports an output that may not be replaced without being asked to.
var ErrExists = errors.New("already exists")

// Check refuses a target that exists, unless it may be replaced and is an empty
// folder or an earlier output.
func (t Target) Check(files stores.Set) error {
	if t.IsFile {
		return t.checkFile(files)
	}
	traits := stores.TraitsOf(t.Path)
	if !traits.HasFolders {
		_, err := t.survey(files)
		return err
	}
	info, err := lstat(files, t.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot write the output: %w", err)
	case !info.Mode.IsDir():
		return t.errNoFolder()
	case !t.Overwrite:
		return t.errExists()
	case !traits.OnThisMachine:
		return t.checkHoldsOutput(files, func(string) error { return nil })
	}
	parent, err := files.Stat(filepath.Dir(t.Path))
	switch {
	case err != nil:
		return fmt.Errorf("cannot write the output: %w", err)
	case parent.Device != info.Device:
		return t.errMountPoint(t.Path)
	case onlyOwnerMayReplace(parent, info):
		return t.errOtherOwner()
	}
	mount := mountOf(filepath.Dir(t.Path))
	return t.checkHoldsOutput(files, func(folder string) error { return t.checkRemovable(folder, mount) })
}

func lstat(files stores.Set, name string) (store.Info, error) {
	if stores.TraitsOf(name).OnThisMachine {
		return files.Disk().Lstat(name)
	}
	return files.Stat(name)
}

// onlyOwnerMayReplace is true of another user's entry in a sticky folder, such as /tmp.
func onlyOwnerMayReplace(parent, entry store.Info) bool {
	return parent.Mode&fs.ModeSticky != 0 && !actsAsOwner(parent) && !actsAsOwner(entry)
}

func actsAsOwner(info store.Info) bool {
	return os.Geteuid() == 0 || os.Geteuid() == info.Owner
}

func (t Target) errOtherOwner() error {
	return fmt.Errorf("output %s belongs to another user, in a folder where only its owner can replace it; choose another name", t.Path)
}

func (t Target) errNoFolder() error {
	return fmt.Errorf("output %s %w and is not a folder; choose another name", t.Path, ErrExists)
}

func (t Target) errExists() error {
	return fmt.Errorf("output %s %w; choose another name, or replace it with --overwrite", t.Path, ErrExists)
}

func (t Target) errNoOutput(reason string) error {
	return fmt.Errorf("--overwrite replaces only an empty folder or an earlier output, and %s %s; choose another name, or remove it yourself", t.Path, reason)
}

func (t Target) errHoldsOther(name string) error {
	return t.errNoOutput("holds " + text.Printable(name))
}

func (t Target) errHoldsInput(path string) error {
	if t.IsFile {
		return fmt.Errorf("output %s would replace the input %s; choose another output", t.Path, path)
	}
	return fmt.Errorf("output %s holds %s, which the job needs; choose another output", t.Path, path)
}

// checkHoldsOutput refuses a folder that is neither empty nor an output, or that
// could not be removed.
func (t Target) checkHoldsOutput(files stores.Set, checkRemovable func(folder string) error) error {
	isSealed, err := t.hasIntactSeal(files)
	if err != nil {
		return err
	}
	isOurs, empty, marked := t.ownership(files), true, t.Unmarked
	var checkFolder func(folder string) error // It takes "", or a name in the output with a final slash.
	checkFolder = func(folder string) error {
		path := stores.Join(t.Path, folder)
		entries, err := files.List(path)
		if err == nil && len(entries) == 0 && folder != "" {
			return t.errHoldsOther(folder) // A job makes a folder only for its files.
		}
		if err != nil {
			err = fmt.Errorf("cannot replace the output: %w", err)
		}
		err = cmp.Or(checkRemovable(path), err)
		for i := 0; i < len(entries) && err == nil; i++ {
			entry, name := entries[i], folder+entries[i].Name
			empty, marked = false, marked || name == successName
			switch {
			case entry.Type.IsDir():
				err = checkFolder(name + "/")
			case !entry.Type.IsRegular():
				err = t.errHoldsOther(name)
			case !isSealed && !describesNeighbour(files, path, entry.Name):
				if ours, why := isOurs(name); !ours {
					err = cmp.Or(why, t.errHoldsOther(name))
				}
			}
		}
		return err
	}
	err = checkFolder("")
	if err == nil && !empty && !marked {
		return t.errNoOutput("has no " + successName)
	}
	return err
}

// describesNeighbour reports whether a file holds macOS's attributes of one beside it,
// and so shares that one's fate.
func describesNeighbour(files stores.Set, folder, base string) bool {
	described, ok := strings.CutPrefix(base, appleDoublePrefix)
	if !ok || described == "" {
		return false
	}
	_, err := lstat(files, folder+"/"+described)
	return err == nil
}

// checkRemovable takes a folder of the output, and the mount that the output lies in.
func (t Target) checkRemovable(folder string, mount uint64) error {
	if mountOf(folder) != mount {
		return t.errMountPoint(folder)
	}
	if err := unix.Access(folder, unix.W_OK); err != nil {
		return fmt.Errorf("output %s cannot be replaced, since %s is read-only (%w); make it writable, or choose another name", t.Path, text.Printable(folder), err)
	}
	return nil
}

func (t Target) errMountPoint(folder string) error {
	if folder == t.Path {
		return fmt.Errorf("output %s is a mount point, which cannot be replaced; name a folder inside it", t.Path)
	}
	return t.errNoOutput("holds the mount point " + text.Printable(folder))
}

// CheckMove finds what would stop Publish from moving the folders, before the job does its work.
func (c Commit) CheckMove() error {
	if c.Path == "" {
		return nil // The results go to stdout.
	}
	if mountOf(c.Work) != mountOf(filepath.Dir(c.Path)) {
		return fmt.Errorf("the work folder %s is on another file system than the output, and must not be; to keep temporary files elsewhere, use --tmp-dir", c.Work)
	}
	// An overlay may refuse to move a folder of its lower layer, and only an attempt tells.
	// This one moves nothing, since the work folder is not empty.
	if c.Overwrite && !c.IsFile && isOverlay(c.Path) && errors.Is(unix.Rename(c.Path, c.Work), unix.EXDEV) {
		return fmt.Errorf("output %s cannot be replaced, since it lies in an overlay's lower layer, such as a container's image; remove it first, or choose another name", c.Path)
	}
	return nil
}
