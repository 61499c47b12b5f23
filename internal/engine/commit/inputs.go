package commit

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mrstream/mrstream/internal/store/stores"
)

// CheckInputs refuses a target whose replacement would destroy one of the files, or "-".
func (t Target) CheckInputs(paths []string) error {
	if !stores.TraitsOf(t.Path).OnThisMachine {
		for _, path := range paths {
			if IsInside(t.Path, path) {
				return t.errHoldsInput(path)
			}
		}
		return nil
	}
	if !t.Overwrite {
		return nil
	}
	if path, found := FindInside(t.Path, paths); found {
		return t.errHoldsInput(path)
	}
	return nil
}

// CheckTmpDir refuses a temporary folder in the target, even if neither exists yet.
func (t Target) CheckTmpDir(tmpDir string) error {
	if !IsInside(t.Path, tmpDir) {
		return nil
	}
	return fmt.Errorf("--tmp-dir %s lies in the output %s, which holds only the job's results; give a folder outside it", tmpDir, t.Path)
}

// IsInside reports whether a folder is the outer one or lies in it, or will once both are made.
func IsInside(outer, folder string) bool {
	if folder == "" || stores.TraitsOf(folder) != stores.TraitsOf(outer) {
		return false
	}
	if !stores.TraitsOf(outer).OnThisMachine {
		return strings.HasPrefix(stores.Canonical(folder)+"/", stores.Canonical(outer)+"/")
	}
	outerBase, outerRest := splitExisting(outer)
	base, rest := splitExisting(folder)
	if outerRest == "" {
		_, found := FindInside(outer, []string{base})
		return found
	}
	a, _ := idOf(outerBase)
	b, _ := idOf(base)
	if a != b || !strings.HasPrefix(strings.ToLower(rest)+"/", strings.ToLower(outerRest)+"/") {
		return false
	}
	return strings.HasPrefix(rest+"/", outerRest+"/") || ignoresCase(base)
}

// splitExisting cuts a path after the last of its folders that exists.
func splitExisting(path string) (existing, rest string) {
	for existing = filepath.Clean(path); existing != filepath.Dir(existing); existing = filepath.Dir(existing) {
		if _, err := os.Stat(existing); err == nil {
			break
		}
		rest = filepath.Join(filepath.Base(existing), rest)
	}
	return existing, rest
}

// FindInside returns one of the paths that would be lost with a local folder. It compares
// files, not names: a bind mount, or a disk that ignores case, gives one file several.
func FindInside(folder string, paths []string) (path string, found bool) {
	root, err := realPath(folder)
	if err != nil {
		return "", false // It doesn't exist.
	}
	needed := map[fileID]string{}
	for _, path := range paths {
		file := path
		if path == "-" {
			file = "/dev/stdin" // On Linux, a link to the file that it was redirected from.
		}
		real, err := realPath(file)
		if err != nil {
			continue // It is a pipe or an object.
		}
		if spelledInside(root, real) {
			return path, true
		}
		if id, ok := dependsOn(real); ok {
			needed[id] = path
		}
	}
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // What cannot be read cannot be removed either.
		}
		info, err := entry.Info()
		if err != nil {
			return nil
		}
		if path, found = needed[idOfInfo(info)]; found {
			return fs.SkipAll
		}
		return nil
	})
	return path, found
}

// dependsOn returns the file or folder whose removal would take a real path away.
func dependsOn(path string) (fileID, bool) {
	info, err := os.Stat(path)
	if err != nil {
		return fileID{}, false
	}
	if info.IsDir() || stat(info).Nlink == 1 {
		return idOfInfo(info), true
	}
	// A file with several hard links outlives the others, so only this one's folder counts.
	return idOf(filepath.Dir(path))
}

type fileID struct{ device, inode uint64 }

func idOf(path string) (fileID, bool) {
	info, err := os.Stat(path)
	if err != nil {
		return fileID{}, false
	}
	return idOfInfo(info), true
}

func idOfInfo(info fs.FileInfo) fileID {
	return fileID{uint64(stat(info).Dev), stat(info).Ino} //nolint:unconvert // Dev is narrower on macOS.
}
