package fields

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// As in Python's csv module, a quote opens a cell only at its start. Elsewhere it is text, and
// so is whatever follows the closing quote.

// cellEnd returns where the cell that starts at row[start] ends. For one in quotes, escaped tells
// whether its text is not simply what is between them, and open that the row ends inside them.
func cellEnd(row []byte, start int, separator byte) (end int, escaped, open bool) {
	at, quoted := start, start < len(row) && row[start] == '"'
	if quoted {
		at, escaped = closingQuote(row, start+1)
		if at < 0 {
			return len(row), true, true
		}
	}
	end = nextSeparator(row, at, separator)
	return end, escaped || quoted && end > at, false
}

// nextSeparator returns the position of the next separator, or the row's end. Cells are mostly
// so short that bytes.IndexByte would cost more to call than to run.
func nextSeparator(row []byte, at int, separator byte) int {
	for ; at+8 <= len(row); at += 8 {
		word := binary.LittleEndian.Uint64(row[at:]) ^ lowBits*uint64(separator)
		if found := (word - lowBits) &^ word & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	for at < len(row) && row[at] != separator {
		at++
	}
	return at
}

// closingQuote returns the position after the quote that ends quoted text, or -1, and whether
// the text has doubled quotes.
func closingQuote(row []byte, at int) (after int, doubled bool) {
	for ; ; at, doubled = at+1, true {
		length := bytes.IndexByte(row[at:], '"')
		if length < 0 {
			return -1, doubled
		}
		at += length + 1
		if at == len(row) || row[at] != '"' {
			return at, doubled
		}
	}
}

// staysOpen reports whether a line that starts inside quotes also ends inside some.
func staysOpen(line []byte, separator byte) bool {
	at, _ := closingQuote(line, 0)
	if at < 0 {
		return true
	}
	length := bytes.IndexByte(line[at:], separator)
	for at += length; length >= 0 && at < len(line); {
		var open bool
		at, _, open = cellEnd(line, at+1, separator)
		if open {
			return true
		}
	}
	return false
}

// appendUnquoted appends the text of a cell that starts with a quote.
func appendUnquoted(dst, cell []byte) []byte {
	for cell = cell[1:]; ; cell = cell[1:] {
		var text []byte
		text, cell, _ = bytes.Cut(cell, []byte{'"'})
		dst = append(dst, text...)
		if len(cell) == 0 || cell[0] != '"' {
			return append(dst, cell...)
		}
		dst = append(dst, '"')
	}
}

// Cells cuts a whole row, given without its line end, into all its cells. It reuses dst.
func Cells(dst []Value, row []byte, separator byte) []Value {
	dst = dst[:0]
	for start := 0; start <= len(row); {
		end, escaped, _ := cellEnd(row, start, separator)
		dst = append(dst, Value{})
		dst[len(dst)-1].set(Text, row, start, end, end > start && row[start] == '"', escaped)
		start = end + 1
	}
	return dst
}

// AppendCell appends text as a cell, in quotes only if it needs them.
func AppendCell(dst, text []byte, separator byte) []byte {
	if bytes.IndexByte(text, separator) < 0 && !bytes.ContainsAny(text, "\"\r\n") {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), bytes.ReplaceAll(text, []byte{'"'}, []byte(`""`))...), '"')
}
