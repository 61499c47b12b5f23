package shuffle

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/sortspill"
)

// A repeatCounter stands before the sort buffer, and counts short lines that come again and again, as
// words do. Its table stays in the processor's cache, where a line costs a fraction of what the buffer takes.
//
// A key has one slot, and a line leaves that for the buffer before another takes its place.
// So the lines of each key reach the buffer in the order in which they came.
type repeatCounter struct {
	in              *intake
	separator, bare []byte

	// slots lie in block. They are nil before the first trial, and once one has failed.
	slots *[slotCount]countedLine
	block []byte

	// Lines go in rounds, through loops that don't branch on what they find, since that is unpredictable.
	// A line of the round changes places with the one in its slot.
	round  [roundSize]countedLine
	slotOf [roundSize]uint32
	// leaving lists those of the round that go on to the buffer, and text has their bytes.
	leaving [roundSize]uint8
	text    [roundSize][shortLine]byte

	// Since the last trial, so many bytes and lines have come, and so many records have gone on.
	bytes, lines, passed int
	failed               bool
}

// A countedLine is a line of up to shortLine bytes, with its LF, and padded with zeros.
type countedLine struct {
	first, second uint64 // little-endian
	count         uint64
}

const (
	shortLine = 16
	roundSize = 256
	slotCount = memory.BlockSize / uint64(unsafe.Sizeof(countedLine{}))
	// Counting starts after trialBytes, which spares small tasks the table. It stops once less than
	// half of the lines in so many bytes were repeats, where it costs more than it saves.
	trialBytes = 256 << 10
	// A line that is not short ends a round early, which weighs as much as so many that are passed on.
	uncountedCost = 8
)

// add takes a block of whole lines.
func (c *repeatCounter) add(block []byte) (err error) {
	if c.slots == nil {
		err = c.in.addByFirstField(block, c.separator, c.bare)
	} else {
		err = c.count(block)
	}
	c.bytes += len(block)
	if err != nil || c.failed || c.bytes < trialBytes {
		return err
	}
	switch {
	case c.slots == nil:
		c.block = memory.TakeBlock()
		clear(c.block)
		c.slots = (*[slotCount]countedLine)(unsafe.Pointer(&c.block[0]))
	case c.passed > c.lines/2:
		c.failed, err = true, c.finish()
	}
	c.bytes, c.lines, c.passed = 0, 0, 0
	return err
}

func (c *repeatCounter) count(block []byte) (err error) {
	for len(block) > 0 && err == nil {
		var lines int
		block, lines = c.load(block)
		c.lines += lines
		c.exchange(lines)
		err = c.pass(lines)
		if lines < roundSize && len(block) > 0 && err == nil {
			block, err = c.passUncounted(block)
		}
	}
	return err
}

// load fills the round with the block's first lines, up to one that is not short or is too near the end.
func (c *repeatCounter) load(block []byte) (rest []byte, lines int) {
	separators, at := eachByte*uint64(c.separator[0]), 0
	for ; lines < roundSize && at <= len(block)-shortLine; lines++ {
		line := (*[shortLine]byte)(block[at:])
		first, second := binary.LittleEndian.Uint64(line[:]), binary.LittleEndian.Uint64(line[8:])
		endsFirst, endsSecond := zeroBytes(first^eachByte*'\n'), zeroBytes(second^eachByte*'\n')
		if endsFirst|endsSecond == 0 {
			break
		}
		c.slotOf[lines] = slotOf(first, second, endsFirst|zeroBytes(first^separators), endsSecond|zeroBytes(second^separators))
		goesOn := ifZero(endsFirst) // into the second word
		l := &c.round[lines]
		l.first, l.second = first&(endsFirst^(endsFirst-1)), second&(endsSecond^(endsSecond-1))&goesOn
		at += bits.TrailingZeros64(endsFirst|endsSecond&goesOn|1<<63)>>3 + int(goesOn&8) + 1
	}
	return block[at:], lines
}

// exchange counts each line of the round in its slot. What it leaves in the round has a count only if it lost its slot.
func (c *repeatCounter) exchange(lines int) {
	slots := c.slots
	for i := range c.round[:lines] {
		l, slot := &c.round[i], &slots[c.slotOf[i]]
		first, second, old := l.first, l.second, *slot
		kept := old.count
		if (old.first^first)|(old.second^second) != 0 {
			kept = 0
		}
		slot.first, slot.second, slot.count = first, second, kept+1
		l.first, l.second, l.count = old.first, old.second, old.count-kept
	}
}

// pass gives the intake those of the round's first lines that have a count.
func (c *repeatCounter) pass(lines int) error {
	leaving := 0
	for i := range c.round[:lines] {
		c.leaving[uint8(leaving)] = uint8(i)
		leaving += int(-c.round[i].count >> 63)
	}
	c.passed += leaving
	for _, i := range c.leaving[:leaving] {
		l := &c.round[i]
		line := c.text[i][:]
		binary.LittleEndian.PutUint64(line, l.first)
		binary.LittleEndian.PutUint64(line[8:], l.second)
		keyEnd, end := record.FirstField(line, c.separator)
		rest := line[keyEnd : end+1]
		if keyEnd == end || c.in.Spec.KeysOnly {
			rest = c.bare
		}
		if err := c.in.addRepeated(sortspill.ByKey, line[:keyEnd], rest, int(l.count-1)); err != nil {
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
		key[copy(key[:], block[:keyEnd])] = '\n'
		first, second := binary.LittleEndian.Uint64(key[:]), binary.LittleEndian.Uint64(key[8:])
		slot := &c.slots[slotOf(first, second, zeroBytes(first^eachByte*'\n'), zeroBytes(second^eachByte*'\n'))]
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
	if c == nil || c.slots == nil {
		return nil
	}
	defer c.free()
	for rest := c.slots[:]; len(rest) > 0 && err == nil; {
		lines := copy(c.round[:], rest)
		rest, err = rest[lines:], c.pass(lines)
	}
	return err
}

func (c *repeatCounter) free() {
	if c != nil && c.block != nil {
		memory.ReturnBlock(c.block)
		c.block, c.slots = nil, nil
	}
}

const eachByte = 0x0101010101010101

// zeroBytes sets the top bit of a word's first zero byte, and none below that.
func zeroBytes(word uint64) uint64 { return (word - eachByte) &^ word & (eachByte << 7) }

// ifZero is all ones if zeroBytes has found nothing, and otherwise 0.
func ifZero(found uint64) uint64 { return uint64(int64((found-1)&^found) >> 63) }

// slotOf hashes the bytes of two words that come before the first end that zeroBytes has found in them.
func slotOf(first, second, endsFirst, endsSecond uint64) uint32 {
	const odd1, odd2 = 0x9e3779b97f4a7c15, 0xd6e8feb86659fd93
	keepFirst, keepSecond := int64((endsFirst-1)&^endsFirst)>>7, int64((endsSecond-1)&^endsSecond)>>7
	hash := first&uint64(keepFirst)*odd1 + second&uint64(keepSecond&(keepFirst>>63))*odd2
	return uint32(hash >> 32 * slotCount >> 32)
}
