// Package commit makes a job's output appear whole, or not at all.
package commit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mrstream/mrstream/internal/s3"
	"github.com/mrstream/mrstream/internal/store"
)

// SuccessName is the empty file that marks a complete output.
const SuccessName = "_SUCCESS"

// A Target is an output folder and how it is to be made.
type Target struct {
	Path      string
	Overwrite bool `json:",omitempty"`
	NoSync    bool `json:",omitempty"`
	// Unmarked leaves out the success file.
	Unmarked bool `json:",omitempty"`
}

// A File goes from Path to Name in the output.
type File struct{ Path, Name string }

// A Publisher is one job's way to its target.
type Publisher interface {
	// Recover mends what a killed job's commit left.
	Recover() error
	// Published returns the identity of the output that is there, or "".
	Published() string
	// Stage gets the files ready, and returns the identity that the output will have.
	Stage(files []File) (string, error)
	Publish() error
}

// A Commit publishes a local target, through two folders on the same file system.
type Commit struct {
	Target
	Store store.Store
	// Work is the job's work folder.
	Work string
}

func (c Commit) staged() string   { return filepath.Join(c.Work, "staged") }
func (c Commit) replaced() string { return filepath.Join(c.Work, "replaced") }

// Published returns the identity of the target.
func (c Commit) Published() string { return identity(c.Path) }

func checkNames(files []File) error {
	taken := map[string]bool{SuccessName: true}
	for _, file := range files {
		if taken[file.Name] {
			return fmt.Errorf("two files of the output are named %s; scripts must give their side files names of their own, such as with $mapreduce_task_id", file.Name)
		}
		taken[file.Name] = true
	}
	return nil
}

// Stage gathers the files in a folder of their own, and returns that folder's identity.
func (c Commit) Stage(files []File) (string, error) {
	if err := cmp.Or(checkNames(files), c.Store.Remove(c.staged())); err != nil {
		return "", err
	}
	folders := map[string]bool{}
	var toSync []string
	for _, file := range files {
		path := filepath.Join(c.staged(), file.Name)
		if err := c.checkUnused(path, folders); err != nil {
			return "", err
		}
		if !folders[filepath.Dir(path)] {
			if err := c.Store.MkdirAll(filepath.Dir(path)); err != nil {
				return "", err
			}
		}
		for folder := filepath.Dir(path); folder != c.Work && !folders[folder]; folder = filepath.Dir(folder) {
			folders[folder], toSync = true, append(toSync, folder)
		}
		if err := c.Store.Link(file.Path, path); err != nil {
			return "", err
		}
		toSync = append(toSync, path)
	}
	if len(files) == 0 {
		if err := c.Store.MkdirAll(c.staged()); err != nil {
			return "", err
		}
		toSync = append(toSync, c.staged())
	}
	if !c.Unmarked {
		if err := c.Store.WriteFile(filepath.Join(c.staged(), SuccessName), nil); err != nil {
			return "", err
		}
	}
	return identity(c.staged()), c.sync(toSync...)
}

// checkUnused refuses a path with a part that exists although it was never made, as
// when the file system takes US and us for one name.
func (c Commit) checkUnused(path string, made map[string]bool) error {
	for ; path != c.staged() && !made[path]; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil {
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
	undo, err := c.moveIn()
	if err != nil {
		return err
	}
	if err := c.sync(filepath.Dir(c.Work)); err != nil {
		return errors.Join(err, undo())
	}
	return nil
}

func (c Commit) moveIn() (undo func() error, err error) {
	moveOut := func() error { return c.Store.Rename(c.Path, c.staged()) }
	if _, err := os.Lstat(c.Path); errors.Is(err, fs.ErrNotExist) {
		return moveOut, c.Store.Rename(c.staged(), c.Path)
	}
	exchange := func() error { return c.Store.Exchange(c.staged(), c.Path) }
	if err := exchange(); !errors.Is(err, errors.ErrUnsupported) {
		return exchange, err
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
	if _, err := os.Lstat(c.replaced()); err != nil {
		return nil
	}
	if _, err := os.Lstat(c.Path); err == nil {
		return c.Store.Remove(c.replaced())
	}
	return c.Store.Rename(c.replaced(), c.Path)
}

// Resolve returns the folder that an output path means: one that ends in a name, and
// is not a symbolic link.
func Resolve(path string) (string, error) {
	if store.IsURL(path) {
		return strings.TrimSuffix(s3.Folder(path), "/"), nil
	}
	info, err := os.Lstat(strings.TrimRight(path, "/"))
	base := filepath.Base(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 || base == "." || base == ".." {
		return realPath(path)
	}
	return filepath.Clean(path), nil
}

func realPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = here + "/" + path
	}
	return filepath.EvalSymlinks(path)
}
