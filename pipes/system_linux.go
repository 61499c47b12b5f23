package pipes

import (
	"bytes"
	"iter"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const ioctlBytesInPipe = unix.TIOCINQ

func resizePipe(fd, size int) {
	if size > 0 {
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size) // Over its quota a pipe keeps its size.
	}
}

// marked yields the processes whose environment has a variable that starts with mark.
func marked(mark string) iter.Seq[int] {
	return func(yield func(int) bool) {
		entries, _ := os.ReadDir("/proc") // Without /proc, process groups are all there is.
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil {
				env, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
				if bytes.Contains(env, []byte(mark)) && !yield(pid) {
					return
				}
			}
		}
	}
}

// killMarked goes round again after a kill, since its victim may just have forked.
func killMarked(mark string) {
	killed := map[int]bool{}
	for before := -1; before < len(killed); {
		before = len(killed)
		for pid := range marked(mark) {
			_ = unix.Kill(pid, unix.SIGKILL) // It may have ended meanwhile.
			killed[pid] = true
		}
	}
}

// anyBusy reports whether a marked process is computing or waiting for a disk.
func anyBusy(mark string) bool {
	for pid := range marked(mark) {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		state := stat[bytes.LastIndexByte(stat, ')')+1:]
		if bytes.HasPrefix(state, []byte(" R")) || bytes.HasPrefix(state, []byte(" D")) {
			return true
		}
	}
	return false
}
