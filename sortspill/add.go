package sortspill

import (
	"encoding/binary"
	"unsafe"

	"github.com/mrstream/mrstream/internal/memory"
)

// A Record is a key, its value and its partition. Up to 16 bytes of the capacity of each slice may be
// read, and ignored, so no other goroutine should write to those.
type Record struct {
	Key, Value []byte
	Partition  int
	// Repeats is how many more times the record comes, right after itself. It cannot be negative.
	Repeats int
}

// ByKey is the partition of a record whose partition follows from its key. Between
// Resets, either all records have it or none.
const ByKey = -1

const (
	// batchSize records are hashed, and their groups fetched, before any is added: a miss
	// in the cache costs more than all else about a record, unless misses overlap.
	batchSize = 64
	// After groupingTrial records, grouping stops if it has saved next to nothing.
	groupingTrial = 1 << 15
	// maxRecords keeps counts within their 32 bits.
	maxRecords = 1<<31 - 1
	maxStretch = 2 << 10
	// writeAhead is how far past a new group the slab is prefetched.
	writeAhead = 2 << 10
)

// Add copies records into the buffer, in order, and returns how many had room. It is
// fastest with some dozens at a time.
func (b *Buffer) Add(records []Record) (added int) {
	var hashes [batchSize]uint64
	for added < len(records) {
		batch := records[added:min(added+batchSize, len(records))]
		if b.grouping {
			b.fetchGroups(batch, hashes[:len(batch)])
		}
		for i := range batch {
			if !b.add(&batch[i], hashes[i]) {
				return added
			}
			added++
		}
	}
	return added
}

// fetchGroups hashes the keys, and asks for the groups that they seem to belong to.
func (b *Buffer) fetchGroups(batch []Record, hashes []uint64) {
	mask := uint64(len(b.table) - 1)
	for i := range batch {
		hashes[i] = hashKey(batch[i].Key, uint64(batch[i].Partition*(b.partitions-1))) // A lone partition is no seed.
		b.prefetch(int(hashes[i]&mask)*8, 1)
	}
	var groups [batchSize]int
	for i, hash := range hashes {
		slot := b.table[hash&mask]
		if second := b.table[(hash+1)&mask]; (second^hash)>>32 == 0 {
			slot = second
		}
		groups[i] = int(uint32(slot))
		b.prefetch(groups[i], 2+min(len(batch[i].Key)/32, 1))
	}
	if b.stretched {
		for _, group := range groups[:len(batch)] {
			b.prefetch(b.get(group+groupLastValue), 2)
		}
	}
}

// free returns the bytes left once one more group has its entries.
func (b *Buffer) free() int { return len(b.slab) - b.end - 2*entrySize*(b.groups+1) }

func (b *Buffer) add(r *Record, hash uint64) bool {
	if groupHeader+len(r.Key)+valueHeader+len(r.Value) > b.free() || r.Repeats >= maxRecords-b.records {
		return false
	}
	b.records += 1 + r.Repeats
	if b.records == groupingTrial && b.groups > groupingTrial*19/20 {
		b.grouping = false
	}
	if b.grouping {
		tag, mask := hash>>32<<32, uint64(len(b.table)-1)
		i := hash & mask
		for ; b.table[i] != 0; i = (i + 1) & mask {
			if slot := b.table[i]; slot>>32<<32 == tag {
				group := int(uint32(slot))
				if string(b.key(group)) == string(r.Key) && (r.Partition == ByKey || b.get(group+groupPartition) == b.partitionFor(r)) {
					b.join(group, r.Value, 1+r.Repeats)
					return true
				}
			}
		}
		if b.tabled < len(b.table)/4*3 {
			b.table[i], b.firstSlots[b.tabled%len(b.firstSlots)] = tag|uint64(b.end), uint32(i)
			b.tabled++
		}
	}
	b.startGroup(r)
	return true
}

func (b *Buffer) partitionFor(r *Record) int {
	switch {
	case b.partitions == 1:
		return 0
	case r.Partition == ByKey:
		return b.partitionOf(r.Key)
	}
	return r.Partition
}

func (b *Buffer) startGroup(r *Record) {
	group, partition := b.end, b.partitionFor(r)
	b.prefetch(min(group+writeAhead, len(b.slab)-1), 2)
	// AppendShort may write past the group. That is safe, since free keeps room for sorting there.
	first := len(memory.AppendShort(b.slab[:group+groupHeader], r.Key))
	b.putValueHeader(first, len(r.Value), 1+r.Repeats)
	b.end = len(memory.AppendShort(b.slab[:first+valueHeader], r.Value))
	header := (*[groupHeader]byte)(b.slab[group:])
	binary.LittleEndian.PutUint32(header[groupKeyLen:], uint32(len(r.Key)))
	binary.LittleEndian.PutUint32(header[groupPartition:], uint32(partition))
	binary.LittleEndian.PutUint32(header[groupLastValue:], uint32(first))
	binary.LittleEndian.PutUint32(header[groupStretchEnd:], 0)
	binary.LittleEndian.PutUint32(header[groupStretch:], 0)
	if b.groups == 0 {
		b.common = b.key(group)
	} else if n := len(b.common); n > 0 && (len(r.Key) < n || string(r.Key[:n]) != string(b.common)) {
		b.common, b.stale = b.common[:commonPrefix(b.common, r.Key)], b.groups
	}
	b.groups, b.groupBytes = b.groups+1, b.groupBytes+b.end-group
	e := (*entry)(unsafe.Pointer(&b.slab[len(b.slab)-entrySize*b.groups]))
	e.group, e.partition = uint32(group), uint32(partition)
	e.load(r.Key[len(b.common):])
}

func (b *Buffer) join(group int, value []byte, count int) {
	last := b.get(group + groupLastValue)
	lastValue := b.value(last)
	if b.Combine != nil && count == 1 && b.get(last+valueCount) == 1 {
		merged := b.Combine(lastValue, value)
		inStretch := last+valueHeader+len(merged) <= b.get(group+groupStretchEnd)
		if merged != nil && (len(merged) <= len(lastValue) || inStretch) {
			b.putValue(last, merged, 1)
			return
		}
		if merged != nil && valueHeader+len(merged) <= b.free() {
			b.set(last+valueCount, 0)
			value = merged
		}
	} else if string(lastValue) == string(value) {
		b.set(last+valueCount, b.get(last+valueCount)+count)
		return
	}
	at, need := last+valueHeader+len(lastValue), valueHeader+len(value)
	if at+need > b.get(group+groupStretchEnd) {
		stretch := max(need, min(2*b.get(group+groupStretch)+2*need, maxStretch, b.free()))
		at, b.end, b.stretched = b.end, b.end+stretch, true
		b.set(group+groupStretch, stretch)
		b.set(group+groupStretchEnd, b.end)
	}
	b.putValue(at, value, count)
	b.set(last+valueNext, at)
	b.set(group+groupLastValue, at)
}

func (b *Buffer) putValue(at int, value []byte, count int) {
	b.putValueHeader(at, len(value), count)
	copy(b.slab[at+valueHeader:], value)
}

func (b *Buffer) putValueHeader(at, length, count int) {
	header := (*[valueHeader]byte)(b.slab[at:])
	binary.LittleEndian.PutUint32(header[valueNext:], 0)
	binary.LittleEndian.PutUint32(header[valueCount:], uint32(count))
	binary.LittleEndian.PutUint32(header[valueLen:], uint32(length))
}
