package workdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// ErrBusy reports a work folder that another job holds.
var ErrBusy = errors.New("another mrstream is using it")

// acquire takes a lock that the system releases however the process ends.
func (f *Folder) acquire() error {
	for {
		if err := f.store.MkdirAll(f.Path); err != nil {
			return fmt.Errorf("cannot make the work folder: %w", err)
		}
		if entries, err := os.ReadDir(f.Path); err == nil && len(entries) > 0 && !slices.ContainsFunc(entries, isOurs) {
			return fmt.Errorf("%s is needed as the work folder, but holds other files; move it, or choose another output", f.Name)
		}
		lock, err := os.OpenFile(f.file(lockName), os.O_RDWR|os.O_CREATE, 0o666)
		if errors.Is(err, fs.ErrNotExist) {
			continue // Its last job has just removed it.
		}
		if err != nil {
			return fmt.Errorf("cannot lock the work folder: %w", err)
		}
		if err = unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
			err = ErrBusy
		}
		if err != nil {
			lock.Close()
			return fmt.Errorf("cannot lock %s: %w", f.Name, err)
		}
		locked, _ := lock.Stat()
		if named, err := os.Stat(lock.Name()); err == nil && os.SameFile(locked, named) {
			f.lock = lock
			return nil
		}
		lock.Close()
	}
}

func isOurs(entry fs.DirEntry) bool {
	return entry.Name() == lockName || entry.Name() == manifestName || strings.HasPrefix(entry.Name(), ".nfs")
}
