package sortspill

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sort"
)

// A run's table lets a merge of a range of keys find its blocks without reading others. An entry
// has a block's separator: a start of its first key, long enough that no earlier key is greater.
//
//	table: separators, entries
//	entry: block start (8), separator's distance before the entries (4), its length (4), checksum (4)
const (
	tableEntrySize = 20
	// A writer holds the separators until the run ends, so they may take only one
	// part in tableShare. A block that is left out is read along with the one before.
	tableShare = 16
)

type tableWriter struct {
	separators []byte
	entries    []tableEntry
	payloads   int // the length of all blocks so far, before compression
	// stride is the least distance between two listed blocks, and next where the next one may start.
	stride, next int64
}

type tableEntry struct {
	block      int64
	start, end uint32 // in separators
}

func (t *tableWriter) reset() {
	t.separators, t.entries, t.payloads, t.next = t.separators[:0], t.entries[:0], 0, 0
}

// list enters a block, given its first record's key and shared.
func (t *tableWriter) list(block int64, key []byte, shared int) {
	if block < t.next {
		return
	}
	separator, start := key, len(t.separators)
	if shared != farStart { // That stands for any later difference too.
		separator = key[:min(len(key), shared+columnBytes)]
	}
	if start+len(separator) <= t.payloads/tableShare {
		t.separators, t.next = append(t.separators, separator...), block+t.stride
		t.entries = append(t.entries, tableEntry{block, uint32(start), uint32(len(t.separators))})
	}
}

func (t *tableWriter) appendEntries(out []byte) []byte {
	for i, e := range t.entries {
		start := len(out)
		out = binary.LittleEndian.AppendUint64(out, uint64(e.block))
		out = binary.LittleEndian.AppendUint32(out, uint32(len(t.separators))-e.start)
		out = binary.LittleEndian.AppendUint32(out, e.end-e.start)
		out = binary.LittleEndian.AppendUint32(out, tableSum(i, out[start:], t.separators[e.start:e.end]))
	}
	return out
}

func tableSum(i int, entry, separator []byte) uint32 {
	return crc32.Update(crc32.Update(uint32(i), crc32.IEEETable, entry), crc32.IEEETable, separator)
}

// listed reads one entry of the table. The separator lasts until the cursor is next used.
func (c *cursor) listed(i int) (block int64, separator []byte, err error) {
	var entry [tableEntrySize]byte
	entries := c.run.Size - int64(c.layout.partitions)*indexEntrySize - int64(c.layout.seeks)*tableEntrySize
	if err := c.read(entry[:], entries+int64(i)*tableEntrySize); err != nil {
		return 0, nil, err
	}
	at, length := entries-int64(binary.LittleEndian.Uint32(entry[8:])), int(binary.LittleEndian.Uint32(entry[12:]))
	if at >= 0 && length <= c.run.Longest {
		c.keyBuffer = slices.Grow(c.keyBuffer[:0], length)
		separator = c.keyBuffer[:length]
		if err := c.read(separator, at); err != nil {
			return 0, nil, err
		}
		if binary.LittleEndian.Uint32(entry[16:]) == tableSum(i, entry[:16], separator) {
			return int64(binary.LittleEndian.Uint64(entry[:])), separator, nil
		}
	}
	return 0, nil, damaged(c.run, "its table of blocks fails the checksum")
}

// narrow leaves out the partition's blocks that can have no key in [from, to).
func (c *cursor) narrow(from, to []byte) (err error) {
	first, end := c.at, c.end
	// reaches reports whether no key from the ith listed block on is less than bound.
	reaches := func(i int, bound []byte) (block int64, reached bool) {
		var separator []byte
		if err == nil {
			block, separator, err = c.listed(i)
		}
		return block, err != nil || block >= end || block > first && string(separator) >= string(bound)
	}
	low := 0
	if len(from) > 0 {
		low = sort.Search(c.layout.seeks, func(i int) bool {
			block, reached := reaches(i, from)
			if !reached {
				c.at = max(c.at, block)
			}
			return reached
		})
	}
	if to == nil {
		return err
	}
	ends := func(i int) bool {
		block, reached := reaches(low+i, to)
		if reached && err == nil {
			c.end = min(c.end, block)
		}
		return reached
	}
	// A range is mostly a few blocks long, so its end is looked for near its start.
	reach := 2 * blocksPerRange
	for reach < c.layout.seeks-low && !ends(reach) {
		reach *= 2
	}
	sort.Search(min(reach, c.layout.seeks-low), ends)
	return err
}

// first moves to the first record whose key is not less than from, and codes it against the empty key.
func (c *cursor) first(from, room []byte) (code, error) {
	if len(from) == 0 {
		return c.next()
	}
	for {
		code, err := c.next()
		if code == exhausted {
			return code, err
		}
		if key, _, err := c.load(room); err != nil || string(key) >= string(from) {
			return codeOfFirst(key), err
		}
	}
}
