//go:build !amd64 && !arm64

package record

// Marks finds two bytes in a chunk of text. Bit i of a result is set if the ith byte is that one.
func Marks(chunk *[64]byte, a, b byte) (ofA, ofB uint64) {
	for i, c := range chunk {
		if c == a {
			ofA |= 1 << i
		}
		if c == b {
			ofB |= 1 << i
		}
	}
	return ofA, ofB
}
