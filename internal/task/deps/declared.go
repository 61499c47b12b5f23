package deps

import (
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Declared returns a snapshot of files and folders that the user says a command depends on.
// Each has one digest, which for a folder covers the names and the content of all below it,
// but for what isOwn says that the job itself writes.
func Declared(paths []string, isOwn func(path string, mode fs.FileMode) bool) (Snapshot, error) {
	s := Snapshot{Digests: map[string]string{}}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() && statOf(path).Mode == 0 {
			err = fmt.Errorf("%s is neither", path)
		}
		if err == nil {
			err = s.declare(path, path, info, nil, isOwn)
		}
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

// declare adds what is at path to the digest of name. It follows links, but not to a folder above.
func (s *Snapshot) declare(name, path string, info fs.FileInfo, above []fs.FileInfo, isOwn func(string, fs.FileMode) bool) error {
	digest := ""
	if info.Mode().IsRegular() {
		file := &watched{name: name, path: path, stat: statOf(path), digest: Digest(path), compared: true}
		s.data, digest = append(s.data, file), file.digest+file.unhashedVersion()
	}
	s.Digests[name] = digestText(s.Digests[name] + "\x00" + path + "\x00" + digest)
	if !info.IsDir() || slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }) {
		return nil
	}
	if _, _, err := listDeclared(path, isOwn); err != nil {
		return err
	}
	folder := newListing(name, path, func() ([]string, bool) {
		paths, partial, _ := listDeclared(path, isOwn) // One that cannot be read has changed.
		return paths, partial
	})
	s.folders = append(s.folders, folder)
	for _, below := range folder.names {
		if found, err := os.Stat(below); err == nil { // A link may dangle.
			if err := s.declare(name, below, found, append(above, info), isOwn); err != nil {
				return err
			}
		}
	}
	return nil
}

// listDeclared leaves out what is written as the job runs, such as Python's bytecode.
func listDeclared(folder string, isOwn func(string, fs.FileMode) bool) (paths []string, partial bool, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if path := folder + "/" + entry.Name(); entry.Name() != "__pycache__" && !isOwn(path, entry.Type()) {
			paths = append(paths, path)
		}
	}
	return paths, len(paths) < len(entries), err
}

// UnhashedVersions tells apart the versions of the files whose digests are only a size and a
// time, which a rewrite can keep. It must be called before [Snapshot.Changed] is.
func (s Snapshot) UnhashedVersions() (versions []string) {
	for _, file := range slices.Concat(s.scripts, s.data) {
		if version := file.unhashedVersion(); version != "" {
			versions = append(versions, version)
		}
	}
	slices.Sort(versions)
	return versions
}

func (w *watched) unhashedVersion() string {
	if w.digest != fmt.Sprintf("%d-%d", w.stat.Size, unix.TimespecToNsec(w.stat.Mtim)) {
		return ""
	}
	return fmt.Sprintf("%s %d %d", w.path, w.stat.Ino, unix.TimespecToNsec(w.stat.Ctim))
}
