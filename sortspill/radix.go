package sortspill

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// An entry stands for a group while sorting. Its prefix holds the next seven bytes
// of the key, then how many the key has left, or eight for more. Prefixes therefore
// compare as their keys do, and equal ones that end in less than eight are equal keys.
// The prefix after that comes along, since fetching it later would miss the cache.
type entry struct {
	prefix, next uint64
	group        uint32
	partition    uint32
}

const (
	prefixBytes   = 7
	insertionSize = 24
	maxDigitBits  = 12
	firstReach    = 256
)

// load takes the prefixes from what is left of a key.
func (e *entry) load(rest []byte) {
	if len(rest) > 2*prefixBytes {
		e.prefix = binary.BigEndian.Uint64(rest)&^0xff | (prefixBytes + 1)
		e.next = binary.BigEndian.Uint64(rest[prefixBytes:])&^0xff | (prefixBytes + 1)
		return
	}
	first, second := firstWords(rest)
	first, second = bits.ReverseBytes64(first), bits.ReverseBytes64(second)
	e.prefix = first&^0xff | uint64(min(len(rest), prefixBytes+1))
	e.next = first<<56 | second>>8 | uint64(max(len(rest)-prefixBytes, 0))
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

// sortReversed sorts the entries of arrived, which stand last first, into sorted. Their
// keys agree before depth, where their prefixes begin.
func (s *radixSorter) sortReversed(sorted, arrived []entry, partitions, depth int) {
	ends := make([]uint32, partitions)
	for i := range arrived {
		ends[arrived[i].partition]++
	}
	countsToStarts(ends)
	for i := len(arrived) - 1; i >= 0; i-- {
		next := &ends[arrived[i].partition]
		sorted[*next] = arrived[i]
		*next++
	}
	start := uint32(0)
	for _, end := range ends {
		s.sort(sorted[start:end], arrived, depth)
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
func (s *radixSorter) sort(entries, scratch []entry, depth int) {
	s.sortPrefixes(entries, scratch, 0)
	for tied := range ties(entries) {
		for i := range tied {
			tied[i].prefix = tied[i].next
		}
		s.sortPrefixes(tied, scratch, 0)
		for tied := range ties(tied) {
			s.sort(tied, scratch, s.reload(tied, depth+2*prefixBytes, firstReach))
		}
	}
}

// ties yields each stretch of entries that have the same prefix, and more key behind it.
func ties(entries []entry) iter.Seq[[]entry] {
	return func(yield func([]entry) bool) {
		for start, end := 0, 1; end < len(entries); start, end = end, end+1 {
			prefix := entries[start].prefix
			for end < len(entries) && entries[end].prefix == prefix {
				end++
			}
			if end-start > 1 && keyGoesOn(prefix) && !yield(entries[start:end]) {
				return
			}
		}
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
		for _, end := range s.distribute(entries, scratch, newDigit(differing, len(entries)), level) {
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

// A digit picks bits from the first three bytes in which prefixes differ. It passes over
// the high bits that all have in common, which in decimal digits or letters is about half.
type digit struct {
	shifts [3]uint8
	masks  [3]uint64
	bits   int
}

// newDigit returns a digit with about as many values as there are entries.
func newDigit(differing uint64, entries int) (d digit) {
	room := min(bits.Len(uint(entries)), maxDigitBits)
	for i := 0; i < len(d.masks) && differing != 0 && d.bits < room; i++ {
		top := bits.Len64(differing)
		width := min((top-1)%8+1, room-d.bits)
		for j := range i {
			d.shifts[j], d.masks[j] = d.shifts[j]-uint8(width), d.masks[j]<<width
		}
		d.shifts[i], d.masks[i], d.bits = uint8(top-width), 1<<width-1, d.bits+width
		differing &= 1<<(top-width) - 1
	}
	return d
}

func (d *digit) of(prefix uint64) uint64 {
	return prefix>>(d.shifts[0]&63)&d.masks[0] | prefix>>(d.shifts[1]&63)&d.masks[1] | prefix>>(d.shifts[2]&63)&d.masks[2]
}

// distribute orders entries by a digit, and returns where each bucket ends.
func (s *radixSorter) distribute(entries, scratch []entry, d digit, level int) []uint32 {
	if level == len(s.counts) {
		s.counts = append(s.counts, make([]uint32, 1<<maxDigitBits))
	}
	ends := s.counts[level][:1<<d.bits]
	clear(ends)
	for i := range entries {
		ends[d.of(entries[i].prefix)]++
	}
	countsToStarts(ends)
	for i := range entries {
		next := &ends[d.of(entries[i].prefix)]
		scratch[*next] = entries[i]
		*next++
	}
	copy(entries, scratch)
	return ends
}

// reload moves the prefixes to depth, or past it to the first position where the keys
// differ or one ends, and returns that. Each pass compares up to reach bytes, twice as many
// as the last: without a limit, keys that part one by one would be read whole at every depth.
func (s *radixSorter) reload(entries []entry, depth, reach int) int {
	for _, e := range entries[:min(lookAhead, len(entries))] {
		s.buffer.prefetchKey(e.group, depth)
	}
	common := s.buffer.key(int(entries[0].group))[depth:]
	common = common[:min(len(common), reach)]
	for i := range entries {
		if i+lookAhead < len(entries) {
			s.buffer.prefetchKey(entries[i+lookAhead].group, depth)
		}
		rest := s.buffer.key(int(entries[i].group))[depth:]
		if entries[i].load(rest); len(common) >= 2*prefixBytes {
			common = common[:commonPrefix(common, rest)]
		}
	}
	if len(common) >= 2*prefixBytes {
		return s.reload(entries, depth+len(common), 2*reach)
	}
	return depth
}
