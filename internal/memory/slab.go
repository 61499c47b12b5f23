// Package memory provides the large buffers that count against a job's budget.
// They live outside the Go heap, so that freeing one returns it to the system at
// once and the garbage collector keeps no headroom for them.
package memory

import (
	"golang.org/x/sys/unix"
)

// Alloc returns size zeroed bytes, most of which the caller means to use.
func Alloc(size int) ([]byte, error) {
	slab, err := allocSparse(size)
	if err == nil {
		preferHugePages(slab)
	}
	return slab, err
}

// allocSparse returns size zeroed bytes, of which only the touched pages take up memory.
func allocSparse(size int) ([]byte, error) {
	slab, err := unix.Mmap(-1, 0, max(size, 1), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err != nil {
		return nil, allocationError(size, err)
	}
	return slab, nil
}

// Free releases a slab from Alloc. No slice of it may be used afterwards.
func Free(slab []byte) {
	if slab != nil {
		_ = unix.Munmap(slab) // Fails only for what Alloc did not return.
	}
}
