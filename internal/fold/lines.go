package fold

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/mrstream/mrstream/internal/order"
	"github.com/mrstream/mrstream/internal/text"
)

// lineLayout is that of the built-in reducers. The value is the field after the highest key field.
type lineLayout struct {
	folder    *Folder
	op        string
	separator []byte
	keyFields []int
	isKey     []bool // for each field before the value
	group     accumulator

	// Of the line that was last cut. Only the first found of its fields are really there.
	line   []byte
	fields [][]byte
	found  int
	joined []byte

	// head is the group's first line up to its value, which keeps a partial sum's key fields in their places.
	head []byte
}

func newLineLayout(f *Folder, spec Spec) *lineLayout {
	l := &lineLayout{folder: f, op: spec.Op, separator: []byte(cmp.Or(spec.Order.Separator, "\t")), keyFields: spec.Order.KeyFields()}
	l.isKey = make([]bool, slices.Max(l.keyFields))
	l.fields = make([][]byte, len(l.isKey)+1)
	for _, number := range l.keyFields {
		l.isKey[number-1] = true
	}
	switch spec.Op {
	case Count:
		l.group = &counter{folder: f}
	case Sum:
		l.group = &decimalSum{folder: f}
	case Min, Max:
		l.group = &extreme{folder: f, greatest: spec.Op == Max, rank: rankNumber, show: appendTrimmed}
	case First:
		l.group = &first{layout: l}
	default:
		panic("fold: unknown operation " + spec.Op)
	}
	return l
}

func (l *lineLayout) cut(record []byte) (key, value []byte) {
	l.line = record[:len(record)-1]
	rest, more := l.line, true
	for l.found = 0; more && l.found < len(l.fields); l.found++ {
		l.fields[l.found], rest, more = bytes.Cut(rest, l.separator)
	}
	clear(l.fields[l.found:])
	value = l.fields[len(l.isKey)]
	if len(l.keyFields) == 1 {
		return l.fields[l.keyFields[0]-1], value
	}
	l.joined = l.joined[:0]
	for _, number := range l.keyFields {
		l.joined = append(append(l.joined, l.fields[number-1]...), l.separator...)
	}
	return l.joined[:len(l.joined)-len(l.separator)], value
}

// headLen returns the length of the line's fields before the value, less the separator after them.
func (l *lineLayout) headLen() int {
	n := -len(l.separator)
	for _, field := range l.fields[:min(l.found, len(l.isKey))] {
		n += len(l.separator) + len(field)
	}
	return n
}

func (l *lineLayout) begin([]byte) (accumulator, error) {
	if l.keepsHead() {
		l.head = append(l.head[:0], l.line[:l.headLen()]...)
	}
	return l.group, nil
}

// keepsHead reports whether a result needs more of its first line than the key.
func (l *lineLayout) keepsHead() bool {
	return l.folder.partial && l.op == Sum && !slices.Equal(l.keyFields, []int{1})
}

func (l *lineLayout) appendResult(dst, key, result []byte) []byte {
	if l.keepsHead() {
		key = l.head
	}
	if need := len(dst) + len(key) + len(l.separator) + len(result) + 1; len(key) >= flushSize && need > cap(dst) {
		// Growing again for the result would copy a huge key twice.
		dst = append(make([]byte, 0, need), dst...)
	}
	return append(append(append(append(dst, key...), l.separator...), result...), '\n')
}

func (l *lineLayout) reject(_ []byte, complaint error) error {
	field := len(l.fields)
	if l.found < field {
		return badRecord(l.line, "@%s needs a number in field %d, but there is no such field", l.op, field)
	}
	return badRecord(l.line, "@%s needs a number in field %d, but %s %v", l.op, field, text.Excerpt(l.fields[field-1]), complaint)
}

type counter struct {
	folder *Folder
	total  int64
	digits [20]byte
}

func (c *counter) add(_, _ []byte, count int) error {
	c.total += int64(count)
	return nil
}

func (c *counter) end() {
	c.folder.emit(strconv.AppendInt(c.digits[:0], c.total, 10))
	c.total = 0
}

// first writes a group's first line at once, with its key fields moved to the front.
type first struct {
	layout *lineLayout
	done   bool
}

func (a *first) add(record, _ []byte, _ int) error {
	if a.done {
		return nil
	}
	a.done = true
	l, f := a.layout, a.layout.folder
	if f.partial || len(l.isKey) == 1 {
		f.pass(record)
		return nil
	}
	f.pending = append(f.pending, f.key...)
	for i, field := range l.fields[:min(l.found, len(l.isKey))] {
		if !l.isKey[i] {
			f.pending = append(append(f.pending, l.separator...), field...)
		}
	}
	f.pending = append(f.pending, record[l.headLen():]...)
	f.flushIfFull()
	return nil
}

func (a *first) end() { a.done = false }

func rankNumber(dst, value []byte) ([]byte, error) {
	n, rest, ok := order.ScanNumber(value)
	if !ok || len(trimBlanks(rest)) > 0 {
		return dst, errNotNumber
	}
	return n.AppendColumn(dst), nil
}

func trimBlanks(value []byte) []byte { return bytes.Trim(value, " \t\r") }

func appendTrimmed(dst, value []byte) []byte { return append(dst, trimBlanks(value)...) }
