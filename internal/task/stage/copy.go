package stage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Copy is one worker's copy of the folder that Build made. Attempts use it in turn, each
// under a name of its own. In between it is put back as it was, so a shipped file is
// copied again only after a script has changed it.
type Copy struct {
	original string
	path     string // "" until the first Lend
	// stamps describes each file and link as it was made, and has an entry for each folder.
	stamps   map[string]stamp
	complete bool
}

// A stamp differs after any change to a file. A folder's has only its mode.
type stamp struct {
	mode              uint32
	inode             uint64
	size              int64
	modified, changed unix.Timespec
}

func stampOf(path string) (stamp, error) {
	var info unix.Stat_t
	if err := unix.Lstat(path, &info); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	s := stamp{mode: uint32(info.Mode)} //nolint:unconvert // It is narrower on macOS.
	if !s.isFolder() {
		s.inode, s.size, s.modified, s.changed = info.Ino, info.Size, info.Mtim, info.Ctim
	}
	return s, nil
}

func (s stamp) isFolder() bool { return s.mode&unix.S_IFMT == unix.S_IFDIR }

// NewCopy copies nothing yet.
func NewCopy(original string) *Copy { return &Copy{original: original} }

// Lend puts the copy at path, which must not exist.
func (c *Copy) Lend(ctx context.Context, path string) error {
	if c.path == "" || os.Rename(c.path, path) != nil {
		c.Remove()
	}
	c.path = path
	if c.complete {
		return nil
	}
	err := c.fill(ctx, ".")
	if err != nil {
		c.Remove()
	}
	c.complete = err == nil
	return err
}

// Clean removes all that a script has added or changed.
func (c *Copy) Clean() {
	intact := make(map[string]stamp, len(c.stamps))
	if err := c.keepIntact(".", intact); err != nil {
		c.Remove()
		return
	}
	c.complete = c.complete && len(intact) == len(c.stamps)
	c.stamps = intact
}

func (c *Copy) keepIntact(name string, intact map[string]stamp) error {
	path := filepath.Join(c.path, name)
	now, err := stampOf(path)
	if err != nil {
		return err
	}
	if now != c.stamps[name] {
		return removeAll(path)
	}
	intact[name] = now
	if !now.isFolder() {
		return nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil {
			err = c.keepIntact(filepath.Join(name, entry.Name()), intact)
		}
	}
	return err
}

// Remove removes the copy from the disk. It can be lent again.
func (c *Copy) Remove() {
	if c.path != "" {
		_ = removeAll(c.path) // It goes with the work folder otherwise.
	}
	c.path, c.stamps, c.complete = "", map[string]stamp{}, false
}

// removeAll also removes the folders that a script has made read-only.
func removeAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what matters.
		}
		return nil
	})
	return os.RemoveAll(path)
}

// fill copies what is missing at or below name.
func (c *Copy) fill(ctx context.Context, name string) error {
	from, to := filepath.Join(c.original, name), filepath.Join(c.path, name)
	if _, present := c.stamps[name]; !present {
		if err := copyEntry(ctx, from, to); err != nil {
			return err
		}
		made, err := stampOf(to)
		if err != nil {
			return err
		}
		c.stamps[name] = made
	}
	if !c.stamps[name].isFolder() {
		return nil
	}
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		if err == nil {
			err = c.fill(ctx, filepath.Join(name, entry.Name()))
		}
	}
	return err
}

// copyEntry copies a file, a link, or a folder without its content.
func copyEntry(ctx context.Context, from, to string) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return os.Mkdir(to, executable)
	case info.Mode().IsRegular():
		if err := copyFile(ctx, from, to); err != nil {
			return err
		}
		// A write must show in the time, even on a disk that counts in whole seconds.
		modified := info.ModTime()
		if time.Since(modified).Abs() < 2*time.Second {
			modified = modified.Add(-4 * time.Second)
		}
		return os.Chtimes(to, time.Time{}, modified)
	}
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}

// copyFile shares the file's blocks where Linux can, as on XFS and Btrfs.
func copyFile(ctx context.Context, from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	// A process that another task started now would hold the copy open for a moment, and
	// running the copy would then fail with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, executable)
	if err != nil {
		return err
	}
	for err == nil && ctx.Err() == nil {
		_, err = io.CopyN(file, source, 64<<20)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, context.Cause(ctx), file.Close())
}
