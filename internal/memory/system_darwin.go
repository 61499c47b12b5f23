package memory

import "golang.org/x/sys/unix"

func preferHugePages([]byte) {}

// Available returns the machine's memory.
func Available() int64 {
	size, _ := unix.SysctlUint64("hw.memsize") // Present on every version of macOS.
	return int64(size)
}
