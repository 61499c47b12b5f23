package order

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// isPlain reports whether a field is a number in the one spelling that appendPlain gives it,
// such as 120, -7 or 0.25.
func isPlain(field []byte) bool {
	if len(field) == 0 || len(field) > shortExponents || string(field) == "-0" {
		return false
	}
	whole, rest := fields.CutDigits(bytes.TrimPrefix(field, []byte{'-'}))
	if len(whole) == 0 || len(whole) > 1 && whole[0] == '0' {
		return false
	}
	if len(rest) == 0 {
		return true
	}
	fraction, after := fields.CutDigits(rest[1:])
	return rest[0] == '.' && len(after) == 0 && len(fraction) > 0 && fraction[len(fraction)-1] != '0'
}

// appendPlain appends the plain number that a column, less its last byte, was made from.
func appendPlain(dst, column []byte, reverse bool) []byte {
	var flip byte
	if reverse {
		flip = 0xff
	}
	switch first := column[0] ^ flip; {
	case first == zero:
		return append(dst, '0')
	case first < zero:
		dst, column, flip = append(dst, '-'), column[:len(column)-1], ^flip
	}
	exponent := int(column[0]^flip) - unitExponent
	if exponent <= 0 {
		dst = append(append(dst, "0."...), zeros[:-exponent]...)
	}
	start := len(dst)
	for _, c := range column[1:] {
		pair := (c ^ flip) - firstDigitPair
		dst = append(dst, '0'+pair/10, '0'+pair%10)
	}
	if dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	switch digits := len(dst) - start; {
	case exponent >= digits:
		return append(dst, zeros[:exponent-digits]...)
	case exponent > 0:
		return slices.Insert(dst, start+exponent, '.')
	}
	return dst
}

var zeros = strings.Repeat("0", shortExponents)
