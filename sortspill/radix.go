package sortspill

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"unsafe"

	"github.com/mrstream/mrstream/internal/memory"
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
	// The first digit writes all over memory, which is faster to fewer places. Its buckets should have firstBucket entries or more.
	firstDigitBits, firstBucket = 10, 128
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

// commonPrefix reads past the end of the keys where their capacity allows, which spares it a branch for each last byte.
func commonPrefix(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for room := min(cap(a), cap(b)); i < n && i+8 <= room; i += 8 {
		if diff := binary.LittleEndian.Uint64(a[i:i+8]) ^ binary.LittleEndian.Uint64(b[i:i+8]); diff != 0 {
			return min(n, i+bits.TrailingZeros64(diff)/8)
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return min(n, i)
}

// radixSorter is a stable most-significant-digit radix sort.
type radixSorter struct {
	buffer *Buffer
	counts [][]uint32 // one set for each level of recursion
}

// sortReversed sorts the entries of arrived, which stand last first, into sorted. Their
// keys agree before depth, where their prefixes begin. One pass deals them out by partition
// and a first digit, so that all later ones work in the processor's cache.
func (s *radixSorter) sortReversed(sorted, arrived []entry, partitions, depth int) {
	d := newDigit(differingBits(arrived), min(bits.Len(uint(len(arrived)/firstBucket)), firstDigitBits)-bits.Len(uint(partitions-1)))
	ends := make([]uint32, partitions*d.values)
	for i := range arrived {
		e := &arrived[i]
		ends[int(e.partition)*d.values+d.of(e.prefix)]++
	}
	countsToStarts(ends)
	for i := len(arrived) - 1; i >= 0; i-- {
		e := &arrived[i]
		next := &ends[int(e.partition)*d.values+d.of(e.prefix)]
		sorted[*next] = *e
		memory.Prefetch((*byte)(unsafe.Pointer(&sorted[*next])), 2) // The bucket goes on in the second line.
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

// sortPrefixes leaves small buckets to insertion, many at a time. Each level uses up at least five
// bits of the prefixes, or three bytes.
func (s *radixSorter) sortPrefixes(entries, scratch []entry, level int) {
	if len(entries) <= insertionSize {
		sortByInsertion(entries)
		return
	}
	differing := differingBits(entries)
	if differing == 0 {
		return
	}
	var start, done uint32
	for _, end := range s.distribute(entries, scratch, newDigit(differing, min(bits.Len(uint(len(entries)))+1, maxDigitBits)), level) {
		if end-start > insertionSize {
			sortByInsertion(entries[done:start])
			s.sortPrefixes(entries[start:end], scratch, level+1)
			done = end
		}
		start = end
	}
	sortByInsertion(entries[done:])
}

func sortByInsertion(entries []entry) {
	for i := 1; i < len(entries); i++ {
		if entries[i-1].prefix <= entries[i].prefix {
			continue
		}
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].prefix > e.prefix; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}

// differingBits returns the bits that are not the same in all prefixes.
func differingBits(entries []entry) (differing uint64) {
	first := entries[0].prefix
	for i := range entries {
		differing |= entries[i].prefix ^ first
	}
	return differing
}

// A digit picks bits from the first three bytes in which prefixes differ. It passes over
// the high bits that all have in common, which in decimal digits or letters is about half.
type digit struct {
	// Each factor moves its mask's bits up to their place. That is faster than a shift by a variable.
	masks, factors [3]uint64
	shift          uint8
	values         int
}

// newDigit returns a digit of at most mostBits.
func newDigit(differing uint64, mostBits int) (d digit) {
	taken := 0
	for i := 0; i < len(d.masks) && differing != 0 && taken < mostBits; i++ {
		top := bits.Len64(differing)
		width := min((top-1)%8+1, mostBits-taken)
		d.masks[i], d.factors[i] = (1<<width-1)<<(top-width), 1<<(64-taken-top)
		differing, taken = differing&^d.masks[i], taken+width
	}
	d.shift, d.values = uint8(64-taken), 1<<taken
	return d
}

func (d *digit) of(prefix uint64) int {
	return int((prefix&d.masks[0]*d.factors[0] | prefix&d.masks[1]*d.factors[1] | prefix&d.masks[2]*d.factors[2]) >> (d.shift & 63))
}

// distribute orders entries by a digit, and returns where each bucket ends.
func (s *radixSorter) distribute(entries, scratch []entry, d digit, level int) []uint32 {
	if level == len(s.counts) {
		s.counts = append(s.counts, make([]uint32, 1<<maxDigitBits))
	}
	ends := s.counts[level][:d.values]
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
