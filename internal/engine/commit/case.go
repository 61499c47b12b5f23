package commit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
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
