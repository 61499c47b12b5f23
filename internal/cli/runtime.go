package cli

import (
	"runtime"
	"runtime/debug"
)

// tuneRuntime suits Go's runtime to a process that has a memory budget and waits on pipes.
// The caller keeps the ballast alive. It is never touched, so it takes no memory, but without
// it a small heap would be collected every few tasks.
func tuneRuntime() (ballast []byte) {
	// The heap is mostly large buffers without pointers, so collecting early costs little,
	// and keeps its garbage from taking a second budget.
	debug.SetGCPercent(-1)
	ballast = make([]byte, 40<<20)
	debug.SetGCPercent(8)
	// A goroutine in a system call keeps its processor, and each script has two that wait on its pipes.
	runtime.GOMAXPROCS(3*runtime.GOMAXPROCS(0) + 2)
	return ballast
}
