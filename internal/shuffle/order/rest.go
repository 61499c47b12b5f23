package order

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// A sort key holds its fields in full, so a line can be stored without them: as its sort key
// and its rest. The rest lacks each such field and the separator before it. An empty field
// stays, which tells it from a missing one. Numbers stay too, since a column doesn't say how one
// was written, unless all are plain. A rest without them starts with numbersCut.
const numbersCut = '\n'

// A source says which column gives a field back.
type source struct{ text, number, reverse bool }

// findSources prefers text, for a field that is sorted both ways.
func (e *Encoder) findSources() {
	e.sources = make([]source, len(e.fields))
	for i, column := range e.columns {
		if !column.Numeric {
			e.sources[column.Number-1], e.textColumns = source{text: true, reverse: column.Reverse}, i+1
		}
	}
	for _, column := range e.columns {
		if i := column.Number - 1; !e.sources[i].text {
			e.sources[i], e.numbers = source{number: true, reverse: column.Reverse}, append(e.numbers, i)
		}
	}
	e.onlyFirstIsText = e.textColumns == 1 && e.columns[0] == Field{Number: 1}
}

// leastCutDigits is the length below which numbers cost more to restore than to store twice.
const leastCutDigits = 12

// cutsNumbers leaves numbers that are a small part of the line, as their columns are smaller still.
func (e *Encoder) cutsNumbers(lineLength int) bool {
	length := 0
	for _, i := range e.numbers {
		length += len(e.fields[i])
	}
	return length >= leastCutDigits && 3*length >= lineLength && !slices.ContainsFunc(e.numbers, func(i int) bool { return !isPlain(e.fields[i]) })
}

// Rest returns the rest of the loaded line, which is given with its LF. If that is in several
// pieces, they are joined in room. It is no longer than the line.
func (e *Encoder) Rest(room, line []byte) []byte {
	numbers := e.cutsNumbers(len(line))
	switch {
	case numbers:
		room = append(room, numbersCut)
	case e.textColumns == 0:
		return line
	case e.onlyFirstIsText:
		return line[len(e.fields[0]):]
	}
	start, end, copied := 0, -len(e.separator), 0
	for i, source := range e.sources {
		length := len(e.fields[i])
		end += len(e.separator) + length
		if source.text && length > 0 || source.number && numbers {
			if start > copied {
				room = append(room, line[copied:start]...)
			}
			copied = end
		}
		start = end
	}
	if len(room) == 0 {
		return line[copied:]
	}
	return append(room, line[copied:]...)
}

// MaxLineLen bounds the length of a restored line.
func (e *Encoder) MaxLineLen(sortKey, rest []byte) int {
	return len(sortKey) + len(rest) + len(e.fields)*len(e.separator) + len(e.numbers)*shortExponents
}

// RestoreInPlace is Restore for the usual rests, whose head is a start of the sort key as it
// stands. It reports false for any other.
func (e *Encoder) RestoreInPlace(sortKey, rest []byte) (head []byte, ok bool) {
	switch {
	case rest[0] == numbersCut && len(rest) > 1:
		return nil, false
	case e.onlyFirstIsText:
		end := indexZeroOrOne(sortKey)
		return sortKey[:end], sortKey[end] == 0
	}
	return nil, e.textColumns == 0
}

// indexZeroOrOne finds a column's end or its first escape.
func indexZeroOrOne(sortKey []byte) (at int) {
	for ; at+8 <= len(sortKey); at += 8 {
		word := binary.LittleEndian.Uint64(sortKey[at:])
		if below := (word - twos) &^ word & highBits; below != 0 {
			return at + bits.TrailingZeros64(below)/8
		}
	}
	for sortKey[at] > 1 {
		at++
	}
	return at
}

// Restore undoes Rest. The line is head, which is appended to dst, and then tail, which ends rest.
// Fields that a short rest lacks come out empty.
func (e *Encoder) Restore(dst, sortKey, rest []byte) (head, tail []byte) {
	columns := e.columns[:e.textColumns]
	numbers := rest[0] == numbersCut && len(rest) > 1
	if numbers {
		columns, rest = e.columns, rest[1:]
	}
	last, verbatim := -1, true // whether all columns are their fields as they stand
	for _, column := range columns {
		end := 0
		if !column.Reverse {
			end = indexZeroOrOne(sortKey)
		}
		if column.Reverse || sortKey[end] != 0 {
			end, verbatim = ColumnEnd(sortKey, column.Reverse), false
		}
		if i := column.Number - 1; !column.Numeric || numbers && e.sources[i].number {
			e.fields[i] = sortKey[:end]
			if end > 0 {
				last = max(last, i)
			}
		}
		sortKey = sortKey[end+1:]
	}
	for i, source := range e.sources[:last+1] {
		if i > 0 {
			dst = e.appendSeparator(dst)
		}
		switch {
		case source.text && len(e.fields[i]) > 0 && verbatim:
			dst = append(dst, e.fields[i]...)
		case source.text && len(e.fields[i]) > 0:
			dst = AppendField(dst, e.fields[i], source.reverse)
		case source.number && numbers:
			dst = appendPlain(dst, e.fields[i], source.reverse)
		default:
			if i > 0 {
				rest = bytes.TrimPrefix(rest, e.separator)
			}
			end := bytes.Index(rest[:len(rest)-1], e.separator)
			if end < 0 {
				end = len(rest) - 1
			}
			dst, rest = append(dst, rest[:end]...), rest[end:]
		}
	}
	return dst, rest
}

func (e *Encoder) appendSeparator(dst []byte) []byte {
	if len(e.separator) == 1 {
		return append(dst, e.separator[0])
	}
	return append(dst, e.separator...)
}

// ColumnEnd returns the position of the byte that ends a sort key's first column.
func ColumnEnd(sortKey []byte, reverse bool) int {
	terminator := byte(0)
	if reverse {
		terminator = 0xff
	}
	return bytes.IndexByte(sortKey, terminator)
}

// AppendField undoes AppendBytes, given a column without its last byte.
func AppendField(dst, column []byte, reverse bool) []byte {
	start := len(dst)
	dst = append(dst, column...)
	field := dst[start:]
	if reverse {
		Reverse(field)
	}
	n := bytes.IndexByte(field, 1)
	if n < 0 {
		return dst
	}
	for at := n; at < len(field); at, n = at+1, n+1 {
		field[n] = field[at]
		if field[at] == 1 {
			at++
			field[n] = field[at] - 1
		}
	}
	return dst[:start+n]
}
