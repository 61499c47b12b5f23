package parquet

import "encoding/binary"

// The encodings, by their numbers in a file.
const (
	encodingPlain           = 0
	encodingPlainDictionary = 2
	encodingRLE             = 3
	encodingDelta           = 5
	encodingDeltaLengths    = 6
	encodingDeltaPrefixes   = 7
	encodingDictionary      = 8
	encodingSplit           = 9
)

// A decoder returns the values of one column's pages. Whatever their encoding, they come as the
// bytes that the plain one stores, without a length, and are valid until the next.
type decoder struct {
	// next is set for each page.
	next func() []byte
	page *window
	leaf *Node

	indexes hybrid
	deltas  *delta
	number  [8]byte

	// A dictionary of Bytes needs the offset of each entry, and of the end of the last.
	dictionary, offsets buffer
	entries             int
	// lengths has those of a page's values or of their parts, and joined a value that was stored in parts.
	lengths, joined buffer
}

func (d *decoder) buffers() []*buffer {
	return []*buffer{&d.dictionary, &d.offsets, &d.lengths, &d.joined}
}

// setDictionary takes the content of a dictionary page, which lies in d.dictionary.
func (d *decoder) setDictionary(content []byte, entries int) {
	width, at := d.leaf.width(), d.page.at
	if d.leaf.Type == Bytes {
		width = 4
	}
	if d.leaf.Type == Boolean {
		at.unsupported("a dictionary of booleans")
	}
	if entries*width > len(content) {
		at.damaged("it states %d values in %d bytes", entries, len(content))
	}
	if d.entries = entries; d.leaf.Type != Bytes {
		return
	}
	offsets := d.offsets.resize(4*(entries+1), nil)
	rest := window{data: content, at: at}
	binary.LittleEndian.PutUint32(offsets, 0)
	for i := range entries {
		rest.take(int(rest.uint32()))
		binary.LittleEndian.PutUint32(offsets[4*(i+1):], uint32(len(content)-len(rest.data)))
	}
}

// start begins on the values of a page, which has at most count.
func (d *decoder) start(encoding, count int) {
	page, kind, width := d.page, d.leaf.Type, d.leaf.width()
	switch {
	case encoding == encodingPlain && kind == Boolean:
		d.indexes.start(page, 1)
		d.indexes.left, d.indexes.packed, d.next = uint64(count), true, d.nextBoolean
	case encoding == encodingRLE && kind == Boolean:
		page.skip(4) // Their length.
		d.indexes.start(page, 1)
		d.next = d.nextBoolean
	case encoding == encodingPlain && kind == Bytes:
		d.next = func() []byte { return page.take(int(page.uint32())) }
	case encoding == encodingPlain:
		d.next = func() []byte { return page.take(width) }
	case encoding == encodingDictionary || encoding == encodingPlainDictionary:
		d.startIndexes()
	case encoding == encodingDelta && (kind == Int32 || kind == Int64):
		d.startDeltas()
		d.next = func() []byte {
			binary.LittleEndian.PutUint64(d.number[:], d.deltas.next())
			return d.number[:width]
		}
	case encoding == encodingDeltaLengths && kind == Bytes:
		lengths := window{data: d.appendLengths(nil, count), at: page.at}
		d.next = func() []byte { return page.take(int(lengths.uint32())) }
	case encoding == encodingDeltaPrefixes && (kind == Bytes || kind == FixedBytes):
		d.startPrefixes(count)
	case encoding == encodingSplit && kind != Boolean && width > 0:
		d.startSplit(width)
	default:
		page.at.unsupported("encoding %d for its type", encoding)
	}
}

func (d *decoder) nextBoolean() []byte {
	d.number[0] = byte(d.indexes.next())
	return d.number[:1]
}

func (d *decoder) startIndexes() {
	d.indexes.start(d.page, int(d.page.byte()))
	content, offsets, entries, width := d.dictionary.bytes, d.offsets.bytes, d.entries, d.leaf.width()
	ofBytes := d.leaf.Type == Bytes
	d.next = func() []byte {
		i := int(d.indexes.next())
		if i >= entries {
			d.page.at.damaged("it asks for entry %d of a dictionary of %d", i, entries)
		}
		if ofBytes {
			bounds := binary.LittleEndian.Uint64(offsets[4*i:])
			return content[uint32(bounds)+4 : bounds>>32]
		}
		return content[i*width : (i+1)*width]
	}
}

func (d *decoder) startDeltas() {
	if d.deltas == nil {
		d.deltas = new(delta)
	}
	d.deltas.start(d.page)
}

// appendLengths decodes a list of at most count lengths into d.lengths, after those in it. It has
// to read them all, since the bytes that they measure come after the last.
func (d *decoder) appendLengths(before []byte, count int) []byte {
	d.startDeltas()
	if d.deltas.count() > uint64(count) {
		d.page.at.damaged("it has more lengths than values")
	}
	lengths := d.lengths.resize(len(before)+4*int(d.deltas.count()), before)
	for at := len(before); at < len(lengths); at += 4 {
		binary.LittleEndian.PutUint32(lengths[at:], uint32(d.deltas.next()))
	}
	d.deltas.finish()
	return lengths
}

// startPrefixes is for values that each take their start from the one before.
func (d *decoder) startPrefixes(count int) {
	page := d.page
	first := d.appendLengths(nil, count)
	both := d.appendLengths(first, count)
	prefixes, suffixes := window{data: both[:len(first)], at: page.at}, window{data: both[len(first):], at: page.at}
	var value []byte
	d.next = func() []byte {
		shared, own := int(prefixes.uint32()), page.take(int(suffixes.uint32()))
		if shared > len(value) || d.leaf.Type == FixedBytes && shared+len(own) != d.leaf.Length {
			page.at.damaged("a value's prefix has the wrong length")
		}
		if size := shared + len(own); size > len(d.joined.bytes) {
			d.joined.resize(size+size/4, value[:shared])
		}
		value = append(d.joined.bytes[:shared], own...)
		return value
	}
}

// startSplit is for a page that has the first bytes of all its values, then the second, and so on.
func (d *decoder) startSplit(width int) {
	streams := d.page.take(int(d.page.remaining()))
	count, next := len(streams)/width, 0
	if count == 0 || count*width != len(streams) {
		d.page.at.damaged("its %d bytes are not whole values", len(streams))
	}
	value := d.joined.resize(width, nil)
	d.next = func() []byte {
		if next == count {
			d.page.at.damaged("it has too few values")
		}
		for i := range value {
			value[i] = streams[i*count+next]
		}
		next++
		return value
	}
}
