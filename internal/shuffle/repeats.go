package shuffle

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/sortspill"
)

// A repeatCounter stands before the sort buffer, and counts short lines that come again and again, as
// words do. A line lies in its slot of the table, where it costs a fraction of what the buffer takes.
//
// A key has one slot, and a line leaves that for the buffer before another takes its place.
// So the lines of each key reach the buffer in the order in which they came.
type repeatCounter struct {
	in              *intake
	separator, bare []byte

	// table has the memory for the slots, of which there are none unless it is counting.
	table []byte
	slots []countedLine

	// Lines go in rounds, through loops that don't branch on what they find, since that is unpredictable.
	// A line of the round changes places with the one in its slot.
	round  [roundSize]countedLine
	slotOf [roundSize]uint32
	// keyEnds and lineEnds are positions in the text of the round.
	keyEnds, lineEnds [roundSize]uint16
	// leaving lists those of the round that go on to the buffer, and text has their bytes.
	leaving [roundSize]uint8
	text    [roundSize][2 * shortLine]byte

	// Since the last trial, so many bytes and lines have come, and so many records have gone on.
	bytes, lines, passed int
	failed               bool
}

// A countedLine is a line of up to shortLine bytes, less its LF, in little-endian words. Each byte is
// XORed with LF, so the zeros that pad it stand for its end. The last byte is its count.
type countedLine struct{ first, second uint64 }

const (
	shortLine  = 16
	lineFeeds  = 0x0a0a0a0a0a0a0a0a
	countShift = 56
	// A line leaves its slot once its count reaches the top bit.
	lowCount = 0x7f << countShift

	roundSize = 256
	chunkSize = 64
	// Counting starts after trialBytes, which spares small tasks the table. It stops once more than
	// half of the lines in so many bytes went on, where it costs more than it saves.
	trialBytes = 256 << 10
	// A line that is not short ends a round early, which weighs as much as so many that are passed on.
	uncountedCost = 8
)

// add takes a block of whole lines.
func (c *repeatCounter) add(block []byte) (err error) {
	if c.slots == nil {
		err = c.in.addByFirstField(block, c.separator, c.bare)
		if c.bytes < trialBytes {
			c.lines += bytes.Count(block, []byte{'\n'})
		}
	} else {
		err = c.count(block)
	}
	c.bytes += len(block)
	if err != nil || c.failed || c.bytes < trialBytes {
		return err
	}
	if c.failed = c.bytes > c.lines*shortLine || c.passed > c.lines/2; c.failed {
		return c.finish()
	}
	if c.slots == nil {
		clear(c.table) // A task that failed may have left its lines.
		c.slots = unsafe.Slice((*countedLine)(unsafe.Pointer(&c.table[0])), len(c.table)/shortLine)
	}
	c.bytes, c.lines, c.passed = 0, 0, 0
	return nil
}

func (c *repeatCounter) count(block []byte) (err error) {
	for len(block) > 0 && err == nil {
		found := c.findLines(block)
		lines, length := c.load(block, found)
		block, c.lines = block[length:], c.lines+lines
		c.exchange(lines)
		err = c.pass(lines)
		if (lines < found || lines == 0) && err == nil {
			block, err = c.passUncounted(block)
		}
	}
	return err
}

// findLines notes where a round of the block's first lines and their keys end, and returns how
// many. It stops at a chunk with too few to be short, and leaves those near the block's end.
func (c *repeatCounter) findLines(block []byte) (lines int) {
	for at := 0; lines <= roundSize-chunkSize && at <= len(block)-chunkSize-shortLine; {
		separators, lineEnds := record.Marks((*[chunkSize]byte)(block[at:]), c.separator[0], '\n')
		// Subtracting the start of each line clears the first mark in it.
		marks, length := separators|lineEnds, bits.Len64(lineEnds)
		keyEnds, before := marks&^(marks-(lineEnds<<1|1)), lines
		for ; lineEnds != 0 && keyEnds != 0; lineEnds, keyEnds = lineEnds&(lineEnds-1), keyEnds&(keyEnds-1) {
			c.keyEnds[uint8(lines)] = uint16(at + bits.TrailingZeros64(keyEnds))
			c.lineEnds[uint8(lines)] = uint16(at + bits.TrailingZeros64(lineEnds))
			lines++
		}
		if at += length; lines-before < chunkSize/shortLine {
			break
		}
	}
	return lines
}

// load puts the lines that were found into the round, up to one that is not short. It returns their number and length.
func (c *repeatCounter) load(block []byte, found int) (lines int, start uint) {
	for ; lines < found; lines++ {
		i := uint8(lines)
		length := uint(c.lineEnds[i]) - start
		if length >= shortLine {
			break
		}
		line := wordsOf((*[shortLine]byte)(block[start : start+shortLine]))
		c.round[i], c.slotOf[i] = line.head(length), line.head(uint(c.keyEnds[i])-start).slot(len(c.slots))
		start += length + 1
		memory.Prefetch(&c.table[c.slotOf[i]*shortLine], 1)
	}
	return lines, start
}

func wordsOf(text *[shortLine]byte) countedLine {
	return countedLine{binary.LittleEndian.Uint64(text[:]) ^ lineFeeds, binary.LittleEndian.Uint64(text[8:]) ^ lineFeeds}
}

// heads has the mask for each length.
var heads = func() (masks [shortLine]countedLine) {
	for length := range masks {
		masks[length] = countedLine{1<<(8*length) - 1, 1<<(8*max(length-8, 0)) - 1}
	}
	return masks
}()

// head keeps so many bytes, fewer than shortLine.
func (l countedLine) head(length uint) countedLine {
	mask := &heads[length%shortLine]
	return countedLine{l.first & mask.first, l.second & mask.second}
}

// slot hashes a key to one of so many slots.
func (l countedLine) slot(slots int) uint32 {
	const odd1, odd2 = 0x9e3779b97f4a7c15, 0xd6e8feb86659fd93
	slot, _ := bits.Mul64(l.first*odd1+l.second*odd2, uint64(slots))
	return uint32(slot)
}

// exchange counts each line of the round in its slot. What it leaves in the round has a count only if it lost its slot.
func (c *repeatCounter) exchange(lines int) {
	slots := c.slots
	for i := range c.round[:lines] {
		l, slot := &c.round[i], &slots[c.slotOf[i]]
		line, old := *l, *slot
		kept := old.second
		if old.first^line.first|(old.second^line.second)&^lowCount != 0 {
			kept = 0
		}
		*slot = countedLine{line.first, (line.second | kept) + 1<<countShift}
		*l = countedLine{old.first, old.second ^ kept}
	}
}

// pass gives the intake those of the round's first lines that have a count.
func (c *repeatCounter) pass(lines int) error {
	leaving := 0
	for i := range c.round[:lines] {
		c.leaving[uint8(leaving)] = uint8(i)
		leaving += int(-(c.round[i].second >> countShift) >> 63)
	}
	c.passed += leaving
	for _, i := range c.leaving[:leaving] {
		l := &c.round[i]
		binary.LittleEndian.PutUint64(c.text[i][:], l.first^lineFeeds)
		binary.LittleEndian.PutUint64(c.text[i][8:], l.second<<8>>8^lineFeeds)
	}
	for _, i := range c.leaving[:leaving] {
		line := c.text[i][:]
		keyEnd, end := record.FirstField(line, c.separator)
		rest := line[keyEnd : end+1]
		if keyEnd == end || c.in.Spec.KeysOnly {
			rest = c.bare
		}
		if err := c.in.addRepeated(sortspill.ByKey, line[:keyEnd], rest, int(c.round[i].second>>countShift)-1); err != nil {
			return err
		}
	}
	return c.in.drain()
}

// passUncounted passes on the block's first line, after any line of the same key.
func (c *repeatCounter) passUncounted(block []byte) (rest []byte, err error) {
	keyEnd, end := record.FirstField(block, c.separator)
	if keyEnd < shortLine {
		var key [shortLine]byte
		copy(key[:], block[:keyEnd])
		slot := &c.slots[wordsOf(&key).head(uint(keyEnd)).slot(len(c.slots))]
		c.round[0], *slot = *slot, countedLine{}
		err = c.pass(1)
	}
	if err == nil {
		err = c.in.addByFirstField(block[:end+1], c.separator, c.bare)
	}
	c.lines, c.passed = c.lines+1, c.passed+uncountedCost
	return block[end+1:], err
}

// finish passes on what the slots hold. A nil counter has nothing.
func (c *repeatCounter) finish() (err error) {
	if c == nil {
		return nil
	}
	for len(c.slots) > 0 && err == nil {
		lines := copy(c.round[:], c.slots)
		c.slots, err = c.slots[lines:], c.pass(lines)
	}
	c.slots = nil
	return err
}
