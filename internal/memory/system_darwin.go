package memory

import "golang.org/x/sys/unix"

func preferHugePages([]byte) {}

// macOS does not hold mappings to the process's limits.
func mapped(int) int64         { return 0 }
func runtimeReserve(int) int64 { return 0 }

// Physical returns the machine's memory.
func Physical() int64 {
	size, _ := unix.SysctlUint64("hw.memsize") // Present on every version of macOS.
	return int64(size)
}
