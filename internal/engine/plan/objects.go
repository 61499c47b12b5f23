package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// expandURL gives the objects of a URL as expand gives the files of a path: the same
// tree yields the same names in the same order.
func expandURL(objects stores.Set, url string) ([]string, error) {
	if err := objects.CheckInput(url); err != nil {
		return nil, err
	}
	// A key that is good for only some prefixes may be refused an object that doesn't exist.
	var statErr error
	if !strings.HasSuffix(url, "/") {
		if _, statErr = objects.StatFile(url); statErr == nil {
			return []string{url}, nil
		}
	}
	if statErr != nil && !errors.Is(statErr, fs.ErrNotExist) && !errors.Is(statErr, fs.ErrPermission) {
		return nil, fmt.Errorf("cannot read input %s: %w", url, store.Reason(statErr))
	}
	found, exists, err := listObjects(objects, strings.TrimRight(url, "/")+"/", stores.IsVisible)
	switch _, key := store.Split(url); {
	case err != nil || exists || key == "":
		return found, err
	case strings.ContainsAny(key, "*?[{"):
		return globObjects(objects, url, len(url)-len(key)+strings.IndexAny(key, `*?[{\`))
	case errors.Is(statErr, fs.ErrPermission):
		return nil, fmt.Errorf("cannot read input %s: %w", url, store.Reason(statErr))
	}
	return nil, fmt.Errorf("input %s does not exist, as an object or as a folder; check the name", url)
}

// listObjects returns the wanted objects that start with prefix, and whether any at all do.
func listObjects(objects stores.Set, prefix string, wanted func(name string) bool) (urls []string, exists bool, err error) {
	found, err := objects.ListInputs(prefix, func(object store.Entry) bool {
		exists = true
		return wanted(object.Name)
	})
	if err != nil {
		return nil, false, fmt.Errorf("cannot read input %s: %w", prefix, store.Reason(err))
	}
	for _, object := range found {
		urls = append(urls, prefix+object.Name)
	}
	return urls, exists, nil
}

// globObjects lists all that starts with the pattern's first literal bytes.
func globObjects(objects stores.Set, url string, literal int) ([]string, error) {
	folder := strings.LastIndexByte(url[:literal], '/') + 1
	pattern, start := strings.TrimRight(url[folder:], "/"), url[folder:literal]
	if !doublestar.ValidatePattern(pattern) {
		return nil, errBadPattern(url)
	}
	onlyFolders := strings.HasSuffix(url, "/")
	found, _, err := listObjects(objects, url[:literal], func(rest string) bool {
		// The pattern may match the object, or a folder that it is in.
		name := start + rest
		for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
			if (end < len(name) || !onlyFolders) && doublestar.MatchUnvalidated(pattern, name[:end]) && !hidesFrom(pattern, name[:end]) && stores.IsVisible(name[end:]) {
				return true
			}
		}
		return false
	})
	if err == nil && len(found) == 0 {
		err = errNoMatch(url)
	}
	return found, err
}
