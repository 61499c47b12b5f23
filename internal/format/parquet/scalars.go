package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
)

// An appender appends the text of a value, without any quotes around it.
type appender func(dst, value []byte) []byte

// A textClass says how a value's text stands in JSON.
type textClass int

const (
	bare       textClass = iota // a number or a boolean
	float                       // bare if it is finite, and otherwise quoted
	quoted                      // a string that never needs escapes
	characters                  // a string that is the value's own bytes
	document                    // JSON text; characters if it is not valid
)

// A scalarText is how the values of one column are printed.
type scalarText struct {
	class  textClass
	append appender
}

var stringText = scalarText{characters, appendEscapedJSON}

func (t scalarText) isString() bool { return t.class == quoted || t.class == characters }

// textOf ignores an annotation that is unknown, or that does not suit the stored type.
func textOf(leaf *Node) scalarText {
	a, kind := leaf.Annotation, leaf.Type
	isInteger, isBytes := kind == Int32 || kind == Int64, kind == Bytes || kind == FixedBytes
	hasUnit := a.Scale == 3 || a.Scale == 6 || a.Scale == 9
	switch {
	case kind == Boolean:
		return scalarText{bare, func(dst, v []byte) []byte { return strconv.AppendBool(dst, v[0] != 0) }}
	case kind == Float || kind == Double || a.Meaning == Float16 && leaf.width() == 2:
		return scalarText{float, appendFloat}
	case kind == Int96:
		return scalarText{quoted, appendInt96}
	case a.Meaning == Decimal:
		return scalarText{bare, decimalAppender(leaf)}
	case a.Meaning == Date && kind == Int32:
		return scalarText{quoted, appendDateValue}
	case a.Meaning == Time && isInteger && hasUnit:
		return scalarText{quoted, newClock(a).appendTime}
	case a.Meaning == Timestamp && kind == Int64 && hasUnit:
		return scalarText{quoted, newClock(a).appendTimestamp}
	case isInteger && a.Unsigned:
		mask := uint64(1)<<(8*leaf.width()) - 1
		return scalarText{bare, func(dst, v []byte) []byte { return strconv.AppendUint(dst, uint64(integerOf(v))&mask, 10) }}
	case isInteger:
		return scalarText{bare, func(dst, v []byte) []byte { return strconv.AppendInt(dst, integerOf(v), 10) }}
	case isBytes && (a.Meaning == String || a.Meaning == Enum):
		return stringText
	case a.Meaning == JSON:
		return scalarText{document, appendEscapedJSON}
	case a.Meaning == UUID && leaf.width() == 16:
		return scalarText{quoted, appendUUID}
	case a.Meaning == Interval && leaf.width() == 12:
		return scalarText{quoted, appendInterval}
	}
	return scalarText{quoted, base64.StdEncoding.AppendEncode}
}

func integerOf(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}

func floatOf(value []byte) float64 {
	switch len(value) {
	case 8:
		return math.Float64frombits(binary.LittleEndian.Uint64(value))
	case 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(value)))
	}
	half := binary.LittleEndian.Uint16(value)
	sign, exponent, fraction := 1-2*float64(half>>15), int(half>>10&31), float64(half&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func isFinite(value []byte) bool { return math.Abs(floatOf(value)) <= math.MaxFloat64 }

// appendFloat gives the fewest digits that read back as the same value, and never an integer's spelling.
func appendFloat(dst, value []byte) []byte {
	f, size := floatOf(value), max(8*len(value), 32)
	switch magnitude := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 0):
		return appendInfinity(dst, f < 0)
	case magnitude != 0 && magnitude < 1e-6 || magnitude >= 1e21:
		return strconv.AppendFloat(dst, f, 'e', -1, size)
	}
	start := len(dst)
	if dst = strconv.AppendFloat(dst, f, 'f', -1, size); bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "Infinity"...)
}

// mostDecimalSize bounds a decimal's bytes and its scale. Writers stop at 32 bytes, for 76 digits.
const mostDecimalSize = 1000

func decimalAppender(leaf *Node) appender {
	scale := leaf.Annotation.Scale
	refuse := func() {
		fail(fmt.Errorf("%w: column %q has decimals of an impossible size", ErrDamaged, leaf.path()))
	}
	if scale < 0 || scale > mostDecimalSize {
		refuse()
	}
	if leaf.Type == Int32 || leaf.Type == Int64 {
		return func(dst, v []byte) []byte {
			return placePoint(strconv.AppendInt(dst, integerOf(v), 10), len(dst), scale)
		}
	}
	return func(dst, v []byte) []byte {
		if len(v) > mostDecimalSize {
			refuse()
		}
		return placePoint(appendBigEndian(dst, v), len(dst), scale)
	}
}

// appendBigEndian prints an integer of any length in two's complement.
func appendBigEndian(dst, value []byte) []byte {
	negative := len(value) > 0 && value[0] >= 0x80
	if len(value) > 16 {
		n := new(big.Int).SetBytes(value)
		if negative {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
		}
		return n.Append(dst, 10)
	}
	var high, low uint64
	if negative {
		high, low, dst = math.MaxUint64, math.MaxUint64, append(dst, '-')
	}
	for _, b := range value {
		high, low = high<<8|low>>56, low<<8|uint64(b)
	}
	if negative {
		var borrow uint64
		low, borrow = bits.Sub64(0, low, 0)
		high, _ = bits.Sub64(0, high, borrow)
	}
	if high == 0 {
		return strconv.AppendUint(dst, low, 10)
	}
	upper, lower := bits.Div64(high, low, 1e19)
	return appendDigits(strconv.AppendUint(dst, upper, 10), lower, 19)
}

// placePoint divides the integer that dst has from start on by a power of ten.
func placePoint(dst []byte, start, scale int) []byte {
	if scale == 0 {
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	if digits := len(dst) - start; digits <= scale {
		dst = appendDigits(dst, 0, scale+1-digits)
		copy(dst[len(dst)-digits:], dst[start:start+digits])
		appendDigits(dst[:start], 0, scale+1-digits)
	}
	dst = append(dst, 0)
	point := len(dst) - 1 - scale
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}

// appendDigits appends the last width digits of n.
func appendDigits(dst []byte, n uint64, width int) []byte {
	start := len(dst)
	dst = slices.Grow(dst, width)[:start+width]
	for i := len(dst) - 1; i >= start; i-- {
		dst[i], n = byte('0'+n%10), n/10
	}
	return dst
}

func appendUUID(dst, value []byte) []byte {
	for _, n := range [...]int{4, 2, 2, 2} {
		dst, value = append(hex.AppendEncode(dst, value[:n]), '-'), value[n:]
	}
	return hex.AppendEncode(dst, value)
}

var escapesInJSON = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// appendEscapedJSON passes bytes that are not valid UTF-8 on as they are, as mrstream does with text.
func appendEscapedJSON(dst, text []byte) []byte {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	start := 0
	for i := 0; i < len(text); i++ {
		// Eight bytes at a time, while none is a control character, a quote or a backslash.
		for ; i+8 < len(text); i += 8 {
			word := binary.LittleEndian.Uint64(text[i:])
			if ((word-' '*ones)|((word^'"'*ones)-ones)|((word^'\\'*ones)-ones))&^word&highBits != 0 {
				break
			}
		}
		b := text[i]
		if b >= ' ' && b != '"' && b != '\\' {
			continue
		}
		dst, start = append(dst, text[start:i]...), i+1
		if escape := escapesInJSON[b]; escape != 0 {
			dst = append(dst, '\\', escape)
		} else {
			dst = hex.AppendEncode(append(dst, `\u00`...), text[i:i+1])
		}
	}
	return append(dst, text[start:]...)
}
