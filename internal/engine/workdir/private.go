package workdir

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/mrstream/mrstream/internal/store/stores"
)

// privatePrefix starts the name of a private work folder. In the current folder it is
// hidden, or a later job would take its files for input.
func privatePrefix(parent string) string {
	if parent == "." {
		return "." + prefix + "work-"
	}
	return prefix + "work-"
}

// OpenPrivate makes a work folder, in parent, that only its user can enter.
func OpenPrivate(files stores.Set, parent string) (*Folder, error) {
	path, err := os.MkdirTemp(parent, privatePrefix(parent))
	if err != nil && parent == "." {
		return nil, fmt.Errorf("cannot make a work folder: %w; start the job in a folder that you can write in, or give it an output", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a work folder: %w; set TMPDIR to a folder that you can write in", err)
	}
	f, err := Open(files, path)
	if err != nil {
		_ = os.RemoveAll(path) // It holds nothing.
	}
	return f, err
}

// keepPrivateFor is how long the private folder of a failed job stays for replay.
const keepPrivateFor = 24 * time.Hour

// RemoveOld removes this user's private work folders in parent that are old and not in use.
// It is housekeeping: what it cannot remove waits for another day.
// Those with runs on another machine wait for a job that keeps its own runs on one.
func RemoveOld(files stores.Set, parent string, runsElsewhere bool) {
	folder, err := os.Open(parent)
	if err != nil {
		return
	}
	names, _ := folder.Readdirnames(-1)
	folder.Close()
	for _, name := range names {
		if !strings.HasPrefix(name, privatePrefix(parent)) {
			continue
		}
		path := filepath.Join(parent, name)
		info, err := os.Lstat(path)
		if err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || time.Since(info.ModTime()) < keepPrivateFor {
			continue
		}
		switch old, err := Open(files, path); {
		case err != nil:
		case old.inherited && !runsElsewhere:
			old.Close()
		default:
			_ = old.Remove()
		}
	}
}
