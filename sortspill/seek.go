package sortspill

import (
	"encoding/binary"
	"sort"
)

// first moves to the first record whose key is not less than from, and codes it against the empty key.
func (c *cursor) first(from, room []byte) (code, error) {
	if len(from) == 0 {
		return c.next()
	}
	if err := c.skipBlocks(from, room); err != nil {
		return exhausted, err
	}
	for {
		code, err := c.next()
		if code == exhausted {
			return code, err
		}
		if key, _, err := c.load(room); err != nil || string(key) >= string(from) {
			return codeAt(key, 0), err
		}
	}
}

// skipBlocks moves to the last block that starts with a key less than from. The table
// has no checksum and needs none: a block is chosen only once it has passed its own.
func (c *cursor) skipBlocks(from, room []byte) (err error) {
	first, best, progress := c.at, c.at, c.progress
	c.progress = nil
	sort.Search(c.layout.seeks, func(i int) bool {
		var start int64
		if err == nil {
			start, err = c.blockStart(i)
		}
		if err != nil || start >= c.end || start <= first {
			return err != nil || start >= c.end
		}
		if err = c.moveTo(start); err == nil {
			_, err = c.next()
		}
		var key []byte
		if err == nil {
			key, _, err = c.load(room)
		}
		if err != nil || string(key) >= string(from) {
			return true
		}
		best = start
		return false
	})
	if c.progress = progress; err != nil {
		return err
	}
	return c.moveTo(best)
}

func (c *cursor) moveTo(block int64) error {
	c.at, c.payload, c.key, c.long = block, nil, nil, longRecord{}
	return c.read(c.header[:], block)
}

func (c *cursor) blockStart(i int) (int64, error) {
	var entry [8]byte
	err := c.read(entry[:], c.run.Size-int64(c.layout.partitions*indexEntrySize+(c.layout.seeks-i)*len(entry)))
	return int64(binary.LittleEndian.Uint64(entry[:])), err
}
