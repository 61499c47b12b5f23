package pipes

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// atWork reports whether what the command left behind has more to do: a process is computing,
// or waiting for a disk, or has input that it has yet to read.
func (g *group) atWork(holdsStdout bool) bool {
	// A daemon may have inherited the command's stdin, and never read it. Unless it could still
	// add to the output, that is no reason to wait for it.
	ignored := ""
	if !holdsStdout {
		control(g.stdinEnd, func(fd int) { ignored, _ = os.Readlink("/proc/self/fd/" + strconv.Itoa(fd)) })
	}
	processes, _ := filepath.Glob("/proc/[0-9]*") // The pattern is valid.
	return slices.ContainsFunc(processes, func(process string) bool {
		return g.owns(process) && (isBusy(process) || hasInputWaiting(process, ignored))
	})
}

// readStat returns the state and the process group of a process or thread, given its folder in /proc.
func readStat(folder string) (state string, group int) {
	stat, _ := os.ReadFile(folder + "/stat")
	var parent int
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent, &group) // It may have ended.
	return state, group
}

func (g *group) owns(folder string) bool {
	_, group := readStat(folder)
	return slices.ContainsFunc(g.processes, func(p *process) bool { return p.Pid == group }) || hasMark(folder, g.mark)
}

// isBusy looks at each thread, since the first often only waits for the others.
func isBusy(process string) bool {
	threads, _ := filepath.Glob(process + "/task/*")
	return slices.ContainsFunc(threads, func(thread string) bool {
		state, _ := readStat(thread)
		return state == "R" || state == "D"
	})
}

// hasInputWaiting reports whether a process has unread bytes in a pipe, or in a file that is its stdin.
func hasInputWaiting(process, ignored string) bool {
	descriptors, _ := filepath.Glob(process + "/fd/*")
	reads, writes := map[string]string{}, map[string]bool{ignored: true}
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		number := filepath.Base(descriptor)
		var position, flags int64
		info, _ := os.ReadFile(process + "/fdinfo/" + number)
		if _, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags); err != nil {
			continue
		}
		file, err := os.Stat(descriptor)
		switch {
		case err != nil:
		case flags&unix.O_ACCMODE != unix.O_RDONLY:
			writes[target] = true
		case file.Mode()&os.ModeNamedPipe != 0:
			reads[target] = descriptor
		case number == "0" && file.Mode().IsRegular() && position < file.Size():
			return true
		}
	}
	for pipe, descriptor := range reads {
		// One that it also writes to holds tokens or wake-up calls, not input.
		if !writes[pipe] && bytesInPipe(descriptor) > 0 {
			return true
		}
	}
	return false
}

func bytesInPipe(path string) int {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	n, _ := unix.IoctlGetInt(fd, ioctlBytesInPipe)
	return n
}
