package writable

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// Value is one Writable. Its methods assume that Content is valid for the
// class, as it is in every Value this package returns.
type Value struct {
	Class Class
	// Content is the bytes after the length prefix for Text, Bytes and Typed,
	// and the stored bytes for every other class.
	Content []byte
}

// FromStored checks that stored is exactly one value of class c. The value's
// Content is part of stored.
func FromStored(c Class, stored []byte) (Value, error) {
	content, err := contentOf(c, stored)
	if err != nil {
		return Value{}, fmt.Errorf("%d bytes are not a valid %s value: %w", len(stored), c, err)
	}
	return Value{c, content}, nil
}

var errLengthPrefix = errors.New("its length prefix does not match")

func contentOf(c Class, stored []byte) ([]byte, error) {
	switch c {
	case Text:
		n, size := ReadVLong(stored)
		if size == 0 || n != int64(len(stored)-size) {
			return nil, errLengthPrefix
		}
		return stored[size:], nil
	case Bytes, Typed:
		if len(stored) < 4 || readInt32(stored) != len(stored)-4 {
			return nil, errLengthPrefix
		}
		if c == Typed {
			return stored[4:], checkOneObject(stored[4:])
		}
		return stored[4:], nil
	case VInt, VLong:
		n, size := ReadVLong(stored)
		if size == 0 || size != len(stored) {
			return nil, errLengthPrefix
		}
		if c == VInt && n != int64(int32(n)) {
			return nil, fmt.Errorf("%d does not fit in 32 bits", n)
		}
	case Opaque:
	default:
		if size := classes[c].size; len(stored) != size {
			return nil, fmt.Errorf("expected %d", size)
		}
	}
	return stored, nil
}

// StoredSize returns the size that a stored value claims in its first
// MaxVLongLen bytes, which is negative for a bad length prefix. It is not known
// if head is too short, nor ever for Opaque.
func StoredSize(c Class, head []byte) (size int64, known bool) {
	switch c {
	case Text:
		n, prefix := ReadVLong(head)
		if n < 0 {
			return n, true
		}
		return int64(prefix) + n, prefix > 0
	case Bytes, Typed:
		if len(head) < 4 {
			return 0, false
		}
		n := int64(readInt32(head))
		if n < 0 {
			return n, true
		}
		return 4 + n, true
	case VInt, VLong:
		_, n := ReadVLong(head)
		return int64(n), n > 0
	default:
		return int64(classes[c].size), c != Opaque
	}
}

// AppendStored appends the bytes that Hadoop serialises v as.
func (v Value) AppendStored(dst []byte) []byte {
	return append(v.AppendPrefix(dst), v.Content...)
}

// AppendPrefix appends what precedes Content in the stored form, so that a
// long value can be written without being copied.
func (v Value) AppendPrefix(dst []byte) []byte {
	switch v.Class {
	case Text:
		return AppendVLong(dst, int64(len(v.Content)))
	case Bytes, Typed:
		return appendInt32(dst, len(v.Content))
	default:
		return dst
	}
}

// StoredLen returns the number of bytes that AppendStored adds.
func (v Value) StoredLen() int {
	switch v.Class {
	case Text:
		return vlongLen(int64(len(v.Content))) + len(v.Content)
	case Bytes, Typed:
		return 4 + len(v.Content)
	default:
		return len(v.Content)
	}
}

// Hash returns the Java hashCode of v. Opaque hashes as Bytes does.
func (v Value) Hash() int32 {
	switch v.Class {
	case Int, Long, VInt, VLong, Byte:
		return int32(v.integer())
	case Float:
		return int32(floatBits(v.float()))
	case Double:
		return int32(doubleBits(v.float()))
	case Boolean:
		return int32(1 - v.truth()) // BooleanWritable hashes true as 0
	case Null:
		return 0
	default:
		h := int32(1)
		for _, b := range v.Content {
			h = 31*h + int32(int8(b))
		}
		return h
	}
}

// AppendOrder appends bytes that compare as Hadoop compares values of v's
// class. Floats follow Java's compare: -0.0 is below 0.0, and NaN above all.
func (v Value) AppendOrder(dst []byte) []byte {
	const sign32, sign64 = 1 << 31, 1 << 63
	switch v.Class {
	case Byte:
		return append(dst, v.Content[0]^0x80)
	case Int, VInt:
		return binary.BigEndian.AppendUint32(dst, uint32(v.integer())^sign32)
	case Long, VLong:
		return binary.BigEndian.AppendUint64(dst, uint64(v.integer())^sign64)
	case Float, Double:
		b := doubleBits(v.float())
		if b&sign64 != 0 {
			return binary.BigEndian.AppendUint64(dst, ^b)
		}
		return binary.BigEndian.AppendUint64(dst, b|sign64)
	case Boolean:
		return append(dst, v.truth())
	default:
		return append(dst, v.Content...)
	}
}

func (v Value) integer() int64 {
	switch v.Class {
	case Byte:
		return int64(int8(v.Content[0]))
	case Int:
		return int64(readInt32(v.Content))
	case Long:
		return int64(binary.BigEndian.Uint64(v.Content))
	default:
		n, _ := ReadVLong(v.Content)
		return n
	}
}

func (v Value) float() float64 {
	if v.Class == Float {
		return float64(math.Float32frombits(binary.BigEndian.Uint32(v.Content)))
	}
	return math.Float64frombits(binary.BigEndian.Uint64(v.Content))
}

// truth is 0 or 1: Java reads any other byte as true.
func (v Value) truth() byte { return min(v.Content[0], 1) }

// floatBits is Java's floatToIntBits, which has a single NaN.
func floatBits(f float64) uint32 {
	if math.IsNaN(f) {
		return 0x7fc00000
	}
	return math.Float32bits(float32(f))
}

// doubleBits is Java's doubleToLongBits, which has a single NaN.
func doubleBits(f float64) uint64 {
	if math.IsNaN(f) {
		return 0x7ff8000000000000
	}
	return math.Float64bits(f)
}

func readInt32(b []byte) int { return int(int32(binary.BigEndian.Uint32(b))) }

func appendInt32(dst []byte, n int) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }
