package sortspill

import "encoding/binary"

// encodeIndex returns the length of each partition, as varints.
func encodeIndex(ends []int64) (index []byte) {
	var start int64
	for _, end := range ends {
		index, start = binary.AppendUvarint(index, uint64(end-start)), end
	}
	return index
}

// locate finds the blocks of so many neighbouring partitions, and notes where each of them ends.
func (c *cursor) locate(first, count int) error {
	c.ends = make([]int64, count)
	if len(c.run.Index) > 0 {
		return c.locateByIndex(first)
	}
	entries, at := make([]byte, count*indexEntrySize), c.run.Size-int64(c.layout.partitions-first)*indexEntrySize
	if count > 1 {
		c.expect(at, at+int64(len(entries)))
	}
	if err := c.read(entries, at); err != nil {
		return err
	}
	for i := range c.ends {
		entry := entries[i*indexEntrySize:]
		if binary.LittleEndian.Uint64(entry[16:]) != indexSum(entry[:16], first+i, c.run) {
			return damaged(c.run, "its index fails the checksum")
		}
		c.ends[i] = int64(binary.LittleEndian.Uint64(entry[8:]))
	}
	c.at, c.end = int64(binary.LittleEndian.Uint64(entries)), c.ends[count-1]
	return nil
}

// locateByIndex reads nothing. The blocks' checksums cover their positions.
func (c *cursor) locateByIndex(first int) error {
	index := c.run.Index
	c.end = 0
	for partition := range first + len(c.ends) {
		length, n := binary.Uvarint(index)
		if n <= 0 {
			return damaged(c.run, "its description is incomplete")
		}
		if partition == first {
			c.at = c.end
		}
		index, c.end = index[n:], c.end+int64(length)
		if partition >= first {
			c.ends[partition-first] = c.end
		}
	}
	return nil
}
