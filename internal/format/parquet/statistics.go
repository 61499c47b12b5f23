package parquet

import (
	"bytes"
	"math"
	"unicode/utf8"
)

// longestBound keeps long strings from swelling the footer.
const longestBound = 64

// bounds are a chunk's statistics, by which a reader can skip it.
type bounds struct {
	nulls int64
	// least and most are both nil if they are unknown. One that is cut is not itself a value.
	least, most       []byte
	leastCut, mostCut bool
}

// statistics gathers the bounds of one chunk after another.
type statistics struct {
	bounds
	// less is nil for a type without an order.
	less func(a, b []byte) bool
}

// orderOf puts NaN above all numbers.
func orderOf(leaf *Node) func(a, b []byte) bool {
	switch a := leaf.Annotation; {
	case a.Meaning == Interval || a.Meaning == JSON || a.Meaning == BSON || leaf.Length > longestBound:
		return nil
	case textOf(leaf).class == float:
		return func(a, b []byte) bool { return floatOf(a) < floatOf(b) || math.IsNaN(floatOf(b)) }
	case a.Unsigned:
		return func(a, b []byte) bool { return uint64(integerOf(a)) < uint64(integerOf(b)) }
	case leaf.Type == Int32 || leaf.Type == Int64:
		return func(a, b []byte) bool { return integerOf(a) < integerOf(b) }
	case a.Meaning == Decimal:
		return func(a, b []byte) bool { return int8(a[0]) < int8(b[0]) || a[0] == b[0] && bytes.Compare(a, b) < 0 }
	}
	return func(a, b []byte) bool { return bytes.Compare(a, b) < 0 }
}

func (s *statistics) add(value []byte) {
	value = value[:min(len(value), longestBound+1)] // The extra byte shows that it is too long.
	switch {
	case s.less == nil:
	case s.least == nil:
		s.least, s.most = append([]byte{}, value...), append([]byte{}, value...)
	case s.less(s.most, value):
		s.most = append(s.most[:0], value...)
	case s.less(value, s.least):
		s.least = append(s.least[:0], value...)
	}
}

// take returns the bounds so far, and starts anew.
func (s *statistics) take(leaf *Node) bounds {
	b, class := s.bounds, textOf(leaf).class
	s.bounds = bounds{}
	if b.least != nil && class == float {
		// Readers disagree on where NaN belongs, and the bounds must allow for both zeros.
		if math.IsNaN(floatOf(b.most)) {
			return bounds{nulls: b.nulls}
		}
		if floatOf(b.least) == 0 {
			b.least[len(b.least)-1] = 0x80
		}
		if floatOf(b.most) == 0 {
			clear(b.most)
		}
	}
	if b.leastCut = len(b.least) > longestBound; b.leastCut {
		b.least = cutBound(b.least, class == characters)
	}
	if b.mostCut = len(b.most) > longestBound; b.mostCut {
		b.most = raiseBound(cutBound(b.most, class == characters), class == characters)
	}
	if b.most == nil {
		return bounds{nulls: b.nulls}
	}
	return b
}

func cutBound(value []byte, isText bool) []byte {
	end := longestBound
	for isText && !utf8.RuneStart(value[end]) {
		end--
	}
	return value[:end]
}

// raiseBound returns a value above all that start with the prefix, or nil if there is none.
func raiseBound(prefix []byte, isText bool) []byte {
	for len(prefix) > 0 {
		last, size := utf8.DecodeLastRune(prefix)
		if !isText {
			last, size = rune(prefix[len(prefix)-1]), 1
		}
		switch prefix = prefix[:len(prefix)-size]; {
		case isText && utf8.ValidRune(last+1):
			return utf8.AppendRune(prefix, last+1)
		case !isText && last < 0xff:
			return append(prefix, byte(last+1))
		}
	}
	return nil
}
