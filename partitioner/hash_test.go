package partitioner

import "testing"

// The sums are xxhash64's published values. A change here would move keys between parts.
func TestHashIsXXHash64(t *testing.T) {
	for key, sum := range map[string]uint64{"": 0xef46db3751d8e999, "a": 0xd24ec4f1a98c6e5b, "abc": 0x44bc2cf5ad770999} {
		for _, n := range []int{1, 7, 10_000} {
			if got, want := Hash([]byte(key), n), int(sum%uint64(n)); got != want {
				t.Errorf("Hash(%q, %d) = %d, want %d", key, n, got, want)
			}
		}
	}
}
