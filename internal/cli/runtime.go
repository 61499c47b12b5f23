package cli

import (
	"runtime"
	"runtime/debug"
)

// uncollected is what the runtime may take, beside the ballast, before it first collects. Half of it is heap.
const uncollected = 20 << 20

// givenMemoryLimit is that of GOMEMLIMIT.
var givenMemoryLimit = debug.SetMemoryLimit(-1)

// tuneRuntime suits Go's runtime to a process that has a memory budget and waits on pipes.
// The caller keeps the ballast alive. It is never touched, so it takes no memory, but without
// it a small heap would be collected every few tasks.
func tuneRuntime() (ballast []byte) {
	debug.SetGCPercent(-1)
	ballast = make([]byte, 40<<20)
	// A small job ends before the first collection, which would be a quarter of its time.
	debug.SetMemoryLimit(min(givenMemoryLimit, int64(len(ballast))+uncollected))
	runtime.AddCleanup(new([64]byte), collectEarly, givenMemoryLimit)
	// A goroutine in a system call keeps its processor, and each script has two that wait on its pipes.
	runtime.GOMAXPROCS(3*runtime.GOMAXPROCS(0) + 2)
	return ballast
}

// collectEarly follows the first collection. The heap is mostly large buffers without pointers, so
// collecting early costs little, and keeps its garbage from taking a second budget.
func collectEarly(memoryLimit int64) {
	debug.SetGCPercent(8)
	debug.SetMemoryLimit(memoryLimit)
}
