package parquet

import (
	"fmt"
	"math"
)

const (
	// columnMemory is what a column's reader takes beside its buffers.
	columnMemory = 4 << 10
	// rowMemory is for the rows that wait to be passed on, and the footer's window.
	rowMemory = outputSize + footerStep
	// A chunk is fetched in steps between these sizes. A remote store takes a request for each.
	leastStep, mostStep = 32 << 10, 8 << 20
	// usualDictionary is a little over the size at which Arrow and Spark stop adding to one.
	usualDictionary = 1280 << 10
)

// leastMemory estimates what reading a chunk takes. The sizes of its pages are not in the footer,
// so a reader may still find that it needs more.
func (c chunk) leastMemory() int64 {
	// Pages differ, so one is taken to be twice the average.
	inPage := func(total int64) int64 { return min(total, total/max(c.dataPages, 1)*2) }
	need := min(c.stored, leastStep) + c.dictionaryMemory()
	need += min(inPage(c.plain), streamStep) + 1<<10 // Levels, and a value that is joined from parts.
	if c.encodings&(1<<encodingDeltaLengths|1<<encodingDeltaPrefixes) != 0 {
		need += 8 * min(inPage(c.values), 1<<32)
	}
	if c.encodings&(1<<encodingSplit) != 0 {
		return need + inPage(c.stored+c.plain) // Such a page cannot be streamed.
	}
	return need + min(inPage(c.stored+c.plain), c.streamMemory()+streamStep)
}

// streamMemory is what the codec takes for a large page, at its usual settings.
func (c chunk) streamMemory() int64 {
	switch c.codec {
	case snappyCodec, lz4Codec:
		return matchMemory
	case gzipCodec:
		return 1 << 20
	case hadoopLZ4Codec:
		return 2 << 20
	case zstdCodec, brotliCodec:
		return 5 << 20
	}
	return 0
}

func (c chunk) dictionaryMemory() int64 {
	if c.dictionary == 0 {
		return 0
	}
	inProportion := int64(float64(c.dictionary) * float64(c.plain) / float64(max(c.stored, c.dictionary)))
	size := max(0, min(c.plain-(c.stored-c.dictionary), max(inProportion, usualDictionary)))
	return size + size/2 // The offsets of its entries.
}

// codecMemory is what is needed once, however many chunks have the codec.
func (c chunk) codecMemory() int64 {
	switch c.codec {
	case zstdCodec:
		return zstdBlockMemory
	case gzipCodec, hadoopLZ4Codec, brotliCodec:
		return 2 << 20 // These take a stream's memory even for a short page, one at a time.
	}
	return 0
}

// bufferMemory returns what the printer's buffers need for a row group.
func (p *Printer) bufferMemory(group *RowGroup) (need int64) {
	var once int64
	for _, c := range p.columns {
		chunk := group.chunks[c.leaf.leaf]
		if chunk.encrypted {
			fail(fmt.Errorf("its column %q is encrypted, and mrstream has no keys; write a copy without encryption, or choose other --columns", c.leaf.path()))
		}
		need, once = need+chunk.leastMemory(), max(once, chunk.codecMemory())
	}
	return need + once
}

func (p *Printer) fixedMemory() int64 {
	return rowMemory + 2*p.file.schemaMemory + int64(len(p.columns))*columnMemory
}

// Memory reads the rest of the footer, and returns about the least with which a Printer can read
// any row group.
func (f *File) Memory(layout Layout) (need int64, err error) {
	defer catch(&err)
	p := newPrinter(f, layout, math.MaxInt64)
	for group, err := range f.RowGroups(Bookmark{}) {
		check(err)
		need = max(need, p.bufferMemory(group))
	}
	return p.fixedMemory() + need, nil
}

// openChunks shares out the memory that a row group does not strictly need. A quarter is for
// fetching more at once, half for holding pages whole, and the rest for estimates that are too low.
func (p *Printer) openChunks(group *RowGroup) {
	need := p.bufferMemory(group)
	if p.budget.taken+need > p.budget.limit/2 {
		for _, c := range p.columns {
			c.free()
		}
	}
	p.allowanceCost = 2 * int64(max(len(p.columns), 1))
	allowance := max(0, p.budget.limit-p.budget.taken-need) / p.allowanceCost
	step := min(leastStep+allowance/2, mostStep)
	for i := len(p.columns) - 1; i >= 0; i-- {
		pages := &p.columns[i].pages
		chunk := group.chunks[pages.at.leaf.leaf]
		pages.open(p.file.source, chunk, int(step), allowance)
		// Neighbours that are each fetched whole can share a request.
		if end := chunk.start + chunk.stored; chunk.stored <= step {
			pages.cursor.runEnd = end
			if i+1 < len(p.columns) && p.columns[i+1].pages.chunk.start == end {
				pages.cursor.runEnd = max(end, p.columns[i+1].pages.cursor.runEnd)
			}
		}
	}
}
