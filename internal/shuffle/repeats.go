package shuffle

import (
	"bytes"
	"math/bits"
	"unsafe"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/sortspill"
)

// A repeatCounter stands before the sort buffer, and counts short lines that come again and again, as
// words do. Counting a line in its table costs a fraction of adding it to the buffer.
//
// A key has one slot, and a line leaves that for the buffer before another takes its place.
// So the lines of each key reach the buffer in the order in which they came.
type repeatCounter struct {
	in              *intake
	separator, bare []byte

	// The slots lie in table. There are none unless it is counting, and an unused table takes no memory.
	table []byte
	slots []countedLine

	// Lines go in rounds, through loops that don't branch on what they find, since that is unpredictable.
	// A line of the round changes places with the one in its slot.
	round  [roundSize]countedLine
	slotOf [roundSize]uint32
	// keyEnds and lineEnds are positions in the text of the round.
	keyEnds, lineEnds [roundSize]uint16
	// text has the bytes of the lines that go on to the buffer.
	text [roundSize][shortLine + memory.Short]byte

	// Since the last trial, so many bytes and lines have come, and so many records have gone on.
	bytes, lines, passed int
	failed               bool
}

const (
	roundSize = 256
	chunkSize = 64
	// Counting starts after the first trialBytes, which spares small tasks the table, and only if those lines were short on average.
	// It stops once more than half of the lines in so many bytes went on, where it costs more than it saves.
	trialBytes = 256 << 10
	// A line that is not short ends a round early, which weighs as much as so many that are passed on.
	uncountedCost = 8
)

// start readies the counter for another task.
func (c *repeatCounter) start(in *intake, separator, bare string) {
	// Its capacity lets bare be copied as short values are.
	*c = repeatCounter{in: in, separator: []byte(separator), bare: append(make([]byte, 0, memory.Short), bare...), table: c.table}
}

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
		c.slots = unsafe.Slice((*countedLine)(unsafe.Pointer(&c.table[0])), len(c.table)/int(unsafe.Sizeof(countedLine{})))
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
// many. It stops after a chunk with a line that is not short, and leaves the lines near the block's end.
func (c *repeatCounter) findLines(block []byte) (lines int) {
	for at := 0; lines <= roundSize-chunkSize && at <= len(block)-chunkSize-shortLine; {
		separators, lineEnds := record.Marks((*[chunkSize]byte)(block[at:]), c.separator[0], '\n')
		// Subtracting a bit at each line's start clears its first separator or LF, which is where its key ends.
		marks := separators | lineEnds
		keyEnds := marks &^ (marks - (lineEnds<<1 | 1))
		length, isLast := bits.Len64(lineEnds), hasLongLine(lineEnds)
		for ; lineEnds != 0 && keyEnds != 0; lineEnds, keyEnds = lineEnds&(lineEnds-1), keyEnds&(keyEnds-1) {
			c.keyEnds[uint8(lines)] = uint16(at + bits.TrailingZeros64(keyEnds))
			c.lineEnds[uint8(lines)] = uint16(at + bits.TrailingZeros64(lineEnds))
			lines++
		}
		if isLast {
			break
		}
		at += length
	}
	return lines
}

// hasLongLine reports whether a chunk has shortLine bytes in a row without a line's end.
func hasLongLine(lineEnds uint64) bool {
	inside := ^lineEnds
	inside &= inside >> 1
	inside &= inside >> 2
	inside &= inside >> 4
	return inside&(inside>>8) != 0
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
		memory.Prefetch((*byte)(unsafe.Pointer(&c.slots[c.slotOf[i]])), 1)
	}
	return lines, start
}

// exchange counts each line of the round in its slot. What it leaves in the round has a count only if it lost its slot.
func (c *repeatCounter) exchange(lines int) {
	slots := c.slots
	for i := range c.round[:lines] {
		l, slot := &c.round[i], &slots[c.slotOf[i]]
		line, old := *l, *slot
		kept := old.second
		if old.first^line.first|(old.second^line.second)&^countMask != 0 {
			kept = 0
		}
		*slot = countedLine{line.first, (line.second | kept) + 1<<countShift}
		*l = countedLine{old.first, old.second ^ kept}
	}
}

// pass gives the intake those of the round's first lines that have a count.
func (c *repeatCounter) pass(lines int) error {
	left := 0
	for _, l := range c.round[:lines] {
		c.round[uint8(left)] = l
		left += int(-l.count() >> 63)
	}
	c.passed += left
	for i, l := range c.round[:left] {
		line := c.text[i][:]
		l.decode(line)
		keyEnd, end := l.ends(c.separator[0])
		rest := line[keyEnd : end+1]
		if keyEnd == end || c.in.Spec.KeysOnly {
			rest = c.bare
		}
		if err := c.in.addRepeated(sortspill.ByKey, line[:keyEnd], rest, int(l.count())-1); err != nil {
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
