package pipes

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const ioctlBytesInPipe = 0x4004667f // FIONREAD

func (g *group) samplePeak()                {}
func finalPeak(usage *syscall.Rusage) int64 { return usage.Maxrss }

func resizePipe(int, int) {}

var newEnd = newPlainEnd

// Without /proc, a command's processes are known only by their groups.
func killMarked(string) {}

// atWork reports whether what the command left behind may have more to do. Nothing here shows
// whether input waits for a process, so one that holds stdout is waited for, as in a shell.
func (g *group) atWork(holdsStdout bool) bool {
	if holdsStdout {
		return true
	}
	table, _ := exec.Command("ps", "-A", "-o", "pgid=", "-o", "stat=").Output()
	for line := range strings.Lines(string(table)) {
		id, state, _ := strings.Cut(strings.TrimSpace(line), " ")
		ours := slices.ContainsFunc(g.processes, func(p *process) bool { return strconv.Itoa(p.Pid) == id })
		if ours && strings.ContainsAny(state, "RU") {
			return true
		}
	}
	return false
}
