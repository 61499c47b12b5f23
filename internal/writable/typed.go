package writable

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
)

// The byte that starts each typed-bytes object.
const (
	codeBytes = iota
	codeByte
	codeBoolean
	codeInt
	codeLong
	codeFloat
	codeDouble
	codeString
	codeVector
	codeList
	codeMap

	codeWritable = 50 // the first of the codes left to applications
	codeLastUser = 200
	codeEndList  = 255
)

const (
	// countedHead is the size of a code and an int32 length or count.
	countedHead = 5
	// minObject is the size of the shortest object.
	minObject = 2
	// maxDepth bounds the nesting of vectors, lists and maps, and so the stack.
	maxDepth = 1000
)

var scalarClasses = [...]Class{
	codeBytes: Bytes, codeByte: Byte, codeBoolean: Boolean, codeInt: Int,
	codeLong: Long, codeFloat: Float, codeDouble: Double, codeString: Text,
}

// AppendTyped appends v as one typed-bytes object. Typed is one already, and
// Opaque goes as Bytes does.
func (v Value) AppendTyped(dst []byte) []byte {
	switch v.Class {
	case Text:
		dst = appendInt32(append(dst, codeString), len(v.Content))
	case Bytes, Opaque:
		dst = appendInt32(append(dst, codeBytes), len(v.Content))
	case Byte:
		dst = append(dst, codeByte)
	case Boolean:
		return append(dst, codeBoolean, v.truth())
	case Int, VInt:
		return appendInt32(append(dst, codeInt), int(v.integer()))
	case Long, VLong:
		return binary.BigEndian.AppendUint64(append(dst, codeLong), uint64(v.integer()))
	case Float:
		dst = append(dst, codeFloat)
	case Double:
		dst = append(dst, codeDouble)
	case Null:
		name := Null.JavaName()
		dst = appendInt32(append(dst, codeWritable), 4+len(name))
		return append(appendInt32(dst, len(name)), name...)
	case Typed:
	}
	return append(dst, v.Content...)
}

// FromTyped returns the plain Writable for a scalar typed-bytes object, and a
// Typed for any other. The object must be whole, as measured by TypedLen.
// The value's Content is always part of it, so no scratch space is used.
func FromTyped(object, _ []byte) Value {
	switch code := object[0]; {
	case code == codeBytes || code == codeString:
		return Value{scalarClasses[code], object[countedHead:]}
	case code < codeString:
		return Value{scalarClasses[code], object[1:]}
	default:
		return Value{Typed, object}
	}
}

// TypedLen returns the length of the typed-bytes object that b starts with.
// If n > len(b), the object is incomplete and has at least n bytes. It fails
// on an unknown code, a negative length, and nesting more than 1000 deep.
func TypedLen(b []byte) (n int, err error) { return objectEnd(b, 0, 0) }

// objectEnd returns where the object at b[at:] ends, or a lower bound for
// that past len(b).
func objectEnd(b []byte, at, depth int) (int, error) {
	if at >= len(b) {
		return at + minObject, nil
	}
	code := b[at]
	switch {
	case codeByte <= code && code <= codeDouble:
		return at + 1 + classes[scalarClasses[code]].size, nil
	case code > codeMap && (code < codeWritable || code > codeLastUser):
		return 0, fmt.Errorf("unknown typed-bytes code %d", code)
	case codeVector <= code && code <= codeMap && depth == maxDepth:
		return 0, fmt.Errorf("typed bytes nested more than %d deep", maxDepth)
	case code == codeList:
		return listEnd(b, at+1, depth+1)
	case at+countedHead > len(b):
		return at + countedHead, nil
	}
	count := readInt32(b[at+1:])
	at += countedHead
	switch {
	case count < 0:
		return 0, fmt.Errorf("typed-bytes code %d has the negative length %d", code, count)
	case code == codeVector:
		return itemsEnd(b, at, count, depth+1)
	case code == codeMap:
		return itemsEnd(b, at, 2*count, depth+1)
	default:
		return at + count, nil
	}
}

func itemsEnd(b []byte, at, count, depth int) (end int, err error) {
	for ; count > 0 && at < len(b); count-- {
		if at, err = objectEnd(b, at, depth); err != nil {
			return 0, err
		}
	}
	return at + count*minObject, nil
}

func listEnd(b []byte, at, depth int) (end int, err error) {
	for at < len(b) && b[at] != codeEndList {
		if at, err = objectEnd(b, at, depth); err != nil {
			return 0, err
		}
	}
	return at + 1, nil
}

func checkOneObject(b []byte) error {
	n, err := TypedLen(b)
	if err == nil && n != len(b) {
		return errors.New("expected exactly one object")
	}
	return err
}

// appendObjectText appends the text of the valid object that b starts with,
// and returns the rest of b. A map's entries keep their stored order.
func appendObjectText(dst, b []byte) (text, rest []byte) {
	switch code := b[0]; code {
	case codeVector:
		return appendItemsText(dst, b[countedHead:], readInt32(b[1:]), false)
	case codeMap:
		return appendItemsText(dst, b[countedHead:], readInt32(b[1:]), true)
	case codeList:
		dst, b = append(dst, '['), b[1:]
		for b[0] != codeEndList {
			if dst, b = appendObjectText(dst, b); b[0] != codeEndList {
				dst = append(dst, ", "...)
			}
		}
		return append(dst, ']'), b[1:]
	default:
		n, _ := TypedLen(b)
		if code == codeBytes || code >= codeWritable {
			return hex.AppendEncode(dst, b[countedHead:n]), b[n:]
		}
		return FromTyped(b[:n], nil).AppendText(dst), b[n:]
	}
}

func appendItemsText(dst, b []byte, count int, pairs bool) (text, rest []byte) {
	brackets := "[]"
	if pairs {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := range count {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if dst, b = appendObjectText(dst, b); pairs {
			dst, b = appendObjectText(append(dst, '='), b)
		}
	}
	return append(dst, brackets[1]), b
}
