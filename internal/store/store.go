// Package store is the engine's one way to files, so that a test can fail any operation.
package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store/s3"
)

// A Store reads and writes local files and, where a path is a URL, objects. The zero value is
// ready for use. Objects have no folders and no rename, so List, Append, WriteFile, Sync,
// MkdirAll, Rename and Exchange take local paths only.
type Store struct {
	// Fault, if set, is asked before each operation and may fail it.
	Fault func(op, path string) error
	// Objects does what only objects allow.
	Objects s3.Session
}

func (s Store) fault(op, path string) error {
	if s.Fault != nil {
		if err := s.Fault(op, path); err != nil {
			return &fs.PathError{Op: op, Path: path, Err: err}
		}
	}
	return nil
}

// Info describes a file.
type Info struct {
	Mode fs.FileMode
	Size int64
	// Version changes whenever the content may have, even if the old time was put back.
	Version string
	// Status helps to tell why a local file's Version has changed.
	Status Status
}

// Status is what a local file's inode says, beside its size and its time of change.
type Status struct {
	Inode    uint64
	Modified int64
	// Access stands for the mode, the owners and the count of links.
	Access string
}

// Stat follows symbolic links.
func (s Store) Stat(path string) (Info, error) {
	if err := s.fault("stat", path); err != nil {
		return Info{}, err
	}
	if IsURL(path) {
		object, err := s.Objects.Stat(path)
		return Info{Size: object.Size, Version: object.ETag}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return Info{}, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	modified, changed := info.ModTime().UnixNano(), changeTime(stat)
	return Info{
		Mode: info.Mode(), Size: info.Size(), Version: fmt.Sprintf("%x-%x", modified, changed.Nano()),
		Status: Status{Inode: stat.Ino, Modified: modified, Access: fmt.Sprintf("%o %d:%d %d", stat.Mode, stat.Uid, stat.Gid, stat.Nlink)},
	}, nil
}

// List returns a folder's entries by name.
func (s Store) List(folder string) ([]fs.DirEntry, error) {
	if err := s.fault("list", folder); err != nil {
		return nil, err
	}
	return os.ReadDir(folder)
}

// ReadFile returns a small file's content.
func (s Store) ReadFile(path string) ([]byte, error) {
	file, err := s.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// CopyTo writes a file's content to w.
func (s Store) CopyTo(w io.Writer, path string) error {
	file, err := s.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	block := memory.TakeBlock()
	defer memory.ReturnBlock(block)
	_, err = io.CopyBuffer(w, file, block)
	return err
}

// WriteFile replaces a small file in one step.
func (s Store) WriteFile(path string, content []byte) error {
	file, err := s.Create(path + ".new")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	return s.Rename(path+".new", path)
}

// Sync puts a file, or a folder's list of names, on the disk.
func (s Store) Sync(path string) error {
	file, err := s.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Sync(); !errors.Is(err, syscall.EINVAL) { // Not every file system syncs folders.
		return err
	}
	return nil
}

// MkdirAll makes a folder and its parents.
func (s Store) MkdirAll(folder string) error {
	if err := s.fault("mkdir", folder); err != nil {
		return err
	}
	return os.MkdirAll(folder, 0o777)
}

// Rename never replaces a folder.
func (s Store) Rename(from, to string) error {
	if err := s.fault("rename", from); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// Link gives a file a second name, or moves it where the file system has no links.
// To a URL it makes a copy.
func (s Store) Link(from, to string) error {
	if err := s.fault("link", from); err != nil {
		return err
	}
	if IsURL(to) {
		return s.copyToObject(from, to)
	}
	if os.Link(from, to) == nil {
		return nil
	}
	return os.Rename(from, to)
}

// Exchange swaps two folders in one step. Where the file system cannot, the error
// is errors.ErrUnsupported.
func (s Store) Exchange(a, b string) error {
	if err := s.fault("exchange", a); err != nil {
		return err
	}
	err := exchange(a, b)
	if errors.Is(err, syscall.EINVAL) {
		err = errors.ErrUnsupported
	}
	if err != nil {
		return &os.LinkError{Op: "exchange", Old: a, New: b, Err: err}
	}
	return nil
}

// Remove removes a file, an object, or a local folder with all it holds. A missing one is no error.
func (s Store) Remove(path string) error {
	if err := s.fault("remove", path); err != nil {
		return err
	}
	if IsURL(path) {
		return s.Objects.Remove(path)
	}
	return os.RemoveAll(path)
}
