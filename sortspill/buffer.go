package sortspill

import (
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"unsafe"

	"github.com/cespare/xxhash/v2"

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
	// Compress makes runs smaller, at a cost in processor time.
	Compress bool

	slab       []byte
	table      []uint64 // the top half of a key's hash, and its group's offset
	start, end int      // of the groups and values
	groups     int
	records    int
	tabled     int
	grouping   bool
	sorted     []entry

	partitions  int
	partitionOf func(key []byte) int
	sorter      radixSorter
	writer      runWriter
}

// A group is its header, its key and its first value. Values are chained, since
// later ones lie wherever the slab's end then was. All fields are uint32.
const (
	groupKeyLen    = 0
	groupPartition = 4
	groupLastValue = 8
	groupHeader    = 12

	valueNext   = 0
	valueCount  = 4
	valueLen    = 8
	valueHeader = 12
)

const (
	minBufferSize = 4 << 10
	maxBufferSize = 1 << 30
	entrySize     = int(unsafe.Sizeof(entry{}))
	// groupingTrial is the number of records after which grouping stops if it has
	// saved next to nothing.
	groupingTrial = 1 << 15
	// maxRecords keeps counts within their 32 bits.
	maxRecords = 1<<31 - 1
	byKey      = -1
)

// NewBuffer returns a buffer of size bytes for records in the given number of
// partitions. Add asks partitionOf for a key's partition; if it is nil, that is 0.
func NewBuffer(size, partitions int, partitionOf func(key []byte) int) (*Buffer, error) {
	if size < minBufferSize || size > maxBufferSize || partitions < 1 {
		return nil, fmt.Errorf("sortspill: a buffer takes %d to %d bytes and at least one partition, not %d and %d",
			minBufferSize, maxBufferSize, size, partitions)
	}
	slab, err := memory.Alloc(size &^ (entrySize - 1))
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

// Add copies a record into the buffer, or reports false if there is no room for it.
// A record that doesn't fit an empty buffer can go to [WriteRecord].
func (b *Buffer) Add(key, value []byte) bool { return b.AddTo(byKey, key, value) }

// AddTo is Add for a record whose partition doesn't follow from its key. Use one
// or the other between Resets.
func (b *Buffer) AddTo(partition int, key, value []byte) bool {
	need := groupHeader + len(key) + valueHeader + len(value)
	if b.end+need+2*entrySize*(b.groups+1) > len(b.slab) || b.records == maxRecords {
		return false
	}
	if b.records++; b.records == groupingTrial && b.groups > groupingTrial*19/20 {
		b.grouping = false
	}
	if b.grouping {
		hash := xxhash.Sum64(key) + uint64(partition)*0x9e3779b97f4a7c15
		tag, mask := hash>>32<<32, uint64(len(b.table)-1)
		i := hash & mask
		for ; b.table[i] != 0; i = (i + 1) & mask {
			if slot := b.table[i]; slot>>32<<32 == tag {
				group := int(uint32(slot))
				if string(b.key(group)) == string(key) && (partition == byKey || b.get(group+groupPartition) == partition) {
					b.join(group, value)
					return true
				}
			}
		}
		if b.tabled < len(b.table)/4*3 {
			b.table[i] = tag | uint64(b.end)
			b.tabled++
		}
	}
	b.startGroup(partition, key, value)
	return true
}

func (b *Buffer) startGroup(partition int, key, value []byte) {
	if partition == byKey {
		partition = 0
		if b.partitionOf != nil {
			partition = b.partitionOf(key)
		}
	}
	group := b.end
	b.end += groupHeader + copy(b.slab[group+groupHeader:], key)
	b.set(group+groupKeyLen, len(key))
	b.set(group+groupPartition, partition)
	b.appendValue(group, value)
	b.groups++
	*(*entry)(unsafe.Pointer(&b.slab[len(b.slab)-entrySize*b.groups])) = entry{
		prefix: prefixOf(key), group: uint32(group), partition: uint32(partition),
	}
}

func (b *Buffer) join(group int, value []byte) {
	last := b.get(group + groupLastValue)
	if string(b.value(last)) == string(value) {
		b.set(last+valueCount, b.get(last+valueCount)+1)
		return
	}
	b.set(last+valueNext, b.end)
	b.appendValue(group, value)
}

func (b *Buffer) appendValue(group int, value []byte) {
	at := b.end
	b.set(group+groupLastValue, at)
	header := b.slab[at : at+valueHeader]
	binary.LittleEndian.PutUint32(header[valueNext:], 0)
	binary.LittleEndian.PutUint32(header[valueCount:], 1)
	binary.LittleEndian.PutUint32(header[valueLen:], uint32(len(value)))
	b.end += valueHeader + copy(b.slab[at+valueHeader:], value)
}

func (b *Buffer) get(at int) int { return int(binary.LittleEndian.Uint32(b.slab[at : at+4])) }
func (b *Buffer) set(at, n int)  { binary.LittleEndian.PutUint32(b.slab[at:at+4], uint32(n)) }

func (b *Buffer) key(group int) []byte {
	return b.slab[group+groupHeader:][:b.get(group+groupKeyLen)]
}

func (b *Buffer) value(at int) []byte {
	return b.slab[at+valueHeader:][:b.get(at+valueLen)]
}

// Len returns the number of records added since the last Reset.
func (b *Buffer) Len() int { return b.records }

// Each visits the records in order of partition, then key.
func (b *Buffer) Each(visit Visit) error {
	var previous []byte
	entries := b.sort()
	for i, e := range entries {
		key := b.key(int(e.group))
		newKey := i == 0 || e.partition != entries[i-1].partition || string(key) != string(previous)
		for at := int(e.group) + groupHeader + len(key); at != 0; at = b.get(at + valueNext) {
			if err := visit(key, b.value(at), b.get(at+valueCount), newKey); err != nil {
				return err
			}
			newKey = false
		}
		previous = key
	}
	return nil
}

// WriteRun writes the records to w as a run. The caller gives the run its Name.
func (b *Buffer) WriteRun(w io.Writer) (Run, error) {
	out := &b.writer
	out.reset(w, b.partitions, b.Compress)
	var previous []byte
	entries := b.sort()
	for i, e := range entries {
		if i%touchAhead == 0 {
			b.touch(entries[i:min(i+touchAhead, len(entries))])
		}
		if int(e.partition) != out.partition() {
			out.seek(int(e.partition))
			previous = nil
		}
		key := b.key(int(e.group))
		shared := commonPrefix(previous, key)
		for at := int(e.group) + groupHeader + len(key); at != 0; at = b.get(at + valueNext) {
			out.add(key, shared, b.value(at), b.get(at+valueCount))
			shared = len(key)
		}
		previous = key
	}
	return out.finish()
}

const touchAhead = 32

// touch loads groups into the cache. Its loads don't depend on each other, so their
// misses overlap, where those of the loop that follows would come one by one.
func (b *Buffer) touch(entries []entry) {
	var sum byte
	for _, e := range entries {
		sum += b.slab[e.group] + b.slab[min(int(e.group)+64, len(b.slab)-1)] + b.slab[min(int(e.group)+120, len(b.slab)-1)]
	}
	b.sorter.touched = sum
}

// sort returns the groups by partition and key. The entries at the slab's end stay
// in the order of arrival only until then, so a sorted buffer takes no more records.
func (b *Buffer) sort() []entry {
	if b.sorted == nil && b.groups > 0 {
		both := unsafe.Slice((*entry)(unsafe.Pointer(&b.slab[len(b.slab)-2*entrySize*b.groups])), 2*b.groups)
		b.sorted = both[:b.groups]
		b.sorter.buffer = b
		b.sorter.sortReversed(b.sorted, both[b.groups:], b.partitions)
		b.end = len(b.slab)
	}
	return b.sorted
}

// Reset empties the buffer. After Each or WriteRun it is full until then.
func (b *Buffer) Reset() {
	if b.tabled > 0 {
		clear(b.table)
	}
	b.end, b.groups, b.records, b.tabled, b.grouping, b.sorted = b.start, 0, 0, 0, true, nil
}

// Close releases the buffer's memory.
func (b *Buffer) Close() {
	memory.Free(b.slab)
	*b = Buffer{}
}
