package parquet

import (
	"encoding/binary"
	"io"
	"math/bits"
)

// A columnWriter gathers one column of the open row group, in the plain encoding.
type columnWriter struct {
	file *Writer
	leaf *Node
	path []string
	// mostDefined and mostRepeated are the column's highest levels.
	mostDefined, mostRepeated byte
	omitted                   bool

	// The open page has a byte for each level, and for each boolean.
	defined, repeated, values []byte
	pages                     []heldPage
	statistics                statistics
}

// A heldPage lies from start to end in the file's pageStore.
type heldPage struct{ start, end, plain, entries int }

func newColumnWriter(file *Writer, leaf *Node, path []string, defined, repeated byte) *columnWriter {
	return &columnWriter{file: file, leaf: leaf, path: path, mostDefined: defined, mostRepeated: repeated, statistics: statistics{less: orderOf(leaf)}}
}

// addLevels adds a null or an empty list, or else starts on a value.
func (c *columnWriter) addLevels(repeated, defined byte) {
	if c.omitted {
		return
	}
	// Some readers want a page to start with a row, so one ends within a row only if it must.
	if filled, size := max(len(c.values), 4*len(c.defined)), c.file.pageSize; filled >= size || filled >= size*3/4 && repeated == 0 {
		c.endPage(nil)
	}
	if c.defined = append(c.defined, defined); c.mostRepeated > 0 {
		c.repeated = append(c.repeated, repeated)
	}
	if c.file.plain++; defined < c.mostDefined {
		c.statistics.nulls++
	}
}

func (c *columnWriter) addValue(repeated byte, value []byte) {
	if c.omitted {
		return
	}
	c.addLevels(repeated, c.mostDefined)
	c.statistics.add(value)
	if c.file.plain += int64(len(value)); c.leaf.Type == Bytes {
		c.values = binary.LittleEndian.AppendUint32(c.values, uint32(len(value)))
		c.file.plain += 4
	}
	if len(c.values)+len(value) > c.file.pageSize {
		c.endPage(value)
	} else {
		c.values = append(c.values, value...)
	}
}

// endPage compresses the open page. Its last value may be given apart, so that a long one is not copied.
func (c *columnWriter) endPage(last []byte) {
	if len(c.defined) == 0 {
		return
	}
	w := c.file
	w.levels = appendLevels(appendLevels(w.levels[:0], c.repeated, c.mostRepeated), c.defined, c.mostDefined)
	if c.leaf.Type == Boolean {
		w.levels, c.values, last = appendPacked(w.levels, append(c.values, last...), 1), c.values[:0], nil
	}
	page := heldPage{start: w.pages.size, entries: len(c.defined)}
	var to io.Writer = &w.pages
	end := func() error { return nil }
	if w.Codec != nil {
		compressor, err := w.Codec.NewWriter(to)
		check(err)
		to, end = compressor, compressor.Close
	}
	for _, piece := range [][]byte{w.levels, c.values, last} {
		_, err := to.Write(piece)
		check(err)
		page.plain += len(piece)
	}
	check(end())
	page.end = w.pages.size
	c.pages, c.defined, c.repeated, c.values = append(c.pages, page), c.defined[:0], c.repeated[:0], c.values[:0]
}

// appendLevels appends their length, and then runs of one level and groups of eight packed ones.
func appendLevels(dst, levels []byte, most byte) []byte {
	if most == 0 {
		return dst
	}
	dst = append(dst, 0, 0, 0, 0)
	start := len(dst)
	for len(levels) > 0 {
		length := 0
		for length < len(levels) && runLength(levels[length:], 16) < 16 {
			length += 8
		}
		if length == 0 {
			length = runLength(levels, len(levels))
			dst = append(binary.AppendUvarint(dst, uint64(length)<<1), levels[0])
		} else {
			dst = binary.AppendUvarint(dst, uint64(length/8)<<1|1)
			length = min(length, len(levels))
			dst = appendPacked(dst, levels[:length], bits.Len8(most))
		}
		levels = levels[length:]
	}
	binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

func runLength(levels []byte, most int) int {
	length := 1
	for length < min(len(levels), most) && levels[length] == levels[0] {
		length++
	}
	return length
}

// appendPacked packs numbers of so many bits, and fills up the last eight with zeros.
func appendPacked(dst, numbers []byte, width int) []byte {
	for ; len(numbers) > 0; numbers = numbers[min(8, len(numbers)):] {
		var word uint64
		for i, n := range numbers[:min(8, len(numbers))] {
			word |= uint64(n) << (i * width)
		}
		dst = appendInteger(dst, word, width)
	}
	return dst
}

// writeChunk moves the column's pages to the file.
func (c *columnWriter) writeChunk() writtenChunk {
	w := c.file
	written := writtenChunk{chunk: chunk{start: w.offset, codec: codecNumber(w.Codec), dataPages: int64(len(c.pages))}, bounds: c.statistics.take(c.leaf)}
	var header thriftWriter
	for _, page := range c.pages {
		header.bytes = header.bytes[:0]
		header.pageHeader(page)
		w.write(header.bytes)
		w.pages.copy(page.start, page.end, w.write)
		written.plain += int64(len(header.bytes) + page.plain)
		written.values += int64(page.entries)
	}
	written.stored, c.pages = w.offset-written.start, c.pages[:0]
	return written
}
