package stage

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mrstream/mrstream/internal/system/program"
)

// A Mirror is some of this machine's files, for a machine that sees none of them. Each keeps its
// place, and the links on the way to it, so a relative path leads to the same file there as here.
type Mirror struct {
	caller string
	// entries has files, folders and links, by paths in which no folder is a link.
	entries map[string]fs.FileInfo
	walked  map[string]bool
}

// NewMirror returns a mirror with the current folder, but nothing in it.
func NewMirror() (*Mirror, error) {
	caller, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	m := &Mirror{caller: caller, entries: map[string]fs.FileInfo{}, walked: map[string]bool{}}
	_, err = m.reach("/", caller, 0)
	return m, err
}

const mostLinks = 40

// reach adds all that lies on a path from a folder, and returns where it ends. That is "" for a link
// to a program of the system, as in a Python environment, since the other machine has its own.
func (m *Mirror) reach(at, path string, links int) (string, error) {
	if links > mostLinks {
		return "", &fs.PathError{Op: "open", Path: path, Err: syscall.ELOOP}
	}
	if filepath.IsAbs(path) {
		at = "/"
	}
	for name := range strings.SplitSeq(path, "/") {
		at = filepath.Join(at, name)
		info, err := os.Lstat(at)
		if err != nil {
			return "", err
		}
		m.entries[at] = info
		if info.Mode().Type() != fs.ModeSymlink {
			continue
		}
		target, err := os.Readlink(at)
		if err != nil || program.IsSystem(target) {
			return "", err
		}
		at, err = m.reach(filepath.Dir(at), target, links+1)
		if err != nil || at == "" {
			return "", err
		}
	}
	return at, nil
}

// Add adds a file, or a folder with all that leaveOut lets pass. It follows links.
func (m *Mirror) Add(path string, leaveOut func(path string, mode fs.FileMode) bool) error {
	if !filepath.IsAbs(path) {
		path = m.caller + "/" + path // Join would resolve "link/.." by its spelling.
	}
	path, err := m.reach("/", path, 0)
	if err != nil || path == "" || !m.entries[path].IsDir() || m.walked[path] {
		return err
	}
	m.walked[path] = true
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		_, unreachable := os.Stat(inner)
		isBrokenLink := unreachable != nil && entry.Type() == fs.ModeSymlink
		if err == nil && !isBrokenLink && !leaveOut(inner, entry.Type()) {
			err = m.Add(inner, leaveOut)
		}
	}
	return err
}

// AddBuilt adds a folder that Build made. Of its links to the caller's files, it takes only those
// whose files have been added.
func (m *Mirror) AddBuilt(dir string) error {
	dir, err := m.reach("/", dir, 0)
	if err != nil {
		return err
	}
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target, _ := os.Readlink(path) // It is "" for anything but a link.
		if target != filepath.Join(m.caller, strings.TrimPrefix(path, dir)) || m.has(target) {
			m.entries[path], err = entry.Info()
		}
		return err
	})
}

func (m *Mirror) has(path string) bool {
	folder, err := filepath.EvalSymlinks(filepath.Dir(path))
	return err == nil && m.entries[filepath.Join(folder, filepath.Base(path))] != nil
}

// Pack writes the mirror as a tar file. It leaves out sockets, pipes and devices.
func (m *Mirror) Pack(w io.Writer) error {
	archive := tar.NewWriter(w)
	for _, path := range slices.Sorted(maps.Keys(m.entries)) {
		if err := packEntry(archive, path, m.entries[path]); err != nil {
			return fmt.Errorf("cannot ship %s: %w", path, err)
		}
	}
	return archive.Close()
}

func packEntry(archive *tar.Writer, path string, info fs.FileInfo) (err error) {
	header := &tar.Header{Name: "." + path, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatGNU}
	switch info.Mode().Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
		return archive.WriteHeader(header)
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = os.Readlink(path)
		return cmp.Or(err, archive.WriteHeader(header))
	case 0:
		file, err := os.Open(path)
		if err != nil {
			return errors.Unwrap(err)
		}
		defer file.Close()
		header.Size = info.Size()
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err = io.CopyN(archive, file, header.Size)
		if errors.Is(err, io.EOF) {
			return errors.New("it changed while it was read")
		}
		return err
	}
	return nil
}

// UnpackMirror makes an empty folder, given by its absolute path, stand for the root of the
// machine that packed a mirror.
func UnpackMirror(packed io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	links := map[string]string{}
	for archive := tar.NewReader(packed); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return makeLinks(root, links)
		case err != nil:
		case header.Typeflag == tar.TypeDir:
			err = root.MkdirAll(header.Name, executable)
		case header.Typeflag == tar.TypeSymlink:
			links[header.Name] = header.Linkname
		default:
			err = unpackFile(root, header.Name, archive, fs.FileMode(header.Mode), header.ModTime)
		}
		if err != nil {
			return err
		}
	}
}

func unpackFile(root *os.Root, name string, content io.Reader, mode fs.FileMode, modified time.Time) error {
	if err := create(root, name, content, modified); err != nil {
		return err
	}
	return root.Chmod(name, mode|0o400) // It could be read where it came from.
}

// makeLinks points each absolute link into the mirror if its target is there, and otherwise leaves
// it for this machine to answer. A target may be behind another link, so it goes round until none moves.
func makeLinks(root *os.Root, links map[string]string) error {
	for before := -1; before != len(links); {
		before = len(links)
		for name, target := range links {
			if filepath.IsAbs(target) {
				if _, err := os.Lstat(root.Name() + target); err != nil || program.IsSystem(target) {
					continue
				}
				target = root.Name() + target
			}
			if err := root.Symlink(target, name); err != nil {
				return err
			}
			delete(links, name)
		}
	}
	for name, target := range links {
		if err := root.Symlink(target, name); err != nil {
			return err
		}
	}
	return nil
}
