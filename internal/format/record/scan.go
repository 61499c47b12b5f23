package record

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// FirstField returns where the first field and the first line of a block end. The
// block must hold an LF.
func FirstField(block, separator []byte) (fieldEnd, lineEnd int) {
	// Words and counts make lines so short that two calls would cost more than the search.
	if len(separator) == 1 && len(block) >= 16 {
		first, second := binary.LittleEndian.Uint64(block), binary.LittleEndian.Uint64(block[8:])
		lineEnd, fieldEnd = IndexInWords(first, second, '\n'), IndexInWords(first, second, separator[0])
		if lineEnd < 16 {
			return min(fieldEnd, lineEnd), lineEnd
		}
		if fieldEnd < 16 {
			return fieldEnd, bytes.IndexByte(block, '\n')
		}
	}
	lineEnd = bytes.IndexByte(block, '\n')
	if fieldEnd = bytes.Index(block[:lineEnd], separator); fieldEnd < 0 {
		fieldEnd = lineEnd
	}
	return fieldEnd, lineEnd
}

// IndexInWords returns the position of the first c in two little-endian words, or 16.
func IndexInWords(first, second uint64, c byte) int {
	first, second = first^lowBits*uint64(c), second^lowBits*uint64(c)
	a := bits.TrailingZeros64((first-lowBits)&^first&highBits) / 8
	b := bits.TrailingZeros64((second-lowBits)&^second&highBits) / 8
	return a + b&-(a/8)
}

// LastLF is bytes.LastIndexByte for LF. That looks at one byte at a time, which is slow in
// a long line, so the stretches without an LF are first ruled out by searching forwards.
func LastLF(p []byte) int {
	const stretch = 2 << 10
	for len(p) > stretch && bytes.IndexByte(p[len(p)-stretch:], '\n') < 0 {
		p = p[:len(p)-stretch]
	}
	return bytes.LastIndexByte(p, '\n')
}
