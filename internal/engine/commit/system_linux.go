package commit

import "golang.org/x/sys/unix"

// mountOf returns a number that is the same for all files of one mount. A bind mount has its own.
func mountOf(path string) uint64 {
	var info unix.Statx_t
	_ = unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_MNT_ID, &info) // Before Linux 5.8, all are 0.
	return info.Mnt_id
}

func isOverlay(path string) bool {
	var info unix.Statfs_t
	return unix.Statfs(path, &info) == nil && info.Type == unix.OVERLAYFS_SUPER_MAGIC
}
