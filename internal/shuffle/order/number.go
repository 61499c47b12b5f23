package order

import (
	"bytes"
	"unicode/utf8"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// A Number is decimal text taken apart. Its value is ±0.DIGITS × 10^Exponent, where
// the digits are Whole and then Fraction, with no zero at either end. Zero has none.
type Number struct {
	Negative        bool
	Whole, Fraction []byte
	Exponent        int64
}

// maxExponent keeps a written exponent, plus the count of digits, within 18 digits.
const maxExponent = 1e17

// ScanNumber reads the number at the start of text, with its leading blanks, sign,
// decimals and exponent. It reports false if there is none.
func ScanNumber(text []byte) (n Number, rest []byte, ok bool) {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	n.Negative, text = fields.CutSign(text)
	n.Whole, text = fields.CutDigits(text)
	if len(text) > 0 && text[0] == '.' {
		n.Fraction, text = fields.CutDigits(text[1:])
	}
	if len(n.Whole)+len(n.Fraction) == 0 {
		return Number{}, nil, false
	}
	if len(text) > 1 && text[0]|0x20 == 'e' {
		negative, afterSign := fields.CutSign(text[1:])
		if digits, after := fields.CutDigits(afterSign); len(digits) > 0 {
			for _, digit := range digits {
				n.Exponent = min(n.Exponent*10+int64(digit-'0'), maxExponent)
			}
			if text = after; negative {
				n.Exponent = -n.Exponent
			}
		}
	}
	n.trimZeros()
	return n, text, true
}

func (n *Number) trimZeros() {
	for len(n.Whole) > 0 && n.Whole[0] == '0' {
		n.Whole = n.Whole[1:]
	}
	n.Exponent += int64(len(n.Whole))
	for len(n.Whole) == 0 && len(n.Fraction) > 0 && n.Fraction[0] == '0' {
		n.Fraction, n.Exponent = n.Fraction[1:], n.Exponent-1
	}
	if n.Fraction = bytes.TrimRight(n.Fraction, "0"); len(n.Fraction) == 0 {
		for len(n.Whole) > 0 && n.Whole[len(n.Whole)-1] == '0' {
			n.Whole = n.Whole[:len(n.Whole)-1]
		}
	}
}

// The first byte of a numeric column gives the sign and, for all but the most extreme
// numbers, the exponent. Digits follow two to a byte. A negative number is its
// positive twin with every byte mirrored.
const (
	notNumber         = 1
	zero              = 128
	tinyExponent      = 130
	unitExponent      = 190
	hugeExponent      = 250
	shortExponents    = 50
	firstDigitPair    = 2
	endOfNegative     = 254 // above every mirrored pair, since fewer digits mean a greater number
	maxNumberOverhead = 16
)

func appendNumber(dst, field []byte, flaws *Flaws) []byte {
	if short, ok := appendShortInteger(dst, field); ok {
		return short
	}
	n, rest, ok := ScanNumber(field)
	if !ok {
		flaws.NotNumber = true
		return append(dst, notNumber, 0)
	}
	if len(rest) > 0 && goesOn(field[:len(field)-len(rest)], rest) {
		flaws.PartNumber = true
	}
	return n.AppendColumn(dst)
}

// goesOn reports whether the text after a number seems to be part of its value: a unit, as in 2K,
// or more digits, as in 1,200 or 12:30. A mark such as that in 45% or 12:text changes no order.
func goesOn(number, rest []byte) bool {
	next := rest[0]
	switch {
	case next == ' ':
		return isSpacedThousands(number, rest[1:])
	case next < ' ':
		return false
	case next >= utf8.RuneSelf || next|0x20-'a' < 26:
		return true
	}
	digits, _ := fields.CutDigits(rest[1:])
	return len(digits) > 0
}

// isSpacedThousands reports whether a number and the text after its space read like 1 200.
func isSpacedThousands(number, rest []byte) bool {
	// GNU's and BSD's uniq -c pad a count to these widths, and any line may follow it.
	if number[0] == ' ' && (len(number) == 7 || len(number) == 4) {
		return false
	}
	_, number = fields.CutSign(bytes.TrimLeft(number, " \t"))
	thousands, other := fields.CutDigits(number)
	group, rest := fields.CutDigits(rest)
	if len(thousands) > 3 || len(other) > 0 || len(group) != 3 {
		return false
	}
	// A name or an address, as in 7 404.html or 7 192.168.0.1, is no such group.
	if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && rest[1]-'0' <= 9 {
		_, rest = fields.CutDigits(rest[1:])
	}
	return len(rest) == 0 || rest[0] <= ' ' || rest[0] >= utf8.RuneSelf
}

// appendShortInteger is the fast path, for digits alone that don't start with 0.
func appendShortInteger(dst, field []byte) (_ []byte, ok bool) {
	if len(field) == 0 || len(field) > shortExponents || field[0] == '0' {
		return nil, false
	}
	dst = append(dst, byte(unitExponent+len(field)))
	for i := 0; i < len(field); i += 2 {
		high, low := field[i]-'0', byte(0)
		if i+1 < len(field) {
			low = field[i+1] - '0'
		}
		if high > 9 || low > 9 {
			return nil, false
		}
		dst = append(dst, firstDigitPair+10*high+low)
	}
	for dst[len(dst)-1] == firstDigitPair {
		dst = dst[:len(dst)-1]
	}
	return append(dst, 0), true
}

// AppendColumn appends a column that compares as the number does.
func (n Number) AppendColumn(dst []byte) []byte {
	if len(n.Whole)+len(n.Fraction) == 0 {
		return append(dst, zero, 0)
	}
	start := len(dst)
	switch {
	case n.Exponent < -shortExponents:
		dst = appendExponent(append(dst, tinyExponent), n.Exponent+2*maxExponent)
	case n.Exponent > shortExponents:
		dst = appendExponent(append(dst, hugeExponent), n.Exponent)
	default:
		dst = append(dst, byte(unitExponent+n.Exponent))
	}
	paired := true
	for _, digits := range [2][]byte{n.Whole, n.Fraction} {
		for _, digit := range digits {
			if paired {
				dst = append(dst, firstDigitPair+10*(digit-'0'))
			} else {
				dst[len(dst)-1] += digit - '0'
			}
			paired = !paired
		}
	}
	if n.Negative {
		Reverse(dst[start:])
		dst = append(dst, endOfNegative)
	}
	return append(dst, 0)
}

func appendExponent(dst []byte, exponent int64) []byte {
	for scale := int64(1e16); scale > 0; scale /= 100 {
		dst = append(dst, firstDigitPair+byte(exponent/scale%100))
	}
	return dst
}
