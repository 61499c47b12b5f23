package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/mrstream/mrstream/internal/format/codec"
)

// createdBy has the form without which Spark ignores the statistics of strings. Its number is not
// the release's, which would change every file's bytes.
const createdBy = "mrstream version 1"

// Takes reports whether pages can be written in a codec, which is nil for none.
func Takes(c *codec.Codec) bool { return c == nil || codecNumber(c) != uncompressed }

func codecNumber(c *codec.Codec) int {
	if c == nil {
		return uncompressed
	}
	return map[string]int{"zstd": zstdCodec, "gzip": gzipCodec}[c.Name]
}

// A thriftWriter appends structures in the compact protocol. Fields must come in order, at most 15 apart.
type thriftWriter struct {
	bytes []byte
	last  int
}

func (t *thriftWriter) field(id int, kind byte) {
	t.bytes, t.last = append(t.bytes, byte(id-t.last)<<4|kind), id
}

func (t *thriftWriter) number(n int64) { t.bytes = binary.AppendVarint(t.bytes, n) }

func (t *thriftWriter) content(value []byte) {
	t.bytes = append(binary.AppendUvarint(t.bytes, uint64(len(value))), value...)
}

func (t *thriftWriter) int(id, n int) {
	t.field(id, thriftI32)
	t.number(int64(n))
}

func (t *thriftWriter) int64(id int, n int64) {
	t.field(id, thriftI64)
	t.number(n)
}

func (t *thriftWriter) bool(id int, value bool) {
	if value {
		t.field(id, thriftTrue)
	} else {
		t.field(id, thriftFalse)
	}
}

func (t *thriftWriter) binary(id int, value []byte) {
	t.field(id, thriftBinary)
	t.content(value)
}

// list is followed by its items.
func (t *thriftWriter) list(id int, kind byte, count int) {
	t.field(id, thriftList)
	if t.bytes = append(t.bytes, byte(min(count, 15))<<4|kind); count >= 15 {
		t.bytes = binary.AppendUvarint(t.bytes, uint64(count))
	}
}

// item writes a structure that is no field of another.
func (t *thriftWriter) item(fields func()) {
	outer := t.last
	t.last = 0
	fields()
	t.bytes, t.last = append(t.bytes, 0), outer
}

func (t *thriftWriter) structure(id int, fields func()) {
	t.field(id, thriftStruct)
	t.item(fields)
}

func noFields() {}

func (t *thriftWriter) pageHeader(page heldPage) {
	t.item(func() {
		t.int(1, dataPage)
		t.int(2, page.plain)
		t.int(3, page.end-page.start)
		t.structure(5, func() {
			t.int(1, page.entries)
			t.int(2, encodingPlain)
			t.int(3, encodingRLE)
			t.int(4, encodingRLE)
		})
	})
}

// A writtenChunk is all that the footer says of a chunk, beside its column.
type writtenChunk struct {
	chunk
	bounds
}

func (t *thriftWriter) rowGroup(columns []*columnWriter, chunks []writtenChunk, rows int64) {
	var plain, stored int64
	t.item(func() {
		t.list(1, thriftStruct, len(chunks))
		for i, c := range chunks {
			t.item(func() {
				t.int64(2, 0) // An offset that is required, and no longer used.
				t.structure(3, func() { t.chunkDetails(columns[i], c) })
			})
			plain, stored = plain+c.plain, stored+c.stored
		}
		t.int64(2, plain)
		t.int64(3, rows)
		t.int64(5, chunks[0].start)
		t.int64(6, stored)
	})
}

func (t *thriftWriter) chunkDetails(column *columnWriter, c writtenChunk) {
	t.int(1, int(column.leaf.Type))
	t.list(2, thriftI32, 2)
	t.number(encodingPlain)
	t.number(encodingRLE)
	t.list(3, thriftBinary, len(column.path))
	for _, name := range column.path {
		t.content([]byte(name))
	}
	t.int(4, c.codec)
	t.int64(5, c.values)
	t.int64(6, c.plain)
	t.int64(7, c.stored)
	t.int64(9, c.start)
	t.structure(12, func() {
		if t.int64(3, c.nulls); c.least != nil {
			t.binary(5, c.most)
			t.binary(6, c.least)
			t.bool(7, !c.mostCut)
			t.bool(8, !c.leastCut)
		}
	})
	t.list(13, thriftStruct, 1)
	t.item(func() {
		t.int(1, dataPage)
		t.int(2, encodingPlain)
		t.int(3, int(c.dataPages))
	})
}

func appendNodes(nodes []*Node, node *Node) []*Node {
	nodes = append(nodes, node)
	for _, child := range node.Children {
		nodes = appendNodes(nodes, child)
	}
	return nodes
}

func (t *thriftWriter) node(node *Node) {
	a := node.Annotation
	if node.Type != Group {
		t.int(1, int(node.Type))
	}
	if node.Type == FixedBytes {
		t.int(2, node.Length)
	}
	t.int(3, int(node.Repetition))
	if t.binary(4, []byte(node.Name)); node.Type == Group {
		t.int(5, len(node.Children))
	}
	if a.Meaning == Decimal {
		t.int(6, slices.Index(convertedTypes[:], Annotation{Meaning: Decimal}))
		t.int(7, a.Scale)
		t.int(8, a.Precision)
	} else if converted := slices.Index(convertedTypes[:], a); converted >= 0 {
		t.int(6, converted)
	}
	if a.Meaning != None && a.Meaning != Interval {
		t.structure(10, func() { t.structure(int(a.Meaning), func() { t.annotation(a) }) })
	}
}

func (t *thriftWriter) annotation(a Annotation) {
	switch a.Meaning {
	case Decimal:
		t.int(1, a.Scale)
		t.int(2, a.Precision)
	case Time, Timestamp:
		t.bool(1, a.UTC)
		t.structure(2, func() { t.structure(a.Scale/3, noFields) })
	case Integer:
		t.field(1, thriftByte)
		t.bytes = append(t.bytes, byte(a.Bits))
		t.bool(2, !a.Unsigned)
	}
}

// writeFooter calls writeGroups where the row groups belong.
func (w *Writer) writeFooter(writeGroups func()) {
	var t thriftWriter
	start, nodes := w.offset, appendNodes(nil, w.schema)
	t.item(func() {
		t.int(1, 1)
		t.list(2, thriftStruct, len(nodes))
		for _, node := range nodes {
			t.item(func() { t.node(node) })
		}
		t.int64(3, w.allRows)
		t.list(4, thriftStruct, int(w.groups))
		w.write(t.bytes)
		writeGroups()
		t.bytes = t.bytes[:0]
		t.binary(6, []byte(createdBy))
		// The statistics go by each type's own order.
		t.list(7, thriftStruct, len(w.columns))
		for range w.columns {
			t.item(func() { t.structure(1, noFields) })
		}
	})
	length := w.offset - start + int64(len(t.bytes))
	if length > math.MaxInt32 {
		fail(errors.New("the footer of the Parquet file would be over 2 GiB; write several files with --part-size"))
	}
	w.write(append(appendInteger(t.bytes, uint64(length), 4), magic...))
}
