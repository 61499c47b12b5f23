package writable

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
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

	// EndOfList follows the last item of a list.
	EndOfList = 255
	// UntilEnd is the count of a list's items.
	UntilEnd = -1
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

// AppendTypedHead appends what precedes the content of a Text, Bytes, Opaque or Typed
// in its typed-bytes object, so that a long one can be written without being copied.
func (v Value) AppendTypedHead(dst []byte) []byte {
	switch v.Class {
	case Text:
		return appendInt32(append(dst, codeString), len(v.Content))
	case Bytes, Opaque:
		return appendInt32(append(dst, codeBytes), len(v.Content))
	}
	return dst
}

// AppendTyped appends v as one typed-bytes object. Typed is one already, and
// Opaque goes as Bytes does.
func (v Value) AppendTyped(dst []byte) []byte {
	switch v.Class {
	case Text, Bytes, Opaque:
		dst = v.AppendTypedHead(dst)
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
// The value's Content is part of it.
func FromTyped(object []byte) Value {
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

// TypedHead reads the start of an object that lies in depth containers. Its size leaves
// out the items of a vector, list or map, and is 0 if b is too short to tell.
func TypedHead(b []byte, depth int) (size, items int, err error) {
	code := b[0]
	switch {
	case codeByte <= code && code <= codeDouble:
		return 1 + classes[scalarClasses[code]].size, 0, nil
	case code > codeMap && (code < codeWritable || code > codeLastUser):
		return 0, 0, fmt.Errorf("unknown typed-bytes code %d", code)
	case codeVector <= code && code <= codeMap && depth == maxDepth:
		return 0, 0, fmt.Errorf("typed bytes nested more than %d deep", maxDepth)
	case code == codeList:
		return 1, UntilEnd, nil
	case len(b) < countedHead:
		return 0, 0, nil
	}
	switch count := readInt32(b[1:]); {
	case count < 0:
		return 0, 0, fmt.Errorf("typed-bytes code %d has the negative length %d", code, count)
	case code == codeVector:
		return countedHead, count, nil
	case code == codeMap:
		return countedHead, 2 * count, nil
	default:
		return countedHead + count, 0, nil
	}
}

// objectEnd returns where the object at b[at:] ends, or a lower bound for
// that past len(b).
func objectEnd(b []byte, at, depth int) (int, error) {
	if at >= len(b) {
		return at + minObject, nil
	}
	switch size, items, err := TypedHead(b[at:], depth); {
	case err != nil:
		return 0, err
	case size == 0:
		return at + countedHead, nil
	case items == UntilEnd:
		return listEnd(b, at+size, depth+1)
	default:
		return itemsEnd(b, at+size, items, depth+1)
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
	for at < len(b) && b[at] != EndOfList {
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

// WriteTypedText gives the text form of a Typed in pieces of bounded size.
func (v Value) WriteTypedText(write func(piece []byte) error) error {
	p := typedPrinter{write: write}
	p.object(v.Content)
	p.flush()
	return p.err
}

// A typedPrinter appends the text of valid objects. A map's entries keep their stored order.
type typedPrinter struct {
	text  []byte
	write func(piece []byte) error // nil to gather all the text
	err   error
}

const printedPiece = 32 << 10

func (p *typedPrinter) flush() {
	if p.err == nil {
		p.err = p.write(p.text)
	}
	p.text = p.text[:0]
}

func (p *typedPrinter) flushIfFull() {
	if p.write != nil && len(p.text) >= printedPiece {
		p.flush()
	}
}

// object prints the object that b starts with, and returns the rest of b.
func (p *typedPrinter) object(b []byte) (rest []byte) {
	defer p.flushIfFull()
	size, items, _ := TypedHead(b, 0)
	switch code := b[0]; {
	case code == codeMap:
		return p.items(b[size:], items, "{}", "=")
	case code == codeVector || code == codeList:
		return p.items(b[size:], items, "[]", ", ")
	case codeByte <= code && code <= codeDouble:
		p.text = FromTyped(b[:size]).AppendText(p.text)
	default:
		for piece := range slices.Chunk(b[countedHead:size], printedPiece) {
			if code == codeString {
				p.text = append(p.text, piece...)
			} else {
				p.text = hex.AppendEncode(p.text, piece)
			}
			p.flushIfFull()
		}
	}
	return b[size:]
}

// items prints a container's items, with afterOdd after the first, the third and so on.
func (p *typedPrinter) items(b []byte, count int, brackets, afterOdd string) (rest []byte) {
	p.text = append(p.text, brackets[0])
	for i := 0; i != count; i++ {
		if b[0] == EndOfList {
			b = b[1:]
			break
		}
		if i%2 == 1 {
			p.text = append(p.text, afterOdd...)
		} else if i > 0 {
			p.text = append(p.text, ", "...)
		}
		b = p.object(b)
	}
	p.text = append(p.text, brackets[1])
	return b
}
