//go:build amd64 || arm64

package record

// Marks finds two bytes in a chunk of text. Bit i of a result is set if the ith byte is that one.
// Short lines and cells are then cut without a search, and a branch, for each.
//
//go:noescape
func Marks(chunk *[64]byte, a, b byte) (ofA, ofB uint64)
