package deps

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// A listing is the names in a folder or the matches of a glob, looked at again while the job runs.
type listing struct {
	name string
	// folder's time tells when to list again. It is empty if no one folder's can.
	folder string
	// list also reports whether it has left names out, whose coming and going move the time too.
	list func() (names []string, partial bool)

	mu       sync.Mutex
	modified time.Time
	names    []string
	differs  bool
}

func newListing(name, folder string, list func() ([]string, bool)) *listing {
	l := &listing{name: name, folder: folder, list: list, modified: modifiedAt(folder)}
	l.names, _ = list()
	return l
}

func globListing(pattern string) *listing {
	folder := filepath.Dir(pattern)
	if modifiedAt(folder).IsZero() {
		folder = ""
	}
	return newListing(pattern, folder, func() ([]string, bool) {
		matches, _ := filepath.Glob(pattern) // A pattern that Go cannot read has none, now and later.
		return matches, true
	})
}

func modifiedAt(folder string) time.Time {
	info, err := os.Stat(folder)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// changed reports whether the names have been other ones at any time.
func (l *listing) changed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	modified := modifiedAt(l.folder)
	if l.differs || l.folder != "" && modified.Equal(l.modified) {
		return l.differs
	}
	names, partial := l.list()
	l.modified, l.differs = modified, !partial || !slices.Equal(names, l.names)
	return l.differs
}

// GlobsChanged reports whether a glob in the command has come to match other files. That is not
// among [Snapshot.Changed], since they may be the command's own scratch files.
func (s Snapshot) GlobsChanged() bool { return slices.ContainsFunc(s.globs, (*listing).changed) }
