//go:build !amd64 && !arm64

package memory

// Prefetch is only a hint, and so may do nothing.
func Prefetch(*byte, int) {}
