package parquet

import "math"

// The types of Thrift's compact protocol, in which footers and page headers are written.
const (
	thriftTrue = iota + 1
	thriftFalse
	thriftByte
	thriftI16
	thriftI32
	thriftI64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
	thriftUUID
)

// A thrift reads structures as they stream. Its callers name the fields that they want, and the
// rest take no memory.
type thrift struct {
	*window
	// pending is the type of the value that comes next, or 0 once that has been read.
	pending byte
	depth   int
}

// begin takes the pending value, which must be of a type from first to last.
func (t *thrift) begin(first, last byte) (kind byte) {
	kind, t.pending = t.pending, 0
	if kind < first || kind > last {
		t.at.damaged("a field has the wrong type")
	}
	return kind
}

func (t *thrift) descend() {
	const mostDepth = 32
	if t.depth++; t.depth > mostDepth {
		t.at.damaged("its structures nest too deeply")
	}
}

// fields visits each field of a structure by its number, and skips the value if visit does not read it.
func (t *thrift) fields(visit func(id int)) {
	t.begin(thriftStruct, thriftStruct)
	t.descend()
	for id := t.nextField(0); id >= 0; id = t.nextField(id) {
		visit(id)
		t.skipValue()
	}
	t.depth--
}

// nextField returns -1 at the end of a structure.
func (t *thrift) nextField(previous int) (id int) {
	header := t.byte()
	if t.pending = header & 15; t.pending == 0 {
		return -1
	}
	if header>>4 == 0 {
		return int(uint16(t.varint()))
	}
	return previous + int(header>>4)
}

// list returns the length of a list, and the type to set pending to before each item.
func (t *thrift) list() (count int64, kind byte) {
	t.begin(thriftList, thriftSet)
	header := t.byte()
	if count = int64(header >> 4); count == 15 {
		count = t.length()
	}
	return count, itemType(header & 15)
}

// itemType allows for a boolean in a collection, which takes a byte where that of a field takes none.
func itemType(kind byte) byte { return max(kind, thriftByte) }

// length reads the count of some things that each take at least a byte.
func (t *thrift) length() int64 {
	n := t.uvarint()
	if n > uint64(t.remaining()) {
		t.at.damaged("it states a length of %d, and only %d bytes follow", n, t.remaining())
	}
	return int64(n)
}

func (t *thrift) items(visit func()) {
	count, kind := t.list()
	t.descend()
	for range count {
		t.pending = kind
		visit()
		t.skipValue()
	}
	t.depth--
}

func (t *thrift) bool() bool { return t.begin(thriftTrue, thriftFalse) == thriftTrue }

func (t *thrift) int64() int64 {
	if t.begin(thriftByte, thriftI64) == thriftByte {
		return int64(int8(t.byte()))
	}
	return t.varint()
}

// size reads a count, a length or an offset.
func (t *thrift) size() int64 {
	n := t.int64()
	if n < 0 {
		t.at.damaged("it states a size of %d", n)
	}
	return n
}

// int reads a size of 32 bits.
func (t *thrift) int() int {
	n := t.size()
	if n > math.MaxInt32 {
		t.at.damaged("it states a size of %d", n)
	}
	return int(n)
}

func (t *thrift) string() string {
	const mostLength = 32 << 10
	t.begin(thriftBinary, thriftBinary)
	n := t.length()
	if n > mostLength {
		t.at.unsupported("a name of %d bytes", n)
	}
	return string(t.take(int(n)))
}

func (t *thrift) skipValue() {
	switch t.pending {
	case 0, thriftTrue, thriftFalse:
	case thriftByte, thriftI16, thriftI32, thriftI64:
		t.int64()
	case thriftDouble:
		t.skip(8)
	case thriftUUID:
		t.skip(16)
	case thriftBinary:
		t.skip(t.length())
	case thriftList, thriftSet:
		t.items(func() {})
	case thriftMap:
		t.skipMap()
	default:
		t.fields(func(int) {})
	}
	t.pending = 0
}

func (t *thrift) skipMap() {
	count := t.length()
	if count == 0 {
		return
	}
	kinds := t.byte()
	t.descend()
	for range count {
		for _, kind := range []byte{kinds >> 4, kinds & 15} {
			t.pending = itemType(kind)
			t.skipValue()
		}
	}
	t.depth--
}
