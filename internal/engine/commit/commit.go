// Package commit makes a job's output appear whole, or not at all.
package commit

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mrstream/mrstream/internal/store/stores"
)

// A Target is an output folder or file, and how it is to be made.
type Target struct {
	Path      string
	Overwrite bool `json:",omitempty"`
	NoSync    bool `json:",omitempty"`
	// Unmarked leaves out the success file.
	Unmarked bool `json:",omitempty"`
	// ListsParts is set if the user has had a say in the parts' names, which then prove nothing.
	ListsParts bool `json:",omitempty"`
	// Sealed is set where Hadoop's shell reads the output; see sealName.
	Sealed bool `json:",omitempty"`
	// IsFile is set if the output is one file.
	IsFile bool `json:",omitempty"`
}

// IsFolder reports whether the output has a place for other files than its records.
func (t Target) IsFolder() bool { return t.Path != "" && !t.IsFile }

// A File goes from Path to Name in the output.
type File struct{ Path, Name string }

// A Publisher is one job's way to its target.
type Publisher interface {
	// Recover mends what a killed job's commit left.
	Recover() error
	// Published returns the identity of the output that is there, or "".
	Published() string
	// Stage gets the files ready, and returns the identity that the output will have.
	Stage(files []File) (string, error)
	Publish() error
}

// Resolve returns the folder that an output path means: one that ends in a name, and
// is not a symbolic link.
func Resolve(path string) (string, error) {
	if !stores.TraitsOf(path).OnThisMachine {
		return stores.Clean(path), nil
	}
	info, err := os.Lstat(strings.TrimRight(path, "/"))
	base := filepath.Base(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 || base == "." || base == ".." {
		return realPath(path)
	}
	return filepath.Clean(path), nil
}

func realPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = here + "/" + path
	}
	return filepath.EvalSymlinks(path)
}
