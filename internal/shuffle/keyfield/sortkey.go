package keyfield

import (
	"cmp"
	"slices"

	"github.com/mrstream/mrstream/internal/shuffle/order"
)

// An Encoder makes sort keys, and gets keys back from them. It is not safe for concurrent use.
//
// A sort key is the columns of AppendOrder and then the key, so that keys that tie stay in
// groups of their own. Text that a column holds is cut out of that key: it is the same in all
// keys that tie, and comes after the same number of separators, so it cannot decide their order.
type Encoder struct {
	ranges Ranges
	// cuts are the ranges that are cut out, by their indexes, from the key's start to its end.
	cuts    []int
	spans   []span
	columns [][]byte
}

// A span is where a range lies in a key.
type span struct{ start, end int }

// NewEncoder returns an encoder for the ranges.
func NewEncoder(ranges Ranges) *Encoder {
	list := ranges.List
	e := &Encoder{ranges: ranges, spans: make([]span, len(list)), columns: make([][]byte, len(list))}
	var texts []int
	for i, r := range list {
		if !r.Numeric {
			texts = append(texts, i)
		}
	}
	slices.SortStableFunc(texts, func(a, b int) int { return cmp.Compare(list[a].From.Field, list[b].From.Field) })
	passed := 0
	for _, i := range texts {
		r := list[i]
		if r.From.Field <= passed {
			continue
		}
		e.cuts, passed = append(e.cuts, i), r.To.Field
		if r.From.Byte > 1 || r.To.Byte > 0 || r.To.Field < r.From.Field {
			break // Only behind whole fields is it known which field comes next.
		}
	}
	return e
}

// AppendSortKey appends the sort key of a key.
func (e *Encoder) AppendSortKey(dst, key []byte) []byte {
	for i := range e.ranges.List {
		dst, e.spans[i] = appendColumn(dst, &e.ranges.List[i], e.ranges.Separator, key)
	}
	copied := 0
	for _, i := range e.cuts {
		if cut := e.spans[i]; cut.end > cut.start {
			dst, copied = append(dst, key[copied:cut.start]...), cut.end
		}
	}
	return append(dst, key[copied:]...)
}

// AppendKey undoes AppendSortKey. A key is never longer than its sort key.
func (e *Encoder) AppendKey(dst, sortKey []byte) []byte {
	rest := sortKey
	for i := range e.ranges.List {
		r := &e.ranges.List[i]
		end := order.ColumnEnd(rest, r.Reverse)
		e.columns[i], rest = rest[:end], rest[end+1:]
		if end == 0 || r.Numeric {
			rest = rest[1:] // See appendColumn for this byte.
		}
	}
	field := 1 // that in which rest starts
	for _, i := range e.cuts {
		if r := &e.ranges.List[i]; len(e.columns[i]) > 0 {
			start, _ := skip(e.ranges.Separator, rest, 0, r.From.Field-field)
			start += r.From.Byte - 1
			dst = order.AppendField(append(dst, rest[:start]...), e.columns[i], r.Reverse)
			rest, field = rest[start:], r.To.Field
		}
	}
	return append(dst, rest...)
}
