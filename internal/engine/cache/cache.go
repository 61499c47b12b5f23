// Package cache keeps tasks' results in a folder from one job to the next. An entry is one file
// that appears whole, by a rename, and is checked whenever it is read. So there are no locks and
// no syncs: whatever is missing, damaged or foreign is a miss.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/mrstream/mrstream/internal/store/stores"
)

const (
	// version covers the layout of an entry.
	version = 1
	// magic starts the entries of every version.
	magic = "mrstream cache "
	// subfolder starts with an underscore, so that a job never takes the entries for input.
	subfolder = "_mrstream"

	keepUnused = 30 * 24 * time.Hour
	// keepUnfinished is for what a killed job was writing.
	keepUnfinished = 24 * time.Hour
)

// A Key stands for all that a result depends on, and gives none of it away.
type Key string

// NewKey returns the key of a list of texts.
func NewKey(parts ...string) Key {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q", version, parts))
	return Key(hex.EncodeToString(sum[:]))
}

func (k Key) header() string { return fmt.Sprintf("%s%d %s\n", magic, version, k) }

// A Cache is safe for concurrent use, by any number of processes.
type Cache struct {
	folder string
	// files holds the files of the results that go in and come out.
	files stores.Set
}

// New returns the cache in a folder on this machine, which need not exist.
func New(dir string, files stores.Set) Cache { return Cache{filepath.Join(dir, subfolder), files} }

func (c Cache) path(key Key) string { return filepath.Join(c.folder, string(key)+".entry") }

// openRegular follows no link and waits for no pipe.
func openRegular(path string) (*os.File, os.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil, errors.Join(errDamaged, err, file.Close())
	}
	return file, info, nil
}

var ownName = regexp.MustCompile(`^[0-9a-f]{64}\.(entry|[A-Z2-7]{26}\.unfinished)$`)

// IsEntry reports whether a path has the form of an entry's.
func IsEntry(path string) bool {
	return filepath.Base(filepath.Dir(path)) == subfolder && ownName.MatchString(filepath.Base(path))
}

// RemoveUnused removes the entries that no job has used for 30 days. It knows them by both their
// names and their first bytes, and leaves all else. What it cannot remove waits for the next time.
func (c Cache) RemoveUnused() {
	entries, _ := os.ReadDir(c.folder)
	for _, entry := range entries {
		keep, unfinished := keepUnused, strings.HasSuffix(entry.Name(), ".unfinished")
		if unfinished {
			keep = keepUnfinished
		}
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || time.Since(info.ModTime()) < keep || !ownName.MatchString(entry.Name()) {
			continue
		}
		if path := filepath.Join(c.folder, entry.Name()); unfinished && info.Size() == 0 || hasMagic(path) {
			_ = os.Remove(path)
		}
	}
}

func hasMagic(path string) bool {
	file, _, err := openRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return startsWith(file, magic)
}

func startsWith(file io.Reader, want string) bool {
	start := make([]byte, len(want))
	_, err := io.ReadFull(file, start)
	return err == nil && string(start) == want
}
