package record_test

import (
	"math/rand/v2"
	"testing"

	"github.com/mrstream/mrstream/internal/format/record"
)

func TestMarksHaveABitForEachEqualByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		a, b := byte(random.Uint32()), byte(random.Uint32())
		text := make([]byte, 80)
		for i := range text {
			text[i] = []byte{a, b, a ^ 0x80, b + 1, 0}[random.IntN(5)]
		}
		chunk := (*[64]byte)(text[random.IntN(16):])
		ofA, ofB := record.Marks(chunk, a, b)
		for i, c := range chunk {
			if (ofA>>i&1 == 1) != (c == a) || (ofB>>i&1 == 1) != (c == b) {
				t.Fatalf("the marks of %#x and %#x in %x are %064b and %064b", a, b, chunk, ofA, ofB)
			}
		}
	}
}
