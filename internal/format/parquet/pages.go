package parquet

import (
	"hash/crc32"
	"io"
	"math/bits"
)

// The kinds of page, by their numbers in a file.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3
)

type pageHeader struct {
	kind          int
	stored, plain int
	// count is that of a data page's entries, nulls included, or of a dictionary's values.
	count    int
	encoding int
	// A page of the first version has its levels among the compressed bytes, and says how they are encoded.
	definitionEncoding, repetitionEncoding int
	// One of the second has them in front, and says how long they are.
	definitionSize, repetitionSize int
	uncompressed                   bool

	hasSum bool
	sum    uint32
}

func readPageHeader(from *window) (h pageHeader) {
	t := thrift{window: from, pending: thriftStruct}
	sizes := func(byID ...*int) {
		t.fields(func(id int) {
			if id >= 1 && id <= len(byID) && byID[id-1] != nil {
				*byID[id-1] = t.int()
			} else if id == 7 && h.kind == dataPageV2 {
				h.uncompressed = !t.bool()
			}
		})
	}
	t.fields(func(id int) {
		switch id {
		case 1:
			h.kind = t.int()
		case 2:
			h.plain = t.int()
		case 3:
			h.stored = t.int()
		case 4:
			h.hasSum, h.sum = true, uint32(t.int64())
		case 5:
			sizes(&h.count, &h.encoding, &h.definitionEncoding, &h.repetitionEncoding)
		case 7:
			sizes(&h.count, &h.encoding)
		case 8:
			sizes(&h.count, nil, nil, &h.encoding, &h.definitionSize, &h.repetitionSize)
		}
	})
	return h
}

// A pageReader goes through the pages of a chunk.
type pageReader struct {
	// The parts of the current data page.
	values, definitions, repetition window

	*shared
	at    place
	chunk chunk
	// allowance is the most that a page may take to be held whole, if it could also be streamed.
	allowance int64
	cursor    cursor
	stored    window

	header pageHeader
	body   pageBody
	// stream is set while the page is being decompressed bit by bit.
	stream       io.Reader
	streamMemory int64

	storedRoom, valuesRoom, definitionsRoom, repetitionRoom buffer
}

// A pageBody reads the stored bytes of one page, and sums them.
type pageBody struct {
	from *window
	left int
	sums bool
	sum  uint32
}

func (b *pageBody) note(taken []byte) []byte {
	if b.left -= len(taken); b.sums {
		b.sum = crc32.Update(b.sum, crc32.IEEETable, taken)
	}
	return taken
}

func (b *pageBody) Read(p []byte) (n int, err error) {
	defer catch(&err)
	if b.left == 0 {
		return 0, io.EOF
	}
	return copy(p, b.note(b.from.some(int64(min(len(p), b.left))))), nil
}

func (r *pageReader) init(leaf *Node, with *shared) {
	r.shared, r.at.leaf = with, leaf
	r.values.at, r.definitions.at, r.repetition.at = &r.at, &r.at, &r.at
}

func (r *pageReader) buffers() []*buffer {
	return []*buffer{&r.storedRoom, &r.valuesRoom, &r.definitionsRoom, &r.repetitionRoom}
}

// open starts on a chunk, of which step bytes are fetched at once.
func (r *pageReader) open(source Source, c chunk, step int, allowance int64) {
	r.chunk, r.allowance = c, allowance
	r.cursor, r.body, r.header = cursor{source: source, offset: c.start}, pageBody{}, pageHeader{}
	r.stored = window{from: &r.cursor, left: c.stored, room: &r.storedRoom, step: step, at: &r.at}
}

// next finishes the current page, and reads the header of the next if there is one.
func (r *pageReader) next() bool {
	r.finish(&r.values)
	if r.stored.remaining() == 0 {
		return false
	}
	r.at.offset = r.cursor.offset - int64(len(r.stored.data))
	r.header = readPageHeader(&r.stored)
	h := &r.header
	if int64(h.stored) > r.stored.remaining() || int64(h.plain) > r.chunk.plain {
		r.at.damaged("it states %d bytes, and %d once decompressed, which is more than its column has", h.stored, h.plain)
	}
	r.body = pageBody{from: &r.stored, left: h.stored, sums: h.hasSum}
	return true
}

// finish reads the page to its end, where its codec's checksum and its own are.
func (r *pageReader) finish(plain *window) {
	if r.stream != nil {
		plain.skip(plain.remaining())
		if n, err := io.CopyN(io.Discard, r.stream, 1); n > 0 {
			r.at.damaged("it is longer than it states")
		} else if err != io.EOF { //nolint:errorlint // A wrapped io.EOF is a failure.
			plain.failToRead(err)
		}
		r.closeStream()
	}
	for r.body.left > 0 {
		r.body.note(r.stored.some(int64(r.body.left)))
	}
	r.checkSum()
}

func (r *pageReader) checkSum() {
	if r.body.sums && r.body.sum != r.header.sum {
		r.at.damaged("its checksum is wrong")
	}
}

func (r *pageReader) closeStream() {
	if closer, ok := r.stream.(io.Closer); ok {
		_ = closer.Close() // Decoders fail only in Read.
	}
	r.budget.give(r.streamMemory)
	r.stream, r.streamMemory = nil, 0
}

// readDictionary returns the page's content, which it puts at the start of room.
func (r *pageReader) readDictionary(room *buffer) []byte {
	if encoding := r.header.encoding; encoding != encodingPlain && encoding != encodingPlainDictionary {
		r.at.unsupported("a dictionary in encoding %d", encoding)
	}
	plain := r.decompress(r.chunk.codec, r.header.plain, room, true)
	return plain.data
}

// openData finds the levels of a data page, and the start of its values.
func (r *pageReader) openData() {
	h, leaf := &r.header, r.at.leaf
	if h.kind == dataPage {
		r.values = r.decompress(r.chunk.codec, h.plain, &r.valuesRoom, false)
		r.repetition.data = r.levelsAmongValues(leaf.repeated, h.repetitionEncoding, &r.repetitionRoom)
		r.definitions.data = r.levelsAmongValues(leaf.defined, h.definitionEncoding, &r.definitionsRoom)
		return
	}
	levels := h.repetitionSize + h.definitionSize
	if levels > min(h.stored, h.plain) {
		r.at.damaged("its levels are longer than it is")
	}
	r.repetition.data = r.body.note(copyInto(&r.repetitionRoom, &r.stored, h.repetitionSize))
	r.definitions.data = r.body.note(copyInto(&r.definitionsRoom, &r.stored, h.definitionSize))
	codec := r.chunk.codec
	if h.uncompressed {
		codec = uncompressed
	}
	r.values = r.decompress(codec, h.plain-levels, &r.valuesRoom, false)
}

func (r *pageReader) levelsAmongValues(highest uint32, encoding int, room *buffer) []byte {
	if highest == 0 {
		return nil
	}
	if encoding != encodingRLE {
		r.at.unsupported("levels of %d bits in encoding %d", bits.Len32(highest), encoding)
	}
	return copyInto(room, &r.values, int(r.values.uint32()))
}

// copyInto takes n bytes without making the window hold them all.
func copyInto(room *buffer, from *window, n int) []byte {
	if int64(n) > from.remaining() {
		from.at.damaged("it states %d bytes of levels, and only %d follow", n, from.remaining())
	}
	all := room.resize(n, nil)
	for rest := all; len(rest) > 0; {
		rest = rest[copy(rest, from.some(int64(len(rest)))):]
	}
	return all
}
