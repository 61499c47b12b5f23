package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// A valueParser is the reverse of an appender. It returns a value as the plain encoding stores it,
// in dst or in the text itself, or else why the text is no such value.
type valueParser func(dst, text []byte) (value []byte, why string)

const (
	notNumber  = "is not a number"
	outOfRange = "is out of range"
)

// parserOf takes a leaf that leafOf has made.
func parserOf(leaf *Node) valueParser {
	switch a := leaf.Annotation; {
	case a.Meaning == Null:
		return func(_, _ []byte) ([]byte, string) { return nil, "is not null" }
	case leaf.Type == Boolean:
		return parseBoolean
	case textOf(leaf).class == float:
		return floatParser(leaf.width())
	case a.Meaning == Date:
		return parseDateValue
	case a.Meaning == Time:
		return newClock(a).parseTime
	case a.Meaning == Timestamp:
		return newClock(a).parseTimestamp
	case a.Meaning == Decimal || leaf.Type == Int32 || leaf.Type == Int64:
		return exactParser(leaf)
	case a.Meaning == String || a.Meaning == Enum || a.Meaning == JSON:
		return parseString
	case a.Meaning == UUID:
		return parseUUID
	case a.Meaning == Interval:
		return parseInterval
	}
	return func(dst, text []byte) ([]byte, string) {
		value, err := base64.StdEncoding.AppendDecode(dst, text)
		if err != nil {
			return nil, "is not base64"
		}
		if leaf.Type == FixedBytes && len(value) != leaf.Length {
			return nil, fmt.Sprintf("is base64 for %d bytes", len(value))
		}
		return value, ""
	}
}

func parseBoolean(dst, text []byte) ([]byte, string) {
	switch {
	case bytes.EqualFold(text, []byte("true")):
		return append(dst, 1), ""
	case bytes.EqualFold(text, []byte("false")):
		return append(dst, 0), ""
	}
	return nil, "is not true or false"
}

// parseString refuses what DuckDB and pyarrow would refuse to read.
func parseString(_, text []byte) ([]byte, string) {
	if !utf8.Valid(text) {
		return nil, "is not valid UTF-8"
	}
	return text, ""
}

func parseUUID(dst, text []byte) ([]byte, string) {
	value, err := hex.AppendDecode(dst, bytes.ReplaceAll(text[:min(len(text), 40)], []byte("-"), nil))
	if err != nil || len(value) != 16 || len(text) > 36 {
		return nil, "is not a UUID"
	}
	return value, ""
}

// appendInteger appends the low bytes of n, the lowest first.
func appendInteger(dst []byte, n uint64, width int) []byte {
	return binary.LittleEndian.AppendUint64(dst, n)[:len(dst)+width]
}

func floatParser(width int) valueParser {
	return func(dst, text []byte) ([]byte, string) {
		f, err := strconv.ParseFloat(string(text), max(8*width, 32))
		switch {
		case errors.Is(err, strconv.ErrRange) || width == 2 && math.Abs(f) >= 65520 && !math.IsInf(f, 0):
			return nil, outOfRange
		case err != nil || bytes.IndexByte(text, '_') >= 0:
			return nil, notNumber
		case width == 8:
			return appendInteger(dst, math.Float64bits(f), 8), ""
		case width == 4:
			return appendInteger(dst, uint64(math.Float32bits(float32(f))), 4), ""
		}
		return appendInteger(dst, halfBits(f), 2), ""
	}
}

func halfBits(f float64) uint64 {
	sign := math.Float64bits(f) >> 63 << 15
	switch {
	case math.IsNaN(f):
		return 0x7e00
	case math.IsInf(f, 0):
		return sign | 0x7c00
	}
	// A fraction that rounds up to 2048 carries into the exponent by itself.
	exponent := max(math.Ilogb(f), -14)
	return sign | (uint64(exponent+14)<<10 + uint64(math.RoundToEven(math.Ldexp(math.Abs(f), 10-exponent))))
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// scaledDigits appends those of a number without a sign, times a power of ten. Zero has none. It
// never rounds.
func scaledDigits(dst, text []byte, scale int) (digits []byte, why string) {
	whole, rest := fields.CutDigits(text)
	var fraction []byte
	if len(rest) > 0 && rest[0] == '.' {
		fraction, rest = fields.CutDigits(rest[1:])
	}
	shift := scale - len(fraction)
	if len(rest) > 0 && rest[0]|0x20 == 'e' {
		exponent, err := strconv.ParseInt(string(rest[1:]), 10, 16)
		if err != nil {
			return nil, notNumber
		}
		shift, rest = shift+int(exponent), nil
	}
	if len(whole)+len(fraction) == 0 || len(rest) > 0 || len(text) > mostDecimalSize {
		return nil, notNumber
	}
	digits = append(append(dst, whole...), fraction...)
	for len(digits) > 0 && digits[0] == '0' {
		digits = digits[1:]
	}
	for ; shift < 0 && len(digits) > 0; shift++ {
		if digits[len(digits)-1] != '0' {
			return nil, "has too many decimals"
		}
		digits = digits[:len(digits)-1]
	}
	for ; shift > 0 && len(digits) > 0; shift-- {
		digits = append(digits, '0')
	}
	return digits, ""
}

// exactParser is for integers and decimals.
func exactParser(leaf *Node) valueParser {
	a, width := leaf.Annotation, leaf.width()
	bits := 8 * width
	if a.Meaning == Integer {
		bits = a.Bits
	}
	most, mostNegative := uint64(1)<<(min(bits, 64)-1)-1, uint64(1)<<(min(bits, 64)-1)
	if a.Unsigned {
		most, mostNegative = 2*most+1, 0
	}
	var room [2 * mostPrecision]byte
	var large big.Int
	return func(dst, text []byte) ([]byte, string) {
		negative, text := fields.CutSign(text)
		digits, why := scaledDigits(room[:0], text, a.Scale)
		if why != "" {
			return nil, why
		}
		n, fits := magnitudeOf(digits)
		switch {
		case a.Meaning == Decimal && len(digits) > a.Precision:
			return nil, outOfRange
		case leaf.Type == FixedBytes:
			if large.SetUint64(n); !fits {
				large.SetString(string(digits), 10)
			}
			return appendTwosComplement(dst, &large, negative, width), ""
		case !fits || negative && n > mostNegative || !negative && n > most:
			return nil, outOfRange
		case negative:
			n = -n
		}
		return appendInteger(dst, n, width), ""
	}
}

func magnitudeOf(digits []byte) (n uint64, fits bool) {
	for _, digit := range digits {
		n = 10*n + uint64(digit-'0')
	}
	const largest = "18446744073709551615"
	return n, len(digits) < len(largest) || len(digits) == len(largest) && string(digits) <= largest
}

// appendTwosComplement appends a number with its highest byte first.
func appendTwosComplement(dst []byte, magnitude *big.Int, negative bool, width int) []byte {
	value := magnitude.FillBytes(slices.Grow(dst, width)[:width])
	for i, carry := width-1, 1; negative && i >= 0; i-- {
		sum := int(^value[i]) + carry
		value[i], carry = byte(sum), sum>>8
	}
	return value
}
