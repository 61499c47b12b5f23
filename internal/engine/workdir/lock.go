package workdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// ErrBusy reports a work folder that another job holds.
var ErrBusy = errors.New("another mrstream is using it")

// acquire makes the folder, and keeps other jobs out of it until Close.
func (f *Folder) acquire() error {
	for {
		if err := f.store.MkdirAll(f.Path); err != nil {
			return fmt.Errorf("cannot make the work folder: %w", err)
		}
		if err := f.checkOurs(); err != nil {
			return err
		}
		err := f.tryLock()
		if errors.Is(err, fs.ErrNotExist) {
			continue // Its last job has just removed it.
		}
		if err != nil {
			return fmt.Errorf("cannot lock %s: %w", f.Name, err)
		}
		return nil
	}
}

func (f *Folder) tryLock() (err error) {
	f.lock, err = os.OpenFile(f.file(lockName), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			f.unlock()
		}
	}()
	hasFlock, err := f.flock()
	if err != nil {
		return err
	}
	if err := f.checkLockIsCurrent(); err != nil {
		return err
	}
	if err := f.enrol(hasFlock); err != nil {
		return err
	}
	return f.checkLockIsCurrent() // Without flock, the last job may have been removing it until now.
}

// flock takes a lock that the system releases however the process ends. It reports false
// on a file system that has none, as some Lustre and NFS mounts do.
func (f *Folder) flock() (bool, error) {
	err := f.store.Disk().Lock(f.lock)
	switch {
	case errors.Is(err, unix.EWOULDBLOCK):
		return false, ErrBusy
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, unix.ENOLCK):
		return false, nil
	}
	return err == nil, err
}

// checkLockIsCurrent returns fs.ErrNotExist if the open lock is no longer the folder's.
func (f *Folder) checkLockIsCurrent() error {
	locked, _ := f.lock.Stat()
	if named, err := os.Stat(f.lock.Name()); err != nil || !os.SameFile(locked, named) {
		return fs.ErrNotExist
	}
	return nil
}

func (f *Folder) unlock() {
	f.withdraw()
	f.lock.Close()
}
