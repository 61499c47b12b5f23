package stores

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mrstream/mrstream/internal/store"
)

// folders is the Tree of a store that has real folders. It lists only those that it is asked about.
type folders struct{ Set }

func (folders) Join(folder, name string) string { return Join(folder, name) }

func (f folders) Find(name string) (store.Entry, error) {
	info, err := f.follow(name)
	return store.Entry{Name: name, Type: info.Mode.Type()}, err
}

func (f folders) Lookup(name string) (store.Entry, error) {
	disk, hasLinks := store.As[store.Disk](f.For(name))
	if !hasLinks {
		return f.Find(name)
	}
	info, err := disk.Lstat(name)
	return store.Entry{Name: name, Type: info.Mode.Type()}, err
}

func (f folders) Size(file store.Entry) (int64, error) {
	info, err := f.Stat(file.Name)
	return info.Size, err
}

// follow is Stat, with words for a broken link.
func (f folders) follow(name string) (store.Info, error) {
	info, err := f.Stat(name)
	if disk, hasLinks := store.As[store.Disk](f.For(name)); hasLinks && errors.Is(err, fs.ErrNotExist) {
		if target, notLink := disk.Readlink(name); notLink == nil {
			err = &InputError{fmt.Sprintf("input %s is a link to %s, which does not exist; mend or remove the link", name, target), err}
		}
	}
	return info, err
}

// Walk takes the empty name for the current folder, and then puts no "./" before the names in it.
func (f folders) Walk(root store.Entry, visit func(Visit) error) error {
	return f.walk(root, nil, visit)
}

func (f folders) walk(entry store.Entry, within []store.Info, visit func(Visit) error) error {
	at, name := Visit{Entry: entry, IsRoot: len(within) == 0}, cmp.Or(entry.Name, ".")
	if !entry.Type.IsRegular() {
		info, err := f.follow(name)
		if err != nil {
			return err
		}
		at.Type, at.Loops = info.Mode.Type(), slices.ContainsFunc(within, info.SameFile)
		within = append(within, info)
	}
	if ok, err := enters(at, visit); !ok {
		return err
	}
	entries, err := f.List(name)
	prefix := entry.Name
	if prefix != "" {
		prefix = strings.TrimRight(prefix, "/") + "/" // Join would resolve "link/.." by its spelling.
	}
	for _, inner := range entries {
		if err == nil && !IsHidden(inner.Name) {
			inner.Name = prefix + inner.Name
			err = f.walk(inner, within, visit)
		}
	}
	return err
}

// splitServer cuts a URL before the slash that starts its path, and cleans the path.
func splitServer(name string) (server, rest string) {
	if kindOf(name) == 0 {
		return "", path.Clean(name)
	}
	_, key := store.Split(name)
	return strings.TrimSuffix(strings.TrimSuffix(name, key), "/"), path.Clean("/" + key)
}

func (folders) Start(pattern string) (string, []string, error) {
	server, rest := splitServer(pattern)
	if path.IsAbs(rest) {
		return server + "/", strings.Split(rest, "/"), nil
	}
	return ".", strings.Split(rest, "/"), nil
}

func (f folders) Glob(pattern string) (matches []store.Entry, _ error) {
	server, rest := splitServer(pattern)
	base, rest := doublestar.SplitPattern(rest)
	if rest == "" || rest == ".." {
		base, rest = path.Join(base, rest), "."
	}
	names, err := doublestar.Glob(folderFS{f.Set, server + base}, rest, doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	for _, name := range names {
		if name = path.Join(base, name); !hidesFrom(pattern, name) {
			matches = append(matches, store.Entry{Name: server + name, Type: fs.ModeIrregular}) // Walk finds the type out.
		}
	}
	slices.SortFunc(matches, inWalkOrder)
	return matches, err
}

// A folderFS is as much of an fs.FS as a glob needs.
type folderFS struct {
	files Set
	base  string
}

func (folderFS) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

func (f folderFS) Stat(name string) (fs.FileInfo, error) {
	info, err := below(f.base, "stat", name, f.files.Stat)
	return fileInfo{store.Entry{Name: path.Base(name), Type: info.Mode.Type()}}, err
}

func (f folderFS) ReadDir(name string) (found []fs.DirEntry, _ error) {
	entries, err := below(f.base, "readdir", name, f.files.List)
	for _, entry := range entries {
		found = append(found, fs.FileInfoToDirEntry(fileInfo{entry}))
	}
	return found, err
}

// below makes a call as os.DirFS does: it takes no name that leaves the base, and its errors omit the base.
func below[T any](base, op, name string, call func(string) (T, error)) (result T, err error) {
	if !fs.ValidPath(name) {
		return result, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	result, err = call(Join(base, name))
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = name
	}
	return result, err
}

type fileInfo struct{ entry store.Entry }

func (i fileInfo) Name() string      { return i.entry.Name }
func (i fileInfo) Size() int64       { return i.entry.Size }
func (i fileInfo) Mode() fs.FileMode { return i.entry.Type }
func (i fileInfo) IsDir() bool       { return i.entry.Type.IsDir() }
func (fileInfo) ModTime() time.Time  { return time.Time{} }
func (fileInfo) Sys() any            { return nil }
