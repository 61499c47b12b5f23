package local

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(stat *syscall.Stat_t) syscall.Timespec { return stat.Ctimespec }

func startWriteback(int)        {}
func uncache(int, int64, int64) {}

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }
