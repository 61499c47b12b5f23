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
	buffer *Buffer
	counts [][]uint32 // one set for each level of recursion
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
		s.sort(sorted[start:end], arrived, 0)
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

// sort orders entries whose keys agree before depth, where their prefixes begin. It
// looks at keys only where prefixes tie, and fetches those ahead of time.
func (s *radixSorter) sort(entries, scratch []entry, depth int) {
	s.sortPrefixes(entries, scratch, 0)
	for start, fetched := 0, 1; start < len(entries); {
		end, prefix := start+1, entries[start].prefix
		for end < len(entries) && entries[end].prefix == prefix {
			end++
		}
		if end-start > 1 && keyGoesOn(prefix) {
			for fetched = max(fetched, end+1); fetched < min(end+2*lookAhead, len(entries)); fetched++ {
				if entries[fetched].prefix == entries[fetched-1].prefix {
					s.buffer.prefetch(int(entries[fetched-1].group) + groupHeader + depth)
					s.buffer.prefetch(int(entries[fetched].group) + groupHeader + depth)
					s.buffer.prefetch(int(entries[fetched].group))
				}
			}
			s.sort(entries[start:end], scratch, s.reload(entries[start:end], depth+prefixBytes))
		}
		start = end
	}
}

// sortPrefixes loops on the largest bucket, which bounds level by the logarithm of the count.
func (s *radixSorter) sortPrefixes(entries, scratch []entry, level int) {
	for len(entries) > insertionSize {
		var differing uint64
		first := entries[0].prefix
		for i := range entries {
			differing |= entries[i].prefix ^ first
		}
		if differing == 0 {
			return
		}
		var largest []entry
		start := uint32(0)
		for _, end := range s.distribute(entries, scratch, bits.Len64(differing), level) {
			if end-start > 1 {
				bucket := entries[start:end]
				if len(bucket) > len(largest) {
					bucket, largest = largest, bucket
				}
				s.sortPrefixes(bucket, scratch, level+1)
			}
			start = end
		}
		entries = largest
	}
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].prefix > e.prefix; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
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

// reload moves the prefixes to depth, or past it to the first position where the keys
// differ or one ends, and returns that. A long common stretch costs one pass.
func (s *radixSorter) reload(entries []entry, depth int) int {
	common := s.buffer.key(int(entries[0].group))[depth:]
	for i := range entries {
		if i+lookAhead < len(entries) {
			s.buffer.prefetch(int(entries[i+lookAhead].group))
			s.buffer.prefetch(int(entries[i+lookAhead].group) + groupHeader + depth)
		}
		rest := s.buffer.key(int(entries[i].group))[depth:]
		if entries[i].prefix = prefixOf(rest); len(common) >= prefixBytes {
			common = common[:commonPrefix(common, rest)]
		}
	}
	if len(common) >= prefixBytes {
		return s.reload(entries, depth+len(common))
	}
	return depth
}
