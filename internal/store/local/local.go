// Package local is the store of this machine's files. Its calls cannot be interrupted, and so ignore their contexts.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/store"
)

// Kind takes every name that is not another store's URL.
var Kind = store.Kind{
	Traits: store.Traits{OnThisMachine: true, HasFolders: true},
	Open:   func(context.Context, store.Access) store.Store { return disk{} },
}

type disk struct{}

func (disk) Stat(_ context.Context, path string) (store.Info, error) { return describe(os.Stat(path)) }
func (disk) Lstat(path string) (store.Info, error)                   { return describe(os.Lstat(path)) }
func (disk) Readlink(path string) (string, error)                    { return os.Readlink(path) }

func describe(info fs.FileInfo, err error) (store.Info, error) {
	if err != nil {
		return store.Info{}, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	modified, changed := info.ModTime().UnixNano(), changeTime(stat)
	return store.Info{
		Mode: info.Mode(), Size: info.Size(), Version: fmt.Sprintf("%x-%x", modified, changed.Nano()),
		Owner: int(stat.Uid), Device: uint64(stat.Dev), //nolint:unconvert // Dev is narrower on macOS.
		Status: store.Status{Inode: stat.Ino, Modified: modified, Access: fmt.Sprintf("%o %d:%d %d", stat.Mode, stat.Uid, stat.Gid, stat.Nlink)},
	}, nil
}

func (disk) List(_ context.Context, folder string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		entries, err := os.ReadDir(folder)
		for _, entry := range entries {
			if !yield(store.Entry{Name: entry.Name(), Type: entry.Type()}, nil) {
				return
			}
		}
		if err != nil {
			yield(store.Entry{}, err)
		}
	}
}

func (disk) Open(_ context.Context, path, _ string) (store.Reader, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return file{opened}, nil
}

func (disk) Create(_ context.Context, path string) (store.Writer, error) {
	return write(path, os.O_TRUNC)
}
func (disk) Append(path string) (store.Writer, error) { return write(path, os.O_APPEND) }

func write(path string, flag int) (store.Writer, error) {
	opened, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return nil, err
	}
	return file{opened}, nil
}

// Remove shares the work among all cores, since dropping a file's pages takes a while.
func (disk) Remove(_ context.Context, paths ...string) error {
	if len(paths) == 1 {
		return os.RemoveAll(paths[0])
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, path := range paths {
		group.Go(func() error { return os.RemoveAll(path) })
	}
	return group.Wait()
}

func (disk) MkdirAll(_ context.Context, folder string) error { return os.MkdirAll(folder, 0o777) }
func (disk) Rename(_ context.Context, from, to string) error { return os.Rename(from, to) }
func (disk) Lock(file *os.File) error                        { return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) }

// Link moves the file where the file system has no links.
func (disk) Link(_ context.Context, from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	return os.Rename(from, to)
}

func (disk) Sync(_ context.Context, path string) error {
	opened, err := os.Open(path)
	if err != nil {
		return err
	}
	defer opened.Close()
	if err := opened.Sync(); !errors.Is(err, syscall.EINVAL) { // Not every file system syncs folders.
		return err
	}
	return nil
}

func (disk) Exchange(a, b string) error {
	err := exchange(a, b)
	if errors.Is(err, syscall.EINVAL) {
		err = errors.ErrUnsupported
	}
	if err != nil {
		return &os.LinkError{Op: "exchange", Old: a, New: b, Err: err}
	}
	return nil
}

type file struct{ *os.File }

func (file) Expect(int64, int64)      {}
func (f file) Uncache(from, to int64) { uncache(int(f.Fd()), from, to-from) }
func (f file) Local() *os.File        { return f.File }
func (f file) StartSync()             { startWriteback(int(f.Fd())) }
func (f file) Commit() error          { return f.Close() }

func (f file) Abort() {
	f.Close()
	_ = os.Remove(f.Name()) // Whatever led to the abort says more.
}
