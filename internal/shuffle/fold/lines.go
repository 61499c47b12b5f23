package fold

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/text"
)

// lineLayout is that of the built-in reducers. The value is the field after the highest key field.
//
// It never copies a long key. A result's key is written when its group begins, and later
// records are compared with the key's digest.
type lineLayout struct {
	folder    *Folder
	op        string
	separator []byte
	keyFields []int
	isKey     []bool // for each field before the value
	group     accumulator
	// keepsLines is set where a result is one of the group's own lines.
	keepsLines bool

	// Of the line that was last cut. Only the first found of its fields are really there.
	line   []byte
	fields [][]byte
	found  int
	joined []byte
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
		l.keepsLines = f.partial
	case First:
		l.group, l.keepsLines = &first{layout: l}, true
	default:
		panic("fold: unknown operation " + spec.Op)
	}
	return l
}

// NewCheck returns a function that refuses the lines that a folder would, and holds none of them.
// It is nil if the operation takes no numbers from lines.
func (s Spec) NewCheck() func(line []byte) error {
	if !s.takesNumbers() {
		return nil
	}
	l := newLineLayout(&Folder{}, s)
	return func(line []byte) error {
		_, value := l.cut(line)
		if _, ok := shortInteger(value); ok || isBlank(line) {
			return nil
		}
		_, written, err := parseNumber(value)
		if err == nil && s.Op == Sum {
			_, err = writtenDecimals(written)
		}
		if err != nil {
			return l.reject(line, err)
		}
		return nil
	}
}

func (s Spec) takesNumbers() bool { return s.Op == Sum || s.Op == Min || s.Op == Max }

func (l *lineLayout) held(_, value []byte) int {
	if (Spec{Op: l.op}).takesNumbers() {
		return len(value)
	}
	return 0
}

func (l *lineLayout) cut(record []byte) (key, value []byte) {
	l.line = record[:len(record)-1]
	l.found = fields.Split(l.fields, l.line, l.separator)
	value = l.fields[len(l.isKey)]
	if len(l.line) >= longKey && l.keyLen() >= longKey {
		return l.keyDigest(), value
	}
	if len(l.keyFields) == 1 {
		return l.fields[l.keyFields[0]-1], value
	}
	l.joined = l.joined[:0]
	for _, number := range l.keyFields {
		l.joined = append(append(l.joined, l.fields[number-1]...), l.separator...)
	}
	return l.joined[:len(l.joined)-len(l.separator)], value
}

const longKey = 64 << 10

func (l *lineLayout) keyLen() (n int) {
	for _, number := range l.keyFields {
		n += len(l.fields[number-1])
	}
	return n
}

// keyDigest starts with an LF, as no key does.
func (l *lineLayout) keyDigest() []byte {
	digest := sha256.New()
	for _, number := range l.keyFields {
		digest.Write(l.fields[number-1])
		digest.Write(l.separator)
	}
	return digest.Sum([]byte{'\n'})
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
	switch f := l.folder; {
	case l.keepsLines:
	case f.partial:
		f.put(l.line[:l.headLen()]) // The key's fields must stay in their places.
	default:
		l.putKey()
	}
	return l.group, nil
}

func (l *lineLayout) putKey() {
	f := l.folder
	if len(l.line) < longKey {
		f.pending = append(f.pending, f.key...) // A short line's key is no digest.
		return
	}
	for i, number := range l.keyFields {
		if i > 0 {
			f.put(l.separator)
		}
		f.put(l.fields[number-1])
	}
}

func (l *lineLayout) putResult(result []byte) {
	f := l.folder
	f.pending = append(f.pending, l.separator...)
	f.put(result)
	f.pending = append(f.pending, '\n')
}

func (l *lineLayout) reject(_ []byte, complaint error) error {
	field := len(l.fields)
	if l.found < field {
		return fields.Reject(l.line, "@%s needs a number in field %d, but there is no such field", l.op, field)
	}
	if hasDecimalComma(l.fields[field-1]) {
		complaint = fmt.Errorf("%w (%s)", complaint, commaAdvice)
	}
	return fields.Reject(l.line, "@%s needs a number in field %d, but %s %v", l.op, field, text.Excerpt(l.fields[field-1]), complaint)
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
	l.putKey()
	for i, field := range l.fields[:min(l.found, len(l.isKey))] {
		if !l.isKey[i] {
			f.put(l.separator)
			f.put(field)
		}
	}
	f.pass(record[l.headLen():])
	return nil
}

func (a *first) end() { a.done = false }

// parseNumber also returns the value up to the number's end.
func parseNumber(value []byte) (n order.Number, written []byte, err error) {
	n, rest, ok := order.ScanNumber(value)
	if !ok || len(trimBlanks(rest)) > 0 {
		return n, nil, errNotNumber
	}
	return n, value[:len(value)-len(rest)], nil
}

func rankNumber(dst, value []byte) ([]byte, error) {
	n, _, err := parseNumber(value)
	if err != nil {
		return dst, err
	}
	return n.AppendColumn(slices.Grow(dst, len(value)/2+16)), nil
}

func trimBlanks(value []byte) []byte { return bytes.Trim(value, " \t\r") }

func appendTrimmed(dst, value []byte) []byte { return append(dst, trimBlanks(value)...) }
