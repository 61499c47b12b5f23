package writable

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
)

const nullText = "(null)"

// AppendText appends what Hadoop's toString gives for v. Text is copied as it
// is, valid UTF-8 or not, and Opaque is shown as Bytes is.
func (v Value) AppendText(dst []byte) []byte {
	switch v.Class {
	case Text:
		return append(dst, v.Content...)
	case Int, Long, VInt, VLong, Byte:
		return strconv.AppendInt(dst, v.integer(), 10)
	case Float:
		return appendJavaFloat(dst, v.float(), 32)
	case Double:
		return AppendDouble(dst, v.float())
	case Boolean:
		return strconv.AppendBool(dst, v.truth() == 1)
	case Null:
		return append(dst, nullText...)
	case Typed:
		p := typedPrinter{text: dst}
		p.object(v.Content)
		return p.text
	default:
		return appendSpacedHex(dst, v.Content)
	}
}

func appendSpacedHex(dst, content []byte) []byte {
	const digits = "0123456789abcdef"
	if len(content) == 0 {
		return dst
	}
	dst = slices.Grow(dst, 3*len(content))
	for _, b := range content {
		dst = append(dst, digits[b>>4], digits[b&15], ' ')
	}
	return dst[:len(dst)-1]
}

// AppendDouble appends f as Double.toString prints it in Java 19 and later.
func AppendDouble(dst []byte, f float64) []byte { return appendJavaFloat(dst, f, 64) }

func appendJavaFloat(dst []byte, f float64, width int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case f == 0 || 1e-3 <= abs && abs < 1e7:
		if f == math.Trunc(f) {
			return strconv.AppendFloat(dst, f, 'f', 1, width)
		}
		return strconv.AppendFloat(dst, f, 'f', -1, width)
	}
	var buf [32]byte
	text := strconv.AppendFloat(buf[:0], f, 'E', -1, width)
	if bytes.IndexByte(text, '.') < 0 {
		// Java prints the nearest two digits, so 5E-324 is 4.9E-324.
		text = strconv.AppendFloat(buf[:0], f, 'E', 1, width)
	}
	sign := bytes.IndexByte(text, 'E') + 1
	dst = append(dst, text[:sign]...)
	if text[sign] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(text[sign+1:], "0")...)
}

// Parse is the inverse of AppendText. It also takes hex without spaces, and
// empty text for Null. Typed's text form does not tell its type, so any text
// becomes a typed string.
//
// The value's Content is text itself or overwrites scratch. A capacity of
// len(text)+MaxVLongLen is always enough to avoid allocation.
func Parse(c Class, text, scratch []byte) (Value, error) {
	content, expected := parse(c, text, scratch[:0])
	if expected != "" {
		const shown = 60
		ellipsis := ""
		if len(text) > shown {
			text, ellipsis = text[:shown], "..."
		}
		return Value{}, fmt.Errorf("expected %s, got %q%s", expected, text, ellipsis)
	}
	return Value{c, content}, nil
}

// parse returns the content, or else a description of the text it expected.
func parse(c Class, text, dst []byte) (content []byte, expected string) {
	switch c {
	case Text:
		return text, ""
	case Typed:
		return Value{Text, text}.AppendTyped(dst), ""
	case Int, Long, VInt, VLong, Byte:
		return parseInteger(c, text, dst)
	case Float:
		f, err := strconv.ParseFloat(string(text), 32)
		if err != nil {
			return nil, "a number within the range of a 32-bit float"
		}
		return binary.BigEndian.AppendUint32(dst, floatBits(f)), ""
	case Double:
		f, err := strconv.ParseFloat(string(text), 64)
		if err != nil {
			return nil, "a number within the range of a 64-bit float"
		}
		return binary.BigEndian.AppendUint64(dst, doubleBits(f)), ""
	case Boolean:
		// Any case, as Java's parseBoolean has it: Python prints True.
		switch {
		case bytes.EqualFold(text, []byte("true")):
			return append(dst, 1), ""
		case bytes.EqualFold(text, []byte("false")):
			return append(dst, 0), ""
		}
		return nil, "true or false"
	case Null:
		if len(text) > 0 && string(text) != nullText {
			return nil, "nothing or " + nullText
		}
		return dst, ""
	default:
		return parseHex(text, dst)
	}
}

func parseInteger(c Class, text, dst []byte) (content []byte, expected string) {
	width := 8 * classes[c].size
	if c == VInt {
		width = 32
	}
	if c == VLong {
		width = 64
	}
	n, err := strconv.ParseInt(string(text), 10, width)
	if err != nil {
		lowest := int64(-1) << (width - 1)
		return nil, fmt.Sprintf("a whole number from %d to %d", lowest, ^lowest)
	}
	if c == VInt || c == VLong {
		return AppendVLong(dst, n), ""
	}
	for shift := width - 8; shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return dst, ""
}

func parseHex(text, dst []byte) (content []byte, expected string) {
	dst = slices.Grow(dst, len(text)/2)
	for len(text) > 0 {
		var digits []byte
		var err error
		digits, text, _ = bytes.Cut(text, []byte(" "))
		if dst, err = hex.AppendDecode(dst, digits); err != nil {
			return nil, `pairs of hex digits, such as "0a ff"`
		}
	}
	return dst, ""
}
