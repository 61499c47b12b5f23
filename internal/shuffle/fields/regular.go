package fields

import (
	"math"
	"math/bits"

	"github.com/mrstream/mrstream/internal/format/record"
)

const (
	chunkSize = 64
	// mostRegularCells lets a byte number the cells.
	mostRegularCells = 256
)

type pickedCell struct {
	column int
	value  *Value
}

// loadRegularRow cuts a row of CSV a chunk at a time, if it has as many cells as the header and its only
// quotes enclose whole cells. Nearly all rows are so. It reports false for any other, and for one
// too near the end of its memory to be read in whole chunks. The separator cannot be a quote.
func (p *Picker) loadRegularRow(row []byte) bool {
	if cap(row)-len(row) < chunkSize || p.columns > mostRegularCells || len(row) > math.MaxInt32 {
		return false
	}
	cells := 0
	// These carry over from one chunk to the next.
	var inQuotes, afterSeparator, afterClosing, irregular uint64 = 0, 1, 0, 0
	for at := 0; at < len(row); at += chunkSize {
		separators, quotes := record.Marks((*[chunkSize]byte)(row[at:at+chunkSize]), p.separator[0], '"')
		// The last chunk reaches past the row.
		inRow := uint64(math.MaxUint64) >> (uint(max(at+chunkSize-len(row), 0)) % chunkSize)
		quotes &= inRow
		quoted := prefixXor(quotes) ^ inQuotes // from each opening quote up to its closing one
		separators &= inRow &^ quoted
		closing := quotes &^ quoted
		// A separator must come before each opening quote, and after each closing one.
		irregular |= quotes&quoted&^(separators<<1|afterSeparator) | (closing<<1|afterClosing)&inRow&^separators
		inQuotes, afterSeparator, afterClosing = -(quoted >> 63), separators>>63, closing>>63
		for ; separators != 0; separators &= separators - 1 {
			p.cellEnds[uint8(cells)] = int32(at + bits.TrailingZeros64(separators))
			cells++
		}
	}
	if irregular|inQuotes != 0 || cells+1 != p.columns {
		return false
	}
	p.cellEnds[uint8(cells)] = int32(len(row))
	for _, cell := range p.picked {
		start, end := 0, int(p.cellEnds[cell.column])
		if cell.column > 0 {
			start = int(p.cellEnds[cell.column-1]) + 1
		}
		cell.value.set(Text, row, start, end, start < end && row[start] == '"', false)
	}
	return true
}

// prefixXor sets each bit at and below which an odd number are set.
func prefixXor(set uint64) uint64 {
	set ^= set << 1
	set ^= set << 2
	set ^= set << 4
	set ^= set << 8
	set ^= set << 16
	return set ^ set<<32
}
