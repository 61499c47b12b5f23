package commit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mrstream/mrstream/internal/s3"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/text"
)

// ErrExists reports an output that may not be replaced without being asked to.
var ErrExists = errors.New("already exists")

// Check refuses a target that exists, unless it may be replaced and is an empty
// folder or an earlier output.
func (t Target) Check(files store.Store) error {
	if store.IsURL(t.Path) {
		_, err := t.survey(files)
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
	return t.checkHoldsOutput(files)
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

func (t Target) errHoldsOther(name string) error {
	return t.errNoOutput("holds " + text.Printable(name))
}

func (t Target) errHoldsInput(path string) error {
	return fmt.Errorf("output %s holds %s, which the job needs; choose another output", t.Path, path)
}

// checkHoldsOutput refuses a local folder that is neither empty nor an output.
func (t Target) checkHoldsOutput(files store.Store) error {
	isOurs, empty, marked := t.ownership(files), true, t.Unmarked
	err := filepath.WalkDir(t.Path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == t.Path {
			return err
		}
		name, _ := filepath.Rel(t.Path, path) // Both come from one walk.
		empty, marked = false, marked || name == successName
		if entry.IsDir() {
			return nil
		}
		ours, err := isOurs(name)
		if err == nil && (!ours || !entry.Type().IsRegular()) {
			return t.errHoldsOther(name)
		}
		return err
	})
	if err == nil && !empty && !marked {
		return t.errNoOutput("has no " + successName)
	}
	return err
}

// CheckInputs refuses a target whose replacement would destroy one of the files, or "-".
func (t Target) CheckInputs(paths []string) error {
	if store.IsURL(t.Path) {
		for _, path := range paths {
			if store.IsURL(path) && strings.HasPrefix(s3.Folder(path), s3.Folder(t.Path)) {
				return t.errHoldsInput(path)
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
			return t.errHoldsInput(path)
		}
	}
	return nil
}
