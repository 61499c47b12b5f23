package codec

import (
	"errors"
	"io"
	"slices"
)

// Blocks are decoded here because neither Go's own library nor the one that encodes
// for us reads the randomised blocks that Hadoop writes.

const (
	maxBzip2Block  = 900_000
	maxTables      = 6
	symbolsInGroup = 50 // that share one Huffman table
)

var (
	errBlockTables   = errors.New("a block's code tables are damaged")
	errBlockData     = errors.New("a block's data is damaged")
	errBlockChecksum = errors.New("a block's checksum is wrong")
)

// A bzip2Block decodes one block after another, with the same buffers.
type bzip2Block struct {
	checksum uint32 // as the block states it

	tables    [maxTables]huffmanCode
	selectors []uint8 // the table for each group of symbols
	// links has a byte of the sorted block in its lowest 8 bits, and above them
	// the index of the link with the next byte of the text.
	links []uint32

	walk blockWalk
}

// A blockWalk is how far Read has come.
type blockWalk struct {
	link, done int
	// flipAt is the count of links done at the next randomised byte, or -1.
	flipAt, flips int
	// After four equal bytes comes a count of further repeats.
	last           byte
	equal, repeats int
	sum            uint32
}

// load takes in the whole of a block whose marker has just been read. Its checksum is left to Read.
func (b *bzip2Block) load(r *bitReader) error {
	b.checksum = uint32(r.take(checksumBits))
	randomised, origin := r.take(1) == 1, int(r.take(24))
	alphabet := readAlphabet(r)
	err := b.readTables(r, len(alphabet)+2)
	if err == nil {
		err = b.readSymbols(r, alphabet)
	}
	if err == nil && origin >= len(b.links) {
		err = errBlockData
	}
	if err = r.blame(err); err != nil {
		return err
	}
	b.unsort()
	b.walk = blockWalk{link: int(b.links[origin] >> 8), flipAt: -1, sum: ^uint32(0)}
	if randomised {
		b.walk.flipAt = firstFlip
	}
	return nil
}

// readAlphabet returns the bytes that the block uses.
func readAlphabet(r *bitReader) []byte {
	alphabet := make([]byte, 0, 256)
	rows := r.take(16)
	for row := range 16 {
		if rows>>(15-row)&1 == 0 {
			continue
		}
		columns := r.take(16)
		for column := range 16 {
			if columns>>(15-column)&1 == 1 {
				alphabet = append(alphabet, byte(16*row+column))
			}
		}
	}
	return alphabet
}

func moveToFront(list []byte, i int) byte {
	moved := list[i]
	copy(list[1:], list[:i])
	list[0] = moved
	return moved
}

func (b *bzip2Block) readTables(r *bitReader, symbols int) error {
	tables, groups := int(r.take(3)), int(r.take(15))
	if symbols < 3 || tables < 2 || tables > maxTables {
		return errBlockTables
	}
	recent := []byte{0, 1, 2, 3, 4, 5}
	b.selectors = b.selectors[:0]
	for range groups {
		i := 0
		for r.take(1) == 1 {
			if i++; i == tables {
				return errBlockTables
			}
		}
		b.selectors = append(b.selectors, moveToFront(recent, i))
	}
	var lengths [maxSymbols]uint8
	for table := range tables {
		// Each length is given as steps up or down from the one before.
		length := int(r.take(5))
		for symbol := 0; symbol < symbols; {
			switch {
			case length < 1 || length > maxCodeBits:
				return errBlockTables
			case r.take(1) == 1:
				length += 1 - 2*int(r.take(1))
			default:
				lengths[symbol] = uint8(length)
				symbol++
			}
		}
		b.tables[table].assign(lengths[:symbols])
	}
	return nil
}

// readSymbols fills links with the sorted block. Symbols 0 and 1 are the digits of a count
// of repeats of the latest byte, the last symbol ends the block, and the others pick a
// byte by how recently it was used.
func (b *bzip2Block) readSymbols(r *bitReader, recent []byte) error {
	b.links = b.links[:0]
	repeats, weight := 0, 1
	for _, table := range b.selectors {
		code := &b.tables[table]
		for range symbolsInGroup {
			symbol := code.next(r)
			if symbol == noSymbol || len(b.links)+repeats > maxBzip2Block {
				return errBlockData
			}
			if symbol < 2 {
				repeats, weight = repeats+weight<<symbol, weight*2
				continue
			}
			if len(b.links)+repeats >= cap(b.links) {
				b.makeRoom(repeats + 1)
			}
			for weight = 1; repeats > 0; repeats-- {
				b.links = append(b.links, uint32(recent[0]))
			}
			if symbol > len(recent) {
				return nil
			}
			b.links = append(b.links, uint32(moveToFront(recent, symbol-1)))
		}
	}
	return errBlockData
}

// makeRoom grows links in two steps at most, so that a tiny block is cheap and a large one leaves little garbage.
func (b *bzip2Block) makeRoom(more int) {
	const small = 16 * kib
	size := maxBzip2Block + 1
	if len(b.links)+more <= small {
		size = small
	}
	b.links = slices.Grow(b.links, size-len(b.links))
}

// unsort inverts the Burrows-Wheeler transform, by linking each byte to the next.
func (b *bzip2Block) unsort() {
	var places [256]int
	for _, link := range b.links {
		places[byte(link)]++
	}
	before := 0
	for c, count := range places {
		places[c], before = before, before+count
	}
	for i, link := range b.links {
		b.links[places[byte(link)]] |= uint32(i) << 8
		places[byte(link)]++
	}
}

// Read gives io.EOF once the block has passed its checksum.
func (b *bzip2Block) Read(p []byte) (n int, err error) {
	w, links := b.walk, b.links
	for n < len(p) && (w.repeats > 0 || w.done < len(links)) {
		if w.repeats > 0 {
			w.repeats--
		} else {
			c := byte(links[w.link])
			w.link = int(links[w.link] >> 8)
			if w.done == w.flipAt {
				c ^= 1
				w.flips++
				w.flipAt += flipGap(w.flips)
			}
			w.done++
			if w.equal == 4 {
				w.equal, w.repeats = 0, int(c)
				continue
			}
			if c != w.last {
				w.last, w.equal = c, 0
			}
			w.equal++
		}
		p[n] = w.last
		n++
		w.sum = w.sum<<8 ^ bzip2CRC[byte(w.sum>>24)^w.last]
	}
	b.walk = w
	switch {
	case n == len(p):
		return n, nil
	case ^w.sum != b.checksum:
		return n, errBlockChecksum
	}
	return n, io.EOF
}

// bzip2CRC is for the usual CRC-32 with its bits in the other order, which hash/crc32 lacks.
var bzip2CRC = func() (table [256]uint32) {
	const polynomial = 0x04c11db7
	for i := range table {
		sum := uint32(i) << 24
		for range 8 {
			sum = sum<<1 ^ (sum>>31)*polynomial
		}
		table[i] = sum
	}
	return table
}()
