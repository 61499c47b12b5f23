package keyfield

import (
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/order"
)

// maxOverhead bounds what a column adds to twice the length of its range.
const maxOverhead = 18

// MaxOrderLen bounds what AppendOrder adds for a key of this length.
func (rs Ranges) MaxOrderLen(keyLen int) int { return len(rs.List) * (2*keyLen + maxOverhead) }

// AppendOrder appends bytes that compare as the ranges of key do, one after another.
// The bytes for one key are never a proper prefix of those for another.
func (rs Ranges) AppendOrder(dst, key []byte) []byte {
	for i := range rs.List {
		dst, _ = appendColumn(dst, &rs.List[i], rs.Separator, key)
	}
	return dst
}

// appendColumn appends bytes up to a zero, and one more byte if that is the first or ends a number.
func appendColumn(dst []byte, r *Range, separator string, key []byte) ([]byte, span) {
	column := len(dst)
	start, end, found := locate(r, separator, key)
	// Only these two columns start with a zero, so others need no byte to say that they are there.
	switch {
	case !found:
		dst = append(dst, 0, 0)
	case r.Numeric:
		dst = appendNumber(dst, key[start:end], key[start])
	case start == end:
		dst = append(dst, 0, 1)
	default:
		dst = order.AppendBytes(dst, key[start:end])
	}
	if r.Reverse {
		order.Reverse(dst[column:])
	}
	return dst, span{start, end}
}

// appendNumber orders by the value of -?digits[.digits], then by one signed byte: the
// one after a whole number or, with nothing after it, the range's first. So 007 < 7 < 7a.
// A number with a point takes the byte of its shortest spelling, so 1.0 ties with 1.
func appendNumber(dst, text []byte, first byte) []byte {
	var n order.Number
	if n.Negative = len(text) > 0 && text[0] == '-'; n.Negative {
		text = text[1:]
	}
	n.Whole, text = fields.CutDigits(text)
	n.Whole = trimLeadingZeros(n.Whole)
	n.Exponent = int64(len(n.Whole))
	hasPoint := len(text) > 0 && text[0] == '.'
	if hasPoint {
		n.Fraction, _ = fields.CutDigits(text[1:])
		n.Fraction = trimTrailingZeros(n.Fraction)
	}
	isZero := len(n.Whole)+len(n.Fraction) == 0

	tie := first
	switch {
	case n.Negative && isZero, hasPoint && !n.Negative && len(n.Whole) == 0:
		tie = '0'
	case hasPoint && !n.Negative:
		tie = n.Whole[0]
	case !hasPoint && len(text) > 0:
		tie = text[0]
	}
	if tie ^= 0x80; n.Negative && !isZero {
		tie = ^tie
	}

	switch {
	case len(n.Fraction) == 0:
		n.Whole = trimTrailingZeros(n.Whole)
	case len(n.Whole) == 0:
		digits := trimLeadingZeros(n.Fraction)
		n.Fraction, n.Exponent = digits, int64(len(digits)-len(n.Fraction))
	}
	return append(n.AppendColumn(dst), tie)
}

// These two are inlined, as bytes.Trim is not.
func trimLeadingZeros(digits []byte) []byte {
	for len(digits) > 0 && digits[0] == '0' {
		digits = digits[1:]
	}
	return digits
}

func trimTrailingZeros(digits []byte) []byte {
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	return digits
}
