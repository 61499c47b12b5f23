package commit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/text"
)

// spelledInside reports whether one real path lies in another by their names alone, in any
// case where the disk ignores that. Some such disks give each spelling an inode number of its own.
func spelledInside(outer, inner string) bool {
	outerNames, innerNames := strings.Split(outer, "/"), strings.Split(inner, "/")
	if len(innerNames) < len(outerNames) || !slices.EqualFunc(outerNames, innerNames[:len(outerNames)], strings.EqualFold) {
		return false
	}
	for i, name := range outerNames {
		if name != innerNames[i] && mayHoldBoth("/"+filepath.Join(outerNames[:i]...), name, innerNames[i]) {
			return false
		}
	}
	return true
}

func mayHoldBoth(folder, a, b string) bool {
	entries, err := os.ReadDir(folder)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.Name() != a && entry.Name() != b })
	return err != nil || len(entries) == 2
}

// CheckDistinct refuses names that differ only in case, if the target's disk takes them for one.
func (t Target) CheckDistinct(names []string) error {
	a, b := sameButForCase(names)
	if a == "" || !stores.TraitsOf(t.Path).OnThisMachine {
		return nil
	}
	existing, _ := splitExisting(filepath.Dir(t.Path))
	if !ignoresCase(existing) {
		return nil
	}
	return fmt.Errorf("the output's %s and %s are one name to its file system, which ignores case; rename an input, or write to another disk", text.Printable(a), text.Printable(b))
}

// sameButForCase returns two such files or folders among the names, if there are any.
func sameButForCase(names []string) (a, b string) {
	spelt := map[string]string{}
	for _, name := range names {
		for ; name != "."; name = filepath.Dir(name) {
			folded := strings.ToLower(name)
			if other, seen := spelt[folded]; seen && other != name {
				return other, name
			}
			spelt[folded] = name
		}
	}
	return "", ""
}

// ignoresCase tries a new name in a folder.
func ignoresCase(folder string) bool {
	trial, err := os.MkdirTemp(folder, ".mrstream-case-")
	if err != nil {
		return false
	}
	defer os.Remove(trial)
	_, err = os.Lstat(filepath.Join(folder, strings.ToUpper(filepath.Base(trial))))
	return err == nil
}
