package stores

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
)

// A Set has one store of each kind, and a context for their calls. The zero value is ready
// for use: it has the zero Access, and its calls never end early.
type Set struct {
	ctx    context.Context
	opened []store.Store // in the order of kinds
}

// Open returns the stores of one job.
func Open(ctx context.Context, access store.Access) Set {
	s := Set{ctx: ctx}
	for _, kind := range kinds {
		s.opened = append(s.opened, kind.Open(ctx, access))
	}
	return s
}

var defaults = Open(context.Background(), store.Access{})

// With returns a set whose calls end with the context. Removals get a moment more.
func (s Set) With(ctx context.Context) Set { return Set{ctx, s.opened} }

// Context returns the context of the set's calls.
func (s Set) Context() context.Context { return cmp.Or(s.ctx, defaults.ctx) }

// Wrap returns a set with a wrapper around each store.
func (s Set) Wrap(wrap func(store.Store) store.Store) Set {
	wrapped := Set{ctx: s.ctx}
	for kind := range kinds {
		wrapped.opened = append(wrapped.opened, wrap(s.at(kind)))
	}
	return wrapped
}

// WrapLocal returns a set with a wrapper around this machine's store.
func (s Set) WrapLocal(wrap func(store.Store) store.Store) Set {
	wrapped := s.Wrap(func(inner store.Store) store.Store { return inner })
	wrapped.opened[0] = wrap(wrapped.opened[0])
	return wrapped
}

func (s Set) at(kind int) store.Store {
	if s.opened == nil {
		return defaults.opened[kind]
	}
	return s.opened[kind]
}

// For returns the store that a name belongs to.
func (s Set) For(name string) store.Store { return s.at(kindOf(name)) }

// Disk returns what only this machine's store can do.
func (s Set) Disk() store.Disk {
	disk, _ := store.As[store.Disk](s.at(0))
	return disk
}

// Cleanup returns the set in which to tidy a folder up, even if the job has been interrupted.
func (s Set) Cleanup(folder string) Set {
	if tidier, ok := store.As[store.Tidier](s.For(folder)); ok {
		return s.With(tidier.CleanupContext())
	}
	return s.With(context.WithoutCancel(s.Context()))
}

// Stat follows symbolic links.
func (s Set) Stat(name string) (store.Info, error) { return s.For(name).Stat(s.Context(), name) }

// Exists reports whether Stat finds anything.
func (s Set) Exists(name string) (bool, error) { return found(s.Stat(name)) }

func found(_ store.Info, err error) (bool, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// List returns all that store.Store's List yields.
func (s Set) List(folder string) (entries []store.Entry, _ error) {
	for entry, err := range s.For(folder).List(s.Context(), folder) {
		if err != nil {
			return entries, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// Scan yields every file whose name starts with prefix, at any depth and with its size, whether
// or not the store has folders. It follows no links, and goes on after a folder that it cannot read.
func (s Set) Scan(prefix string) iter.Seq2[store.Entry, error] {
	if !TraitsOf(prefix).HasFolders {
		return s.For(prefix).List(s.Context(), prefix)
	}
	return func(yield func(store.Entry, error) bool) {
		s.scan(prefix[:strings.LastIndexByte(prefix, '/')+1], prefix, yield)
	}
}

func (s Set) scan(folder, prefix string, yield func(store.Entry, error) bool) (more bool) {
	entries, err := s.List(cmp.Or(folder, "."))
	more = err == nil || errors.Is(err, fs.ErrNotExist) || yield(store.Entry{}, err)
	for _, entry := range entries {
		name := folder + entry.Name
		switch {
		case !more || !strings.HasPrefix(name, prefix):
		case entry.Type.IsDir():
			more = s.scan(name+"/", prefix, yield)
		case entry.Type.IsRegular():
			info, err := s.Stat(name)
			more = yield(store.Entry{Name: name[len(prefix):], Size: info.Size}, err)
		}
	}
	return more
}

// MkdirAll makes a folder and its parents, if the store has folders.
func (s Set) MkdirAll(folder string) error {
	if folders, ok := store.As[store.Folders](s.For(folder)); ok {
		return folders.MkdirAll(s.Context(), folder)
	}
	return nil
}

// Rename moves a file or a folder within a store that has folders.
func (s Set) Rename(from, to string) error {
	if folders, ok := store.As[store.Folders](s.For(from)); ok {
		return folders.Rename(s.Context(), from, to)
	}
	return &fs.PathError{Op: "rename", Path: from, Err: errors.ErrUnsupported}
}

// Sync has a file, or a folder's list of names, outlive a crash.
func (s Set) Sync(name string) error {
	if syncer, ok := store.As[store.Syncer](s.For(name)); ok {
		return syncer.Sync(s.Context(), name)
	}
	return nil
}

// Remove removes a file, or a real folder with all that it holds. A missing one is no error.
func (s Set) Remove(name string) error { return s.For(name).Remove(s.Context(), name) }

// RemoveEach is Remove for many names, in one call to each store.
func (s Set) RemoveEach(names []string) (err error) {
	byKind := map[int][]string{}
	for _, name := range names {
		byKind[kindOf(name)] = append(byKind[kindOf(name)], name)
	}
	for kind, names := range byKind {
		err = cmp.Or(err, s.at(kind).Remove(s.Context(), names...))
	}
	return err
}

// RemoveFolder removes a folder with all that it holds, even where folders are only the start of names.
func (s Set) RemoveFolder(folder string) error {
	if TraitsOf(folder).HasFolders {
		return s.Remove(folder)
	}
	return s.Prune(folder, func(string) bool { return false })
}

// Prune removes what List shows in a folder, except the names to keep.
func (s Set) Prune(folder string, keep func(name string) bool) error {
	if tidier, ok := store.As[store.Tidier](s.For(folder)); ok {
		return tidier.Prune(s.Context(), folder, keep)
	}
	entries, err := s.List(Join(folder, ""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var names []string
	for _, entry := range entries {
		if !keep(entry.Name) {
			names = append(names, Join(folder, entry.Name))
		}
	}
	return s.RemoveEach(names)
}
