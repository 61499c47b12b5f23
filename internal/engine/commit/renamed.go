package commit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/bug"
)

// A RenameCommit publishes a folder in a store on another machine that has folders. It needs no
// claim: the store's rename replaces nothing, so only one of the jobs that race for a target gets it.
type RenameCommit struct {
	Target
	Store stores.Set
	// Work is the job's own hidden folder beside the target. Staging, in it, has the waiting parts.
	Work, Staging string
}

// Beside returns a name in the folder that a URL is in.
func Beside(url, name string) string { return url[:strings.LastIndexByte(url, '/')+1] + name }

func (c RenameCommit) staged() string   { return stores.Join(c.Work, "staged") }
func (c RenameCommit) replaced() string { return stores.Join(c.Work, "replaced") }

// moves lists the parts that a commit under way moves, so that a resumed job can have them back.
func (c RenameCommit) moves() string { return stores.Join(c.Work, "moves.json") }

func (c RenameCommit) isWaiting(file File) bool { return strings.HasPrefix(file.Path, c.Staging+"/") }

// TryWriting finds a folder that the job may not write in, before the job does its work.
func (c RenameCommit) TryWriting() error {
	trial := stores.Join(c.Work, "trial")
	if err := c.Store.WriteFile(trial, nil); err != nil {
		return err
	}
	return c.Store.Remove(trial)
}

// Published returns the version of the target, which a rename keeps.
func (c RenameCommit) Published() string {
	info, _ := c.Store.Stat(c.Path) // Check reports what matters.
	return info.Version
}

// Stage gathers the files in a folder of their own.
func (c RenameCommit) Stage(files []File) (string, error) {
	if err := checkNames(files); err != nil {
		return "", err
	}
	if err := c.gather(files); err != nil {
		return "", c.takeBack(err)
	}
	info, err := c.Store.Stat(c.staged())
	return info.Version, err
}

func (c RenameCommit) gather(files []File) error {
	folders, moves := map[string]bool{c.staged() + "/": true}, []File{}
	for _, file := range files {
		if err := stores.CheckName(c.object(file.Name)); err != nil {
			return err
		}
		if c.isWaiting(file) {
			moves = append(moves, file)
			folders[Beside(stores.Join(c.staged(), file.Name), "")] = true
		}
	}
	list, err := json.Marshal(moves)
	if err == nil {
		err = c.Store.WriteFile(c.moves(), list)
	}
	for folder := range folders {
		if err == nil {
			err = c.Store.MkdirAll(folder)
		}
	}
	if err == nil {
		err = eachFile(files, func(file File) error {
			if c.isWaiting(file) {
				return c.Store.Rename(file.Path, stores.Join(c.staged(), file.Name))
			}
			return c.Store.Link(file.Path, stores.Join(c.staged(), file.Name))
		})
	}
	if name, content := c.contents(files); err == nil && name != "" {
		err = c.Store.WriteFile(stores.Join(c.staged(), name), content)
	}
	if err == nil && !c.Unmarked {
		err = c.Store.WriteFile(stores.Join(c.staged(), successName), nil)
	}
	return err
}

// eachFile starts no more after a failure, but lets those under way end, so that none lands after a clean-up.
func eachFile(files []File, do func(File) error) error {
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(copiesAtOnce)
	for _, file := range files {
		group.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			return bug.Catch(func() error { return do(file) })
		})
	}
	return group.Wait()
}

// Publish moves the staged folder to the target. On an error the target is as it was.
func (c RenameCommit) Publish() error {
	if err := c.moveIn(); err != nil {
		return c.takeBack(err)
	}
	// The old output goes with the job's other leftovers, and a failure to remove those is reported.
	if cmp.Or(c.Store.Remove(c.replaced()), c.Store.Remove(c.moves())) != nil {
		_ = cmp.Or(c.Store.MkdirAll(c.Staging), c.Store.Rename(c.replaced(), stores.Join(c.Staging, "replaced")))
	}
	return nil
}

func (c RenameCommit) moveIn() error {
	// Hours may have passed since the first check.
	if err := cmp.Or(c.Check(c.Store), context.Cause(c.Store.Context())); err != nil {
		return err
	}
	// From here on an interrupt waits, or it could not tell whether the output was published.
	files := c.Store.Cleanup(c.Path)
	if c.Overwrite {
		err := copyAttributes(files, c.Path, c.staged())
		if err == nil {
			err = files.Rename(c.Path, c.replaced())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	err := files.Rename(c.staged(), c.Path)
	if errors.Is(err, fs.ErrExist) {
		return c.errBeaten()
	}
	return err
}

func (t Target) errBeaten() error {
	return fmt.Errorf("output %s %w, since another job has just made it; choose another name, or replace it with --overwrite", t.Path, ErrExists)
}

// copyAttributes gives a new file or folder the mode and owners of the one that it replaces.
func copyAttributes(files stores.Set, old, fresh string) error {
	attributed, ok := store.As[store.Attributed](files.For(old))
	if !ok {
		return nil
	}
	was, err := attributed.Describe(files.Context(), old)
	if err == nil {
		err = attributed.Chmod(files.Context(), fresh, was.Mode)
	}
	if err == nil { // Only a member can give it to a group, and only the superuser can give it away.
		_ = attributed.Chown(files.Context(), fresh, "", was.Group)
		_ = attributed.Chown(files.Context(), fresh, was.Owner, "")
	}
	return err
}

func (c RenameCommit) takeBack(cause error) error {
	c.Store = c.Store.Cleanup(c.Path)
	if c.Recover() != nil {
		if movedAside, _ := c.Store.Exists(c.replaced()); movedAside {
			return fmt.Errorf("%w; the earlier output is in %s, until the job is run again", cause, c.replaced())
		}
	}
	return cause
}

// Recover puts back an earlier output that was moved aside and never replaced, and the parts that were staged.
func (c RenameCommit) Recover() error {
	list, err := c.Store.ReadFile(c.moves())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var moves []File
	if err == nil {
		err = json.Unmarshal(list, &moves)
	}
	if err != nil {
		return err
	}
	moveBack := func(from, to string) error {
		if err := c.Store.Rename(from, to); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	}
	err = moveBack(c.replaced(), c.Path)
	if err == nil {
		err = eachFile(moves, func(file File) error { return moveBack(stores.Join(c.staged(), file.Name), file.Path) })
	}
	if err != nil {
		return err
	}
	return c.Store.RemoveEach([]string{c.replaced(), c.staged(), c.moves()})
}
