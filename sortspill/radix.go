package sortspill

import (
	"encoding/binary"
	"math/bits"
)

// An entry stands for a group while sorting. Its prefix holds the next seven bytes
// of the key, then how many the key has left, or eight for more. Prefixes therefore
// compare as their keys do, and equal ones that end in less than eight are equal keys.
type entry struct {
	prefix    uint64
	group     uint32
	partition uint32
}

const (
	prefixBytes   = 7
	insertionSize = 24
	maxDigitBits  = 11
)

func prefixOf(key []byte) uint64 {
	if len(key) > prefixBytes {
		return binary.BigEndian.Uint64(key)&^0xff | (prefixBytes + 1)
	}
	prefix := uint64(len(key))
	for i, c := range key {
		prefix |= uint64(c) << (56 - 8*i)
	}
	return prefix
}

func keyGoesOn(prefix uint64) bool { return prefix&0xff > prefixBytes }

func commonPrefix(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for ; i+8 <= n; i += 8 {
		if diff := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]); diff != 0 {
			return i + bits.TrailingZeros64(diff)/8
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}

// radixSorter is a stable most-significant-digit radix sort.
type radixSorter struct {
	buffer  *Buffer
	counts  [][]uint32 // one set for each level of recursion
	touched byte       // keeps Buffer.touch from being optimised away
}

// sortReversed sorts the entries of arrived, which stand last first, into sorted.
func (s *radixSorter) sortReversed(sorted, arrived []entry, partitions int) {
	ends := make([]uint32, partitions)
	for _, e := range arrived {
		ends[e.partition]++
	}
	countsToStarts(ends)
	for i := len(arrived) - 1; i >= 0; i-- {
		e := arrived[i]
		sorted[ends[e.partition]] = e
		ends[e.partition]++
	}
	start := uint32(0)
	for _, end := range ends {
		s.sort(sorted[start:end], arrived, 0, 0)
		start = end
	}
}

func countsToStarts(counts []uint32) {
	sum := uint32(0)
	for i, n := range counts {
		counts[i] = sum
		sum += n
	}
}

// sort orders entries whose keys agree before depth, where their prefixes begin.
// It loops on the largest bucket, which bounds level by the logarithm of the count.
func (s *radixSorter) sort(entries, scratch []entry, depth, level int) {
	for len(entries) > insertionSize {
		var differing uint64
		first := entries[0].prefix
		for i := range entries {
			differing |= entries[i].prefix ^ first
		}
		if differing == 0 {
			if !keyGoesOn(first) {
				return
			}
			depth = s.reload(entries, depth+prefixBytes)
			continue
		}
		var largest []entry
		start := uint32(0)
		for _, end := range s.distribute(entries, scratch, bits.Len64(differing), level) {
			if end-start > 1 {
				bucket := entries[start:end]
				if len(bucket) > len(largest) {
					bucket, largest = largest, bucket
				}
				s.sort(bucket, scratch, depth, level+1)
			}
			start = end
		}
		entries = largest
	}
	s.sortFew(entries, depth)
}

// distribute orders entries by the digit that ends at bit top, and returns where each bucket ends.
func (s *radixSorter) distribute(entries, scratch []entry, top, level int) []uint32 {
	if level == len(s.counts) {
		s.counts = append(s.counts, make([]uint32, 1<<maxDigitBits))
	}
	width := min(bits.Len(uint(len(entries))), maxDigitBits, top)
	shift, mask := uint(top-width)&63, uint64(1)<<width-1
	ends := s.counts[level][:mask+1]
	clear(ends)
	for i := range entries {
		ends[entries[i].prefix>>shift&mask]++
	}
	countsToStarts(ends)
	for _, e := range entries {
		next := &ends[e.prefix>>shift&mask]
		scratch[*next] = e
		*next++
	}
	copy(entries, scratch)
	return ends
}

func (s *radixSorter) sortFew(entries []entry, depth int) {
	tied := false
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].prefix > e.prefix; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
		tied = tied || j > 0 && entries[j-1].prefix == e.prefix
	}
	for start := 0; tied && start < len(entries); {
		end, prefix := start+1, entries[start].prefix
		for end < len(entries) && entries[end].prefix == prefix {
			end++
		}
		if end-start > 1 && keyGoesOn(prefix) {
			s.sortFew(entries[start:end], s.reload(entries[start:end], depth+prefixBytes))
		}
		start = end
	}
}

// reload moves the prefixes to the first position from depth on where the keys
// differ or one ends, and returns it. A long common stretch costs one pass.
func (s *radixSorter) reload(entries []entry, depth int) int {
	common := s.buffer.key(int(entries[0].group))[depth:]
	for i := 1; i < len(entries) && len(common) > 0; i++ {
		common = common[:commonPrefix(common, s.buffer.key(int(entries[i].group))[depth:])]
	}
	depth += len(common)
	for i := range entries {
		entries[i].prefix = prefixOf(s.buffer.key(int(entries[i].group))[depth:])
	}
	return depth
}
