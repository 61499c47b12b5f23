package parquet

import (
	"fmt"
	"math/bits"
)

// A column reads one leaf's chunk as a run of entries. Each has two levels, and a value if it is
// defined all the way down to the leaf.
type column struct {
	// defined and repeated are the levels of the current entry. Past the last, they are 0.
	defined, repeated uint32
	// left counts the page's entries from the current one on. It is 0 only past the chunk's last.
	left int
	leaf *Node

	values                  decoder
	definitions, repetition hybrid
	pages                   pageReader
}

func newColumn(leaf *Node, shared *shared) *column {
	c := &column{leaf: leaf}
	c.pages.init(leaf, shared)
	c.values.leaf, c.values.page = leaf, &c.pages.values
	for _, b := range c.buffers() {
		b.budget = &shared.budget
	}
	return c
}

func (c *column) buffers() []*buffer { return append(c.values.buffers(), c.pages.buffers()...) }

// free gives up the column's memory, after which it can only start on another chunk.
func (c *column) free() {
	c.pages.closeStream()
	for _, b := range c.buffers() {
		b.free()
	}
}

// start moves to the first entry of the chunk that c.pages has been set to.
func (c *column) start() {
	c.values.entries = 0
	if c.nextPage() {
		c.readLevels()
	}
}

// advance moves to the next entry. The current one's value must have been read, if it has one.
func (c *column) advance() {
	if c.left--; c.left > 0 || c.nextPage() {
		c.readLevels()
	}
}

func (c *column) readLevels() {
	if c.leaf.defined > 0 {
		c.defined = c.definitions.next()
	}
	if c.leaf.repeated > 0 {
		c.repeated = c.repetition.next()
	}
	if c.defined > c.leaf.defined || c.repeated > c.leaf.repeated {
		c.pages.at.damaged("a value nests more deeply than the schema allows")
	}
}

// skip passes over the current entry.
func (c *column) skip() {
	if c.defined == c.leaf.defined {
		c.values.next()
	}
	c.advance()
}

// nextPage reports whether the chunk has more entries.
func (c *column) nextPage() bool {
	if c.left < 0 {
		c.endedEarly()
	}
	for c.pages.next() {
		header := &c.pages.header
		switch {
		case header.kind == dictionaryPage:
			c.values.setDictionary(c.pages.readDictionary(&c.values.dictionary), header.count)
		case header.kind != dataPage && header.kind != dataPageV2 || header.count == 0:
		default:
			c.pages.openData()
			c.repetition.start(&c.pages.repetition, bits.Len32(c.leaf.repeated))
			c.definitions.start(&c.pages.definitions, bits.Len32(c.leaf.defined))
			// A page of nulls may have nothing in the place of its values.
			c.left, c.values.next = header.count, c.firstValue
			return true
		}
	}
	c.defined, c.repeated, c.values.next = 0, 0, c.endedEarly
	return false
}

func (c *column) firstValue() []byte {
	c.values.start(c.pages.header.encoding, c.pages.header.count)
	return c.values.next()
}

func (c *column) endedEarly() []byte {
	fail(fmt.Errorf("%w: column %q ends at byte %d, before its row group does", ErrDamaged, c.leaf.path(), c.pages.cursor.offset))
	return nil
}
