package commit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/mrstream/mrstream/internal/s3"
	"github.com/mrstream/mrstream/internal/store"
)

// ErrExists reports an output that may not be replaced without being asked to.
var ErrExists = errors.New("already exists")

// Check refuses a target that exists, unless it may be replaced and is an empty
// folder or an earlier output.
func (t Target) Check(files store.Store) error {
	if store.IsURL(t.Path) {
		_, err := t.survey(files.Objects)
		return err
	}
	info, err := os.Lstat(t.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot write the output: %w", err)
	case !info.IsDir():
		return t.errNoFolder()
	case !t.Overwrite:
		return t.errExists()
	}
	if parent, err := os.Stat(filepath.Dir(t.Path)); err == nil && stat(parent).Dev != stat(info).Dev {
		return fmt.Errorf("output %s is a mount point, which cannot be replaced; name a folder inside it", t.Path)
	}
	stranger, err := t.findStranger()
	if stranger != "" {
		return t.errNoOutput(stranger)
	}
	return err
}

func (t Target) errNoFolder() error {
	return fmt.Errorf("output %s %w and is not a folder; choose another name", t.Path, ErrExists)
}

func (t Target) errExists() error {
	return fmt.Errorf("output %s %w; choose another name, or replace it with --overwrite", t.Path, ErrExists)
}

func (t Target) errNoOutput(reason string) error {
	return fmt.Errorf("--overwrite replaces only an empty folder or an earlier output, and %s %s; choose another name, or remove it yourself", t.Path, reason)
}

func (t Target) errHolds(path string) error {
	return fmt.Errorf("output %s holds %s, which the job needs; choose another output", t.Path, path)
}

// outputFile matches what mrstream and Hadoop write, and the Finder's litter.
var outputFile = regexp.MustCompile(`^(\.?part-([mr]-)?\d{5,}(\.\w+)*|_SUCCESS|_skipped|\._SUCCESS\.crc|\.DS_Store)$`)

// findStranger says what shows that the target is not an output.
func (t Target) findStranger() (reason string, err error) {
	entries := 0
	err = filepath.WalkDir(t.Path, func(path string, entry fs.DirEntry, err error) error {
		if entries++; err != nil || path == t.Path {
			return err
		}
		name, _ := filepath.Rel(t.Path, path) // Both come from one walk.
		// Routed parts lie one folder down.
		if entry.IsDir() && !strings.Contains(name, "/") || entry.Type().IsRegular() && outputFile.MatchString(entry.Name()) {
			return nil
		}
		reason = "holds " + name
		return fs.SkipAll
	})
	if _, marked := os.Lstat(filepath.Join(t.Path, SuccessName)); reason == "" && entries > 1 && marked != nil && !t.Unmarked {
		reason = "has no " + SuccessName
	}
	return reason, err
}

// CheckInputs refuses a target whose replacement would destroy one of the files, or "-".
func (t Target) CheckInputs(paths []string) error {
	if store.IsURL(t.Path) {
		for _, path := range paths {
			if store.IsURL(path) && strings.HasPrefix(s3.Folder(path), s3.Folder(t.Path)) {
				return t.errHolds(path)
			}
		}
		return nil
	}
	target, err := realPath(t.Path)
	if err != nil {
		return nil // It doesn't exist.
	}
	for _, path := range paths {
		if path == "-" {
			path = "/dev/stdin" // On Linux, a link to the file that it was redirected from.
		}
		if real, err := realPath(path); err == nil && strings.HasPrefix(real+"/", target+"/") {
			return t.errHolds(path)
		}
	}
	return nil
}

// identity returns what a folder keeps when it is renamed, or "" if there is none.
func identity(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(stat(info).Ino, "-", info.ModTime().UnixNano())
}

func stat(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }
