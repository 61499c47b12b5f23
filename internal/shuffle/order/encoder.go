package order

import (
	"encoding/binary"
	"slices"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// An Encoder makes the keys of one line after another.
//
// Each column of a sort key ends with a zero byte and holds no other, and a reversed
// column has all its bits flipped. No column is then a prefix of another.
type Encoder struct {
	separator []byte
	columns   []Field
	group     int
	keyFields []int
	ofJSON    bool
	fields    [][]byte

	sources []source // for each field
	numbers []int    // the indexes of the fields that are sorted only as numbers
	// All the columns of text are among the first textColumns.
	textColumns     int
	onlyFirstIsText bool
}

// Flaws are what was odd about a line.
type Flaws struct {
	NotNumber  bool
	PartNumber bool // a number is followed by text that seems to belong to it
	// MinusInfinity is set for JSON's string of that name, which stands for a number and sorts as text.
	MinusInfinity bool
}

// NewEncoder returns an encoder, which is not safe for concurrent use.
func NewEncoder(spec Spec) *Encoder {
	e := &Encoder{separator: []byte(spec.Separator), keyFields: spec.KeyFields(), ofJSON: spec.OfJSON}
	e.columns, e.group = spec.columns()
	e.fields = make([][]byte, slices.Max(append(numbers(e.columns), 0)))
	e.findSources()
	return e
}

// Load takes a line without its LF, and reports whether it has all the fields needed.
func (e *Encoder) Load(line []byte) bool {
	return fields.Split(e.fields, line, e.separator) == len(e.fields)
}

// MaxSortKeyLen bounds the length of the loaded line's sort key.
func (e *Encoder) MaxSortKeyLen() (n int) {
	for _, column := range e.columns {
		n += 2*len(e.fields[column.Number-1]) + maxNumberOverhead
	}
	return n
}

// AppendSortKey appends the loaded line's sort key.
func (e *Encoder) AppendSortKey(dst []byte, flaws *Flaws) []byte {
	for _, column := range e.columns {
		start, field := len(dst), e.fields[column.Number-1]
		if column.Numeric {
			dst = appendNumber(dst, field, flaws)
		} else {
			dst = AppendBytes(dst, field)
		}
		if column.Reverse {
			Reverse(dst[start:])
		}
	}
	return dst
}

// JoinedKeyLen returns the room that GroupKey needs for the loaded line.
func (e *Encoder) JoinedKeyLen() (n int) {
	if len(e.keyFields) == 1 {
		return 0
	}
	for _, number := range e.keyFields {
		n += len(e.fields[number-1]) + len(e.separator)
	}
	return n
}

// GroupKey returns the loaded line's key fields. Several are joined by the separator in the
// capacity of room, as far as they fit.
func (e *Encoder) GroupKey(room []byte) []byte {
	if len(e.keyFields) == 1 {
		return e.fields[e.keyFields[0]-1]
	}
	room, n := room[:cap(room)], 0
	for i, number := range e.keyFields {
		if i > 0 {
			n += copy(room[n:], e.separator)
		}
		n += copy(room[n:], e.fields[number-1])
	}
	return room[:n]
}

// Group returns the start of a sort key that all records of its group share.
func (e *Encoder) Group(sortKey []byte) []byte {
	if e.group == len(e.columns) {
		return sortKey
	}
	end := 0
	for _, column := range e.columns[:e.group] {
		end += ColumnEnd(sortKey[end:], column.Reverse) + 1
	}
	return sortKey[:end]
}

// GroupOfStart is Group for any start of a sort key. One that ends inside its group's columns is returned whole.
func (e *Encoder) GroupOfStart(start []byte) []byte {
	end := 0
	for _, column := range e.columns[:e.group] {
		length := ColumnEnd(start[end:], column.Reverse)
		if length < 0 {
			return start
		}
		end += length + 1
	}
	return start[:end]
}

// AppendBytes appends a column that compares as field does.
func AppendBytes(dst, field []byte) []byte {
	if len(field) >= 8 && cap(dst)-len(dst) > len(field) && copyPlain(dst[len(dst):cap(dst)], field) {
		return append(dst[:len(dst)+len(field)], 0)
	}
	if len(field) < 8 && cap(field) >= 8 && cap(dst)-len(dst) >= 8 {
		// One word takes a short field, and its zero, without a branch on each byte.
		word, own := binary.LittleEndian.Uint64(field[:8]), uint64(1)<<(8*len(field))-1
		if (word-twos)&^word&highBits&own == 0 {
			binary.LittleEndian.PutUint64(dst[len(dst):cap(dst)], word&own)
			return dst[:len(dst)+len(field)+1]
		}
	}
	for _, c := range field {
		if c <= 1 {
			dst = append(dst, 1, c+1)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, 0)
}

// These find the bytes of a word that are 0 or 1.
const twos, highBits = 0x0202020202020202, 0x8080808080808080

// copyPlain copies eight bytes or more, and reports whether none of them is 0 or 1.
func copyPlain(dst, field []byte) bool {
	var below uint64
	for at := 0; at < len(field); at += 8 {
		at = min(at, len(field)-8)
		word := binary.LittleEndian.Uint64(field[at:])
		binary.LittleEndian.PutUint64(dst[at:], word)
		below |= (word - twos) &^ word
	}
	return below&highBits == 0
}

// Reverse makes a column compare the other way round.
func Reverse(column []byte) {
	for ; len(column) >= 8; column = column[8:] {
		binary.LittleEndian.PutUint64(column, ^binary.LittleEndian.Uint64(column))
	}
	for i := range column {
		column[i] ^= 0xff
	}
}
