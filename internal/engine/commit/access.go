package commit

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// copyAccess gives a new folder the owner, group, mode and access control lists of the
// one that it replaces, if there is one.
func copyAccess(old, fresh string) error {
	info, err := os.Stat(old)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// Only root can give a folder away, and only a member can give it to a group.
	_ = os.Chown(fresh, -1, int(stat(info).Gid))
	_ = os.Chown(fresh, int(stat(info).Uid), -1)
	list := make([]byte, 64<<10)
	for _, name := range []string{"system.posix_acl_access", "system.posix_acl_default"} {
		size, err := unix.Getxattr(old, name, list)
		if err != nil {
			_ = unix.Removexattr(fresh, name) // It may have inherited one.
			continue
		}
		if err := unix.Setxattr(fresh, name, list[:size], 0); err != nil {
			return &fs.PathError{Op: "copy the access control list of", Path: old, Err: err}
		}
	}
	if now, err := os.Stat(fresh); err == nil && now.Mode() == info.Mode() {
		return nil // A disk without modes may refuse to set even the one that it shows.
	}
	return os.Chmod(fresh, info.Mode())
}
