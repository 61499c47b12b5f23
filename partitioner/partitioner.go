// Package partitioner assigns keys to partitions. An assignment depends on the key
// and the partition count alone, never on the machine or the version.
package partitioner

import "github.com/cespare/xxhash/v2"

// Hash returns the partition of key among n: its xxhash64 modulo n.
func Hash(key []byte, n int) int {
	return int(xxhash.Sum64(key) % uint64(n))
}
