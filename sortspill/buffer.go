package sortspill

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"sort"
	"unsafe"

	"github.com/mrstream/mrstream/internal/memory"
)

// A Buffer holds records in one slab of fixed size:
//
//	| hash table | groups and values → ... room for sorting ... ← one entry per group |
//
// Records with the same key join one group, found through the table, so a key is
// stored and sorted once however often it comes. A value equal to the one before it
// in its group only raises a count. Grouping is a saving and never needed for order:
// a key the table doesn't hold starts a group each time, and the sort is stable.
type Buffer struct {
	// Combine, if set, may merge a value into the latest one of the same key and partition, as it
	// is added. It returns the value that replaces both, or nil to keep both. Not every pair is
	// offered, so whoever reads the records must merge them too.
	Combine func(kept, added []byte) []byte

	slab       []byte
	table      []uint64 // the top half of a key's hash, and its group's offset
	start, end int      // of the groups and values
	groups     int
	groupBytes int // without the later values
	groupLines int // how many cache lines a group is likely to touch, once it is sorted
	records    int
	tabled     int
	grouping   bool
	stretched  bool // some group has more than one value
	sorted     []entry
	// All keys start with common, and an entry's prefix starts behind it. The first stale
	// entries were made when it was longer.
	common []byte
	stale  int

	partitions  int
	partitionOf func(key []byte) int
	firstSlots  [1024]uint32 // of the table, so that a few records need not clear it all
	sorter      radixSorter
	writer      runWriter
}

// A group is its header, its key and its first value. Later values are chained, and lie
// side by side in stretches of growing size, so that following the chain seldom misses
// the cache. All fields are uint32. A value that Combine has replaced may stay, with a count of 0.
const (
	groupKeyLen     = 0
	groupPartition  = 4
	groupLastValue  = 8
	groupStretchEnd = 12
	groupStretch    = 16
	groupHeader     = 20

	valueNext   = 0
	valueCount  = 4
	valueLen    = 8
	valueHeader = 12
)

const (
	minBufferSize = 4 << 10
	maxBufferSize = 1 << 30
	entrySize     = int(unsafe.Sizeof(entry{}))
	cacheLine     = 64
)

// NewBuffer returns a buffer of size bytes for records in the given number of
// partitions. For a record in partition [ByKey] it asks partitionOf, once per group.
// With one partition, those of the records are ignored.
func NewBuffer(size, partitions int, partitionOf func(key []byte) int) (*Buffer, error) {
	if size < minBufferSize || size > maxBufferSize || partitions < 1 {
		return nil, fmt.Errorf("sortspill: a buffer takes %d to %d bytes and at least one partition, not %d and %d",
			minBufferSize, maxBufferSize, size, partitions)
	}
	slab, err := memory.Alloc(size &^ 7)
	if err != nil {
		return nil, err
	}
	slots := 1 << (bits.Len(uint(size/128)) - 1)
	return &Buffer{
		slab:        slab,
		table:       unsafe.Slice((*uint64)(unsafe.Pointer(&slab[0])), slots),
		start:       8 * slots,
		end:         8 * slots,
		grouping:    true,
		partitions:  partitions,
		partitionOf: partitionOf,
	}, nil
}

func (b *Buffer) get(at int) int { return int(binary.LittleEndian.Uint32(b.slab[at : at+4])) }
func (b *Buffer) set(at, n int)  { binary.LittleEndian.PutUint32(b.slab[at:at+4], uint32(n)) }

func (b *Buffer) key(group int) []byte {
	return b.slab[group+groupHeader:][:b.get(group+groupKeyLen)]
}

func (b *Buffer) value(at int) []byte {
	return b.slab[at+valueHeader:][:b.get(at+valueLen)]
}

func (b *Buffer) prefetch(at, lines int) { memory.Prefetch(&b.slab[at], lines) }

// prefetchKey asks for a group's key from depth on.
func (b *Buffer) prefetchKey(group uint32, depth int) {
	b.prefetch(int(group), 1)
	b.prefetch(int(group)+groupHeader+depth, 2)
}

// Len returns the number of records added since the last Reset.
func (b *Buffer) Len() int { return b.records }

// lookAhead is how many groups ahead of their use they are prefetched.
const lookAhead = 16

// mostGroupLines bounds the cache lines that are prefetched of a group. The processor fetches the rest by itself.
const mostGroupLines = 6

// prefetchAfter asks for the groups that follow entries[i], and then for their second values.
func (b *Buffer) prefetchAfter(entries []entry, i int) {
	if i+lookAhead < len(entries) {
		b.prefetch(int(entries[i+lookAhead].group), b.groupLines)
		if group := int(entries[i+lookAhead/2].group); b.stretched && b.get(group+groupStretch) > 0 {
			b.prefetch(b.get(group+groupHeader+b.get(group+groupKeyLen)+valueNext), 2)
			b.prefetch(b.get(group+groupLastValue), 1)
		}
	}
}

// Each visits the records of one partition in order.
func (b *Buffer) Each(partition int, visit Visit) error {
	var previous []byte
	entries := b.sort()
	entries = entries[sort.Search(len(entries), func(i int) bool { return int(entries[i].partition) >= partition }):]
	for i, e := range entries {
		if int(e.partition) != partition {
			break
		}
		b.prefetchAfter(entries, i)
		key := b.key(int(e.group))
		newKey := i == 0 || string(key) != string(previous)
		for at := int(e.group) + groupHeader + len(key); at != 0; at = b.get(at + valueNext) {
			count := b.get(at + valueCount)
			if count == 0 {
				continue
			}
			if err := visit(key, b.value(at), count, newKey); err != nil {
				return err
			}
			newKey = false
		}
		previous = key
	}
	return nil
}

// blocksPerRange weighs what a range's first and last blocks hold of other ranges, which is
// read in vain, against the cost of small blocks.
const blocksPerRange = 4

// writeTo writes a run that will be read as so many ranges of keys.
func (b *Buffer) writeTo(out *runWriter, ranges int) error {
	var previous []byte
	entries := b.sort()
	blockKeys := len(entries)
	if ranges > 1 {
		blockKeys = len(entries)/(blocksPerRange*ranges) + 1
	}
	// The table is on the heap, outside any budget, so it lists about one block for each blockSize of records.
	out.seekable, out.table.stride = true, int64(blockSize-out.fullBlock)
	nextCut := blockKeys
	for i, e := range entries {
		b.prefetchAfter(entries, i)
		if int(e.partition) != out.partition() {
			out.seek(int(e.partition))
			previous = nil
		}
		if i == nextCut {
			out.cutBlock()
			nextCut += blockKeys
		}
		key := b.key(int(e.group))
		shared := commonPrefix(previous, key)
		if shared < len(key) {
			shared = firstDifference(shared, len(previous))
		}
		for at := int(e.group) + groupHeader + len(key); at != 0; at = b.get(at + valueNext) {
			if count := b.get(at + valueCount); count > 0 {
				out.add(key, shared, b.value(at), count)
				shared = len(key)
			}
		}
		previous = key
	}
	return out.err
}

// sort returns the groups by partition and key. The entries at the slab's end stay
// in the order of arrival only until then, so a sorted buffer takes no more records.
func (b *Buffer) sort() []entry {
	if b.sorted == nil && b.groups > 0 {
		both := unsafe.Slice((*entry)(unsafe.Pointer(&b.slab[len(b.slab)-2*entrySize*b.groups])), 2*b.groups)
		b.sorted, b.groupLines = both[:b.groups], min((b.groupBytes/b.groups+cacheLine*3/2)/cacheLine, mostGroupLines)
		b.sorter.buffer = b
		for i := len(both) - b.stale; i < len(both); i++ {
			both[i].load(b.key(int(both[i].group))[len(b.common):])
		}
		b.sorter.sortReversed(b.sorted, both[b.groups:], b.partitions, len(b.common))
		b.end = len(b.slab)
	}
	return b.sorted
}

// Reset empties the buffer. After Each it is full until then.
func (b *Buffer) Reset() {
	if b.tabled > len(b.firstSlots) {
		clear(b.table)
	} else {
		for _, slot := range b.firstSlots[:b.tabled] {
			b.table[slot] = 0
		}
	}
	b.end, b.groups, b.groupBytes, b.records, b.tabled, b.stale = b.start, 0, 0, 0, 0, 0
	b.grouping, b.stretched, b.sorted = true, false, nil
}

// Close releases the buffer's memory.
func (b *Buffer) Close() {
	memory.Free(b.slab)
	*b = Buffer{}
}
