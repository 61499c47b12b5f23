// Package faulty wraps a store, so that a test can watch or fail any of its operations.
package faulty

import (
	"cmp"
	"context"
	"io/fs"
	"iter"
	"os"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// A Fault is asked before each operation, and fails it by returning an error. The operations are
// stat, list, open, read, create, append to, write, close, sync, mkdir, rename, link, exchange,
// flock and remove. The calls of a Claimer, a Tidier and an InputChecker pass unseen.
type Fault func(op, name string) error

// Stores returns every kind of store, with the fault.
func Stores(fault Fault) stores.Set {
	return stores.Set{}.Wrap(func(inner store.Store) store.Store { return wrapper{inner, fault} })
}

// do runs an operation unless the fault fails it.
func (f Fault) do(op, name string, operation func() error) error {
	if err := f.ask(op, name); err != nil {
		return err
	}
	return operation()
}

func (f Fault) ask(op, name string) error {
	if err := f(op, name); err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

// A wrapper has optional methods that its store may lack. store.As offers only those that both have.
type wrapper struct {
	inner store.Store
	Fault
}

func (w wrapper) Unwrap() store.Store { return w.inner }

func (w wrapper) Stat(ctx context.Context, name string) (store.Info, error) {
	if err := w.ask("stat", name); err != nil {
		return store.Info{}, err
	}
	return w.inner.Stat(ctx, name)
}

func (w wrapper) Lstat(name string) (store.Info, error) {
	if err := w.ask("stat", name); err != nil {
		return store.Info{}, err
	}
	return w.inner.(store.Disk).Lstat(name)
}

func (w wrapper) Readlink(name string) (string, error) {
	if err := w.ask("stat", name); err != nil {
		return "", err
	}
	return w.inner.(store.Disk).Readlink(name)
}

func (w wrapper) List(ctx context.Context, folder string) iter.Seq2[store.Entry, error] {
	if err := w.ask("list", folder); err != nil {
		return func(yield func(store.Entry, error) bool) { yield(store.Entry{}, err) }
	}
	return w.inner.List(ctx, folder)
}

func (w wrapper) Open(ctx context.Context, name, version string) (opened store.Reader, err error) {
	if err := w.ask("open", name); err != nil {
		return nil, err
	}
	if opened, err = w.inner.Open(ctx, name, version); err != nil {
		return nil, err
	}
	return reader{opened, w.Fault, name}, nil
}

func (w wrapper) Create(ctx context.Context, name string) (store.Writer, error) {
	return w.write("create", name, func() (store.Writer, error) { return w.inner.Create(ctx, name) })
}

func (w wrapper) Append(name string) (store.Writer, error) {
	return w.write("append to", name, func() (store.Writer, error) { return w.inner.(store.Disk).Append(name) })
}

func (w wrapper) write(op, name string, open func() (store.Writer, error)) (store.Writer, error) {
	if err := w.ask(op, name); err != nil {
		return nil, err
	}
	opened, err := open()
	if err != nil {
		return nil, err
	}
	return writer{opened, w.Fault, name}, nil
}

func (w wrapper) Remove(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := w.do("remove", name, func() error { return w.inner.Remove(ctx, name) }); err != nil {
			return err
		}
	}
	return nil
}

func (w wrapper) MkdirAll(ctx context.Context, folder string) error {
	return w.do("mkdir", folder, func() error { return w.inner.(store.Folders).MkdirAll(ctx, folder) })
}

func (w wrapper) Rename(ctx context.Context, from, to string) error {
	return w.do("rename", from, func() error { return w.inner.(store.Folders).Rename(ctx, from, to) })
}

func (w wrapper) Link(ctx context.Context, from, to string) error {
	return w.do("link", from, func() error { return w.inner.(store.Linker).Link(ctx, from, to) })
}

func (w wrapper) Sync(ctx context.Context, name string) error {
	return w.do("sync", name, func() error { return w.inner.(store.Syncer).Sync(ctx, name) })
}

func (w wrapper) Exchange(a, b string) error {
	return w.do("exchange", a, func() error { return w.inner.(store.Disk).Exchange(a, b) })
}

func (w wrapper) Lock(file *os.File) error {
	return w.do("flock", file.Name(), func() error { return w.inner.(store.Disk).Lock(file) })
}

type reader struct {
	store.Reader
	Fault
	name string
}

func (r reader) Read(p []byte) (int, error) {
	if err := r.ask("read", r.name); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func (r reader) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ask("read", r.name); err != nil {
		return 0, err
	}
	return r.Reader.ReadAt(p, offset)
}

func (r reader) Close() error { return cmp.Or(r.Reader.Close(), r.ask("close", r.name)) }

type writer struct {
	store.Writer
	Fault
	name string
}

func (w writer) Write(p []byte) (int, error) {
	if err := w.ask("write", w.name); err != nil {
		n, _ := w.Writer.Write(p[:len(p)/2]) // As a disk that fills up does.
		return n, err
	}
	return w.Writer.Write(p)
}

func (w writer) Commit() error { return cmp.Or(w.Writer.Commit(), w.ask("close", w.name)) }
