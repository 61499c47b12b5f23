package pipes

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// On Linux a child's ru_maxrss starts from its parent's peak, so it measures a script
// only once it is above our own. A smaller script is measured by looking at it while it runs.

// samplePeak notes the most that any of the command's processes has had resident.
func (g *group) samplePeak() {
	for _, p := range g.processes {
		peak := residentPeak(strconv.Itoa(p.Pid))
		for known := g.peak.Load(); known < peak && !g.peak.CompareAndSwap(known, peak); {
			known = g.peak.Load()
		}
	}
}

// residentPeak covers a process's descendants. It is 0 once the process has ended.
func residentPeak(pid string) (peak int64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	if _, line, found := bytes.Cut(status, []byte("\nVmHWM:")); found {
		_, _ = fmt.Sscan(string(line), &peak) // The kernel writes a number of KiB.
		peak <<= 10
	}
	children, _ := os.ReadFile("/proc/" + pid + "/task/" + pid + "/children")
	for child := range bytes.FieldsSeq(children) {
		peak = max(peak, residentPeak(string(child)))
	}
	return peak
}

// finalPeak returns 0 where the kernel's figure may be ours.
func finalPeak(usage *syscall.Rusage) int64 {
	var own syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &own) != nil || usage.Maxrss <= own.Maxrss+own.Maxrss/16 {
		return 0
	}
	return usage.Maxrss << 10
}
