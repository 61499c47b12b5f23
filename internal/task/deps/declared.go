package deps

import (
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Declared returns a snapshot of files and folders that the user says a command depends on.
// Each has one digest, which for a folder covers the names and the content of all below it.
func Declared(paths []string) (Snapshot, error) {
	s := Snapshot{Digests: map[string]string{}}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() && statOf(path).Mode == 0 {
			err = fmt.Errorf("%s is neither", path)
		}
		if err == nil {
			err = s.declare(path, path, info, nil)
		}
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

// declare adds what is at path to the digest of name. It follows links, but not to a folder above.
func (s *Snapshot) declare(name, path string, info fs.FileInfo, above []fs.FileInfo) error {
	digest := ""
	if info.Mode().IsRegular() {
		file := &watched{name: name, path: path, stat: statOf(path), digest: Digest(path), compared: true}
		s.data, digest = append(s.data, file), file.digest+file.unhashedVersion()
	}
	s.Digests[name] = digestText(s.Digests[name] + "\x00" + path + "\x00" + digest)
	if !info.IsDir() || slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }) {
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		below := path + "/" + entry.Name()
		// A link may dangle, and Python writes its bytecode as the job runs.
		if found, err := os.Stat(below); err == nil && entry.Name() != "__pycache__" {
			if err := s.declare(name, below, found, append(above, info)); err != nil {
				return err
			}
		}
	}
	return nil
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
