//go:build amd64 || arm64

package memory

// Prefetch starts loading so many cache lines of 64 bytes from p on, and does not wait for
// them. They need not all exist.
//
//go:noescape
func Prefetch(p *byte, lines int)
