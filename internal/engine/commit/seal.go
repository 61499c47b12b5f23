package commit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// A seal takes the place of the list of side files where Hadoop's shell reads an output. That shell
// passes over no hidden file, so -getmerge and -cat would put the list among the records.
// A seal is empty, and its name has a digest of the names of the output's files.
var sealName = regexp.MustCompile(`^\.files-[0-9a-f]{16}$`)

func sealOf(names []string) string {
	names = slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool {
		return isMarker(name) || isLitter(name)
	})
	return fmt.Sprintf(".files-%016x", xxhash.Sum64String(strings.Join(names, "\x00")))
}

// contents returns the hidden file that says which files a job wrote. Its name is "" if theirs say enough.
func (t Target) contents(files []File) (name string, content []byte) {
	list := t.sideList(files)
	switch {
	case len(list) == 0:
		return "", nil
	case !t.Sealed:
		return sideListName, list
	}
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Name
	}
	return sealOf(names), nil
}

// hasIntactSeal reports whether the target has a seal, and refuses one whose files have changed.
func (t Target) hasIntactSeal(files stores.Set) (bool, error) {
	top, _ := files.List(t.Path) // The check of each folder reports any error.
	seal := slices.IndexFunc(top, func(entry store.Entry) bool { return sealName.MatchString(entry.Name) })
	if seal < 0 {
		return false, nil
	}
	var names []string
	for entry, err := range files.Scan(t.Path + "/") {
		if err != nil {
			return false, fmt.Errorf("cannot replace the output: %w", err)
		}
		if entry.Name != top[seal].Name {
			names = append(names, entry.Name)
		}
	}
	if top[seal].Name != sealOf(names) {
		return false, t.errNoOutput("has gained or lost files since a job wrote it")
	}
	return true, nil
}
