// Package stage makes the folders that tasks run in: executable copies of the shipped
// files, unpacked archives, and links to the caller's other files. It only ever reads
// the user's own files.
package stage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mrstream/mrstream/internal/task/deps"
)

// An Item is a file, folder or archive to ship. Name is its place in the task folder.
type Item struct {
	Source, Name string
	Unpack       bool `json:",omitempty"`
	// Versions is set for a source on another machine. It has those of its files, by the rest of their names after Source.
	Versions map[string]string `json:",omitempty"`
}

const executable = 0o755

// Build makes the original of all task folders at dir, replacing any that is there. The caller's folder
// is the current one, and with onlyShipped nothing else of it shows.
func Build(dir string, items []Item, onlyShipped bool) error {
	caller, err := os.Getwd()
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, executable)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	shared := map[string]bool{".": true} // folders that hold both shipped files and links
	for _, item := range items {
		if err := place(root, item); err != nil {
			return fmt.Errorf("cannot ship %s: %w", item.Source, err)
		}
		for parent := filepath.Dir(item.Name); !shared[parent]; parent = filepath.Dir(parent) {
			shared[parent] = true
		}
	}
	if onlyShipped {
		return nil
	}
	for _, item := range items {
		if err := coverSource(root, item); err != nil {
			return fmt.Errorf("cannot ship %s: %w", item.Source, err)
		}
	}
	for folder := range shared {
		if err := linkOthers(root, caller, folder); err != nil {
			return err
		}
	}
	return nil
}

// coverSource keeps a file in the caller's folder that is shipped under another name from
// also showing under its own as a link, through which a script could change it.
func coverSource(root *os.Root, item Item) error {
	name := filepath.Base(item.Source)
	source, err := os.Stat(item.Source)
	if err != nil {
		return err
	}
	if beside, err := os.Stat(name); err != nil || !os.SameFile(source, beside) || !filepath.IsLocal(name) {
		return nil
	}
	if _, err := root.Lstat(name); err == nil {
		return nil
	}
	if item.Unpack {
		return place(root, Item{Source: item.Source, Name: name})
	}
	return root.Symlink(item.Name, name)
}

func place(root *os.Root, item Item) error {
	if item.Unpack {
		return unpack(root, item)
	}
	self, err := root.Stat(".")
	if err != nil {
		return err
	}
	return walk(item.Source, item.Name, []fs.FileInfo{self}, func(source, name string, info fs.FileInfo) error {
		if info.IsDir() {
			return root.MkdirAll(name, executable)
		}
		file, err := os.Open(source)
		if err != nil {
			return err
		}
		defer file.Close()
		return create(root, name, file, info.ModTime())
	})
}

// walk visits a file, or a folder and the files and folders in it. It follows links, but
// enters no folder in avoid, none that it is already inside, and no job's work folder.
func walk(source, name string, avoid []fs.FileInfo, visit func(source, name string, info fs.FileInfo) error) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(avoid, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil
	}
	if err := visit(source, name, info); err != nil || !info.IsDir() {
		return err
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(source, entry.Name())
		inner, err := os.Stat(path)
		isBrokenLink := err != nil && entry.Type() == fs.ModeSymlink
		if isBrokenLink || IsWorkFolder(entry.Name(), entry.Type()) || err == nil && !inner.IsDir() && !inner.Mode().IsRegular() {
			continue
		}
		if err := walk(path, filepath.Join(name, entry.Name()), append(avoid, info), visit); err != nil {
			return err
		}
	}
	return nil
}

// IsWorkFolder reports whether an entry is named as the work folder of a job is.
func IsWorkFolder(name string, mode fs.FileMode) bool {
	matches, _ := filepath.Match(".*.work", name)
	return matches && mode.IsDir()
}

// makeRoom readies name for a new file or link, which replaces an earlier one and never writes through it.
func makeRoom(root *os.Root, name string) error {
	if err := root.MkdirAll(filepath.Dir(name), executable); err != nil {
		return err
	}
	if err := root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// create keeps the file's time, without which Python would compile a shipped module anew in every task.
func create(root *os.Root, name string, content io.Reader, modified time.Time) error {
	if err := makeRoom(root, name); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, executable)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), root.Chtimes(name, time.Time{}, modified))
}

// linkOthers links what the caller has in folder and was not shipped.
func linkOthers(root *os.Root, caller, folder string) error {
	entries, _ := os.ReadDir(filepath.Join(caller, folder)) // A folder that cannot be listed has nothing to show.
	for _, entry := range entries {
		if IsWorkFolder(entry.Name(), entry.Type()) {
			continue
		}
		name := filepath.Join(folder, entry.Name())
		if err := root.Symlink(filepath.Join(caller, name), name); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// Digests returns a digest of each shipped file and archive, by its name in the task folder.
func Digests(items []Item) map[string]string {
	digests := map[string]string{}
	for _, item := range items {
		for name, version := range item.Versions {
			digests[item.Name+name] = item.Source + name + " " + version
		}
		// Build reports what cannot be read.
		_ = walk(item.Source, item.Name, nil, func(source, name string, info fs.FileInfo) error {
			if !info.IsDir() {
				digests[name] = deps.Digest(source)
			}
			return nil
		})
	}
	return digests
}
