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
				if hasMark("/proc/"+entry.Name(), mark) && !yield(pid) {
					return
				}
			}
		}
	}
}

func hasMark(process, mark string) bool {
	env, _ := os.ReadFile(process + "/environ")
	return bytes.Contains(env, []byte(mark))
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
