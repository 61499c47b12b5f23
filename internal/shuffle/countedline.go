package shuffle

import (
	"encoding/binary"
	"math/bits"

	"github.com/mrstream/mrstream/internal/format/record"
)

// A countedLine is a line of up to shortLine bytes, less its LF, in little-endian words. Each byte is
// XORed with LF, so the zeros that pad it stand for its end. The last byte is its count.
type countedLine struct{ first, second uint64 }

const (
	shortLine  = 16
	lineFeeds  = 0x0a0a0a0a0a0a0a0a
	countShift = 56
	// A line leaves its slot when its count reaches 128.
	countMask = 0x7f << countShift
)

func wordsOf(text *[shortLine]byte) countedLine {
	return countedLine{binary.LittleEndian.Uint64(text[:]) ^ lineFeeds, binary.LittleEndian.Uint64(text[8:]) ^ lineFeeds}
}

// headMasks has the mask for each length.
var headMasks = func() (masks [shortLine]countedLine) {
	for length := range masks {
		masks[length] = countedLine{1<<(8*length) - 1, 1<<(8*max(length-8, 0)) - 1}
	}
	return masks
}()

// head keeps so many bytes, fewer than shortLine.
func (l countedLine) head(length uint) countedLine {
	mask := &headMasks[length%shortLine]
	return countedLine{l.first & mask.first, l.second & mask.second}
}

// slot hashes a key to one of so many slots.
func (l countedLine) slot(slots int) uint32 {
	const odd1, odd2 = 0x9e3779b97f4a7c15, 0xd6e8feb86659fd93
	slot, _ := bits.Mul64(l.first*odd1+l.second*odd2, uint64(slots))
	return uint32(slot)
}

func (l countedLine) count() uint64 { return l.second >> countShift }

// ends returns the lengths of the line's key and of the line.
func (l countedLine) ends(separator byte) (key, line int) {
	second := l.second &^ (0xff << countShift)
	line = (bits.Len64(l.first)+7)>>3 + (bits.Len64(second)+7)>>3 // Only the padding is zero.
	return min(record.IndexInWords(l.first, second, separator^'\n'), line), line
}

// decode writes the line, and LFs up to shortLine bytes.
func (l countedLine) decode(text []byte) {
	binary.LittleEndian.PutUint64(text, l.first^lineFeeds)
	binary.LittleEndian.PutUint64(text[8:], l.second&(1<<countShift-1)^lineFeeds)
}
