package commit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/mrstream/mrstream/internal/store/stores"
)

// A Commit publishes a local target, through two folders on the same file system.
type Commit struct {
	Target
	Store stores.Set
	// Work is the job's work folder.
	Work string
}

func (c Commit) staged() string   { return filepath.Join(c.Work, "staged") }
func (c Commit) replaced() string { return filepath.Join(c.Work, "replaced") }

// Published returns the identity of the target.
func (c Commit) Published() string {
	id, _ := c.identity(c.Path) // Check reports what matters.
	return id
}

// Stage gathers the files in a folder of their own, and returns that folder's identity.
func (c Commit) Stage(files []File) (string, error) {
	if c.IsFile {
		return c.stageFile(files[0])
	}
	if err := cmp.Or(checkNames(files), c.Store.Remove(c.staged())); err != nil {
		return "", err
	}
	if err := c.Store.MkdirAll(c.staged()); err != nil {
		return "", err
	}
	toSync, err := c.link(files)
	if err != nil {
		return "", err
	}
	if name, content := c.contents(files); name != "" {
		toSync = append(toSync, filepath.Join(c.staged(), name))
		err = c.Store.WriteFile(filepath.Join(c.staged(), name), content)
	}
	if err == nil && !c.Unmarked {
		err = c.Store.WriteFile(filepath.Join(c.staged(), successName), nil)
	}
	if err != nil {
		return "", err
	}
	id, err := c.identity(c.staged())
	return id, cmp.Or(err, c.sync(toSync...))
}

// link puts the files in the staged folder, and returns their paths there and those of their folders.
func (c Commit) link(files []File) (paths []string, err error) {
	folders := map[string]bool{c.staged(): true}
	for _, file := range files {
		path := filepath.Join(c.staged(), file.Name)
		if err := c.checkUnused(path, folders); err != nil {
			return nil, err
		}
		if !folders[filepath.Dir(path)] {
			if err := c.Store.MkdirAll(filepath.Dir(path)); err != nil {
				return nil, err
			}
		}
		for folder := filepath.Dir(path); !folders[folder]; folder = filepath.Dir(folder) {
			folders[folder] = true
		}
		if err := c.Store.Link(file.Path, path); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return slices.AppendSeq(paths, maps.Keys(folders)), nil
}

// checkUnused refuses a path with a part that exists although it was never made, as
// when the file system takes US and us for one name.
func (c Commit) checkUnused(path string, made map[string]bool) error {
	for ; !made[path]; path = filepath.Dir(path) {
		if taken, _ := c.has(path); taken {
			return fmt.Errorf("the output's %s and another of its names are one to this file system, which ignores case or accents; make them differ more, or write to another disk",
				strings.TrimPrefix(path, c.staged()+"/"))
		}
	}
	return nil
}

func (c Commit) sync(paths ...string) error {
	if c.NoSync {
		return nil
	}
	var group errgroup.Group
	group.SetLimit(8) // A journalling file system serves several in one write.
	for _, path := range paths {
		group.Go(func() error { return c.Store.Sync(path) })
	}
	return group.Wait()
}

// Publish moves the staged folder to the target. On an error the target is as it was.
func (c Commit) Publish() error {
	// Hours may have passed since the first check.
	if err := c.Check(c.Store); err != nil {
		return err
	}
	if err := copyAccess(c.Path, c.staged()); err != nil {
		return err
	}
	undo, err := c.moveIn()
	if err != nil {
		return err
	}
	err = c.sync(filepath.Dir(c.Path))
	if errors.Is(err, fs.ErrPermission) {
		// A drop folder cannot be opened. The work folder was the other end of the same rename.
		err = c.sync(c.Work)
	}
	if err != nil {
		return errors.Join(err, undo())
	}
	return nil
}

func (c Commit) moveIn() (undo func() error, err error) {
	moveOut := func() error { return c.Store.Rename(c.Path, c.staged()) }
	if taken, err := c.has(c.Path); err != nil {
		return nil, err
	} else if !taken {
		return moveOut, c.Store.Rename(c.staged(), c.Path)
	}
	exchange := func() error { return c.Store.Disk().Exchange(c.staged(), c.Path) }
	if err := exchange(); !errors.Is(err, errors.ErrUnsupported) {
		return exchange, err
	}
	if c.IsFile { // A file can be replaced in one step, though not put back.
		return func() error { return nil }, c.Store.Rename(c.staged(), c.Path)
	}
	if err := c.Store.Rename(c.Path, c.replaced()); err != nil {
		return nil, err
	}
	if err := c.Store.Rename(c.staged(), c.Path); err != nil {
		return nil, errors.Join(err, c.Recover())
	}
	return func() error { return errors.Join(moveOut(), c.Recover()) }, nil
}

// Recover puts back an earlier output that was moved aside and never replaced, as
// can happen where the file system has no way to exchange two folders.
func (c Commit) Recover() error {
	if movedAside, err := c.has(c.replaced()); !movedAside {
		return err
	}
	taken, err := c.has(c.Path)
	if err != nil {
		return err
	}
	if taken {
		return c.Store.Remove(c.replaced())
	}
	return c.Store.Rename(c.replaced(), c.Path)
}

// has reports whether anything has that name, even a broken link.
func (c Commit) has(path string) (bool, error) {
	id, err := c.identity(path)
	return id != "", err
}

// identity returns what a folder keeps when it is renamed, or "" if there is none.
func (c Commit) identity(path string) (string, error) {
	info, err := c.Store.Disk().Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprint(info.Status.Inode, "-", info.Status.Modified), nil
}

func stat(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }
