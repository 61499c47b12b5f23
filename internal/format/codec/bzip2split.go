package codec

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"math/bits"
	"slices"
)

// lookBack bounds the scan for the start of a stream whose checksum is to be
// checked, which falls to one task however many others decode the stream.
const lookBack = 256 * mib

const noBlock = -1

var (
	errStreamChecksum = errors.New("the stream's checksum is wrong, so a block is missing or out of place")
	errNoMarker       = errors.New("a block is followed by neither a block nor the end of its stream")
)

// A Bzip2Split reads the blocks of a bzip2 file that a split owns, and then the
// rest of the file. A block belongs to the split that holds the byte in which
// its marker starts, but the file's first block belongs to the split at 0.
//
// A split finds its first block by scanning, and passes over any marker that
// does not open as a block. That hides no damage: from there it follows the
// chain of blocks, and does not finish until the first block past its own has
// opened. So each marker that a split passes over is either inside a block or
// fails an earlier split.
type Bzip2Split struct {
	file  *bitFile
	block *bzip2Block
	end   int64

	pos    int64 // of the open block's marker, or noBlock
	next   int64 // the position of the marker after that block
	plain  int64 // bytes returned
	owned  int64
	stream streamSum
	err    error
}

// A streamSum is a stream's checksum over the blocks that a reader has seen of it.
type streamSum struct {
	sum    uint32
	blocks int
	joined int64 // the position of the first of them if it was found by scanning, else 0
}

func (s *streamSum) add(block uint32) {
	s.sum = bits.RotateLeft32(s.sum, 1) ^ block
	s.blocks++
}

// OpenBzip2Split opens the split [start, end) of a file of size bytes. It holds
// what the bzip2 codec's ReadMemory says. Damage makes at least one split of the
// file fail, provided that each is read until its Owned is known.
func OpenBzip2Split(file io.ReaderAt, size, start, end int64) (*Bzip2Split, error) {
	f := newBitFile(file, size, sourceBuffer)
	s := &Bzip2Split{file: f, block: new(bzip2Block), end: end, pos: noBlock, owned: math.MaxInt64}
	top := newBitFile(file, size, HeadSize)
	first, err := firstBlockFrom(top, 0)
	switch {
	case err != nil:
		return nil, err
	case first == noBlock:
		s.owned, s.err = 0, io.EOF
	case start == 0:
		err = s.open(first)
	default:
		s.end = max(end, first/8+1)
		if err = s.scan(max(start, first/8+1), s.end); s.pos == noBlock {
			s.owned = 0
		}
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Owned returns the count of plain bytes in the split's own blocks, or
// math.MaxInt64 while that is unknown. It is known once Read has returned
// io.EOF or any byte past them.
func (s *Bzip2Split) Owned() int64 { return s.owned }

// Position returns the compressed offset reached, which can be past the split's end.
func (s *Bzip2Split) Position() int64 {
	if s.pos == noBlock {
		return min(s.end, s.file.size)
	}
	return s.pos / 8
}

func (s *Bzip2Split) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && s.err == nil {
		if s.pos == noBlock {
			// The split owns nothing, and has put off the search beyond its end.
			if s.err = s.scan(s.end, s.file.size); s.err == nil && s.pos == noBlock {
				s.err = io.EOF
			}
			continue
		}
		n, err = s.block.Read(p)
		s.plain += int64(n)
		if isEnd(err) {
			s.err = s.advance()
		} else if err != nil {
			s.err = s.file.describe(s.pos/8, err)
		}
	}
	if n > 0 {
		return n, nil
	}
	return 0, s.err
}

// Close lets go of the buffers. It does not close the file.
func (s *Bzip2Split) Close() error {
	s.block, s.file.buffer, s.err = nil, nil, fs.ErrClosed
	return nil
}

// scan opens the first block that starts in the bytes [start, end), if there is one.
func (s *Bzip2Split) scan(start, end int64) error {
	for pos := range s.file.blockMarkers(start, end) {
		if s.open(pos) == nil {
			s.stream.joined = pos
			break
		}
	}
	return s.file.describe(0, nil)
}

// load takes in the block whose marker is at pos. It succeeds if the block is well
// formed and ends exactly at another marker, which rules out a chance marker.
func (s *Bzip2Split) load(pos int64) error {
	r := s.file.bitsFrom(pos + markerBits)
	if err := s.block.load(r); err != nil {
		return err
	}
	s.next = r.taken
	marker := r.take(markerBits)
	r.take(checksumBits)
	if marker != blockMarker && marker != endMarker {
		return r.blame(errNoMarker)
	}
	return r.blame(nil)
}

func (s *Bzip2Split) open(pos int64) error {
	if err := s.load(pos); err != nil {
		return s.file.describe(pos/8, err)
	}
	s.pos = pos
	s.stream.add(s.block.checksum)
	return nil
}

// advance moves from a finished block to the next, or returns io.EOF.
func (s *Bzip2Split) advance() (err error) {
	next := s.next
	if s.file.bits(next, markerBits) == endMarker {
		if next, err = s.endStream(next); err != nil {
			return err
		}
	}
	if next == noBlock {
		s.owned, s.pos = min(s.owned, s.plain), 8*s.file.size
		return io.EOF
	}
	if err = s.open(next); err == nil && next/8 >= s.end {
		s.owned = min(s.owned, s.plain)
	}
	return err
}

// endStream checks the stream that ends at pos, and returns the position of the next block.
func (s *Bzip2Split) endStream(pos int64) (next int64, err error) {
	after := offsetAfterEnd(pos)
	// What the blocks before those seen must add up to.
	earlier := bits.RotateLeft32(s.file.checksumAt(pos)^s.stream.sum, -s.stream.blocks)
	switch {
	case after > s.file.size:
		err = io.ErrUnexpectedEOF
	case s.stream.joined == 0 && earlier != 0:
		err = errStreamChecksum
	case s.stream.joined != 0 && s.owned == math.MaxInt64:
		err = s.checkEarlierBlocks(s.stream.joined, earlier)
	}
	if err = s.file.describe(pos/8, err); err != nil {
		return noBlock, err
	}
	s.stream = streamSum{}
	return firstBlockFrom(s.file, after)
}

// checkEarlierBlocks checks that the stream's blocks before pos add up to want,
// which is the only sign of a block that was cut out whole. It takes their
// checksums from their headers, and decodes nothing unless they disagree.
func (s *Bzip2Split) checkEarlierBlocks(pos int64, want uint32) error {
	first, rest := s.unwind(pos, want)
	if first == noBlock || rest == 0 {
		return nil
	}
	// A chance marker spoils the sum too. The chain of blocks tells which it was.
	var chain streamSum
	for ; first < pos; first = s.next {
		if err := s.load(first); err != nil {
			return err
		}
		chain.add(s.block.checksum)
	}
	if chain.sum != want {
		return errStreamChecksum
	}
	return nil
}

// unwind goes back from the block at pos to its stream's first, taking the
// checksum after each marker out of sum. It gives noBlock if that is too far.
func (s *Bzip2Split) unwind(pos int64, sum uint32) (first int64, rest uint32) {
	if s.file.startsStream(pos) {
		return pos, sum
	}
	const step = sourceBuffer - 32 // one read covers a marker and checksum at the step's end
	for end := pos / 8; end > max(pos/8-lookBack, 0); end -= step {
		for _, first = range slices.Backward(slices.Collect(s.file.blockMarkers(max(end-step, 0), end))) {
			sum = bits.RotateLeft32(sum^s.file.checksumAt(first), -1)
			if s.file.startsStream(first) {
				return first, sum
			}
		}
	}
	return noBlock, 0
}

func offsetAfterEnd(pos int64) int64 { return (pos + markerBits + checksumBits + 7) / 8 }

// firstBlockFrom returns the position of the first block in the streams from
// offset on, or noBlock if they are all empty.
func firstBlockFrom(f *bitFile, offset int64) (int64, error) {
	for offset == 0 || offset < f.size {
		pos := 8 * (offset + streamHeader)
		var err error
		switch header, marker := f.headerAt(offset), f.bits(pos, markerBits); {
		case offset > 0 && !header && f.zerosFrom(offset):
			return noBlock, nil
		case offsetAfterEnd(pos) > f.size && (header || f.size-offset < streamHeader):
			err = io.ErrUnexpectedEOF
		case !header && offset == 0:
			err = errors.New("it does not start as bzip2 does")
		case !header:
			err = errTrailing
		case marker == blockMarker:
			return pos, nil
		case marker != endMarker:
			err = errors.New("a stream's header is followed by neither a block nor its end")
		case f.checksumAt(pos) != 0:
			err = errStreamChecksum
		}
		if err = f.describe(offset, err); err != nil {
			return noBlock, err
		}
		offset = offsetAfterEnd(pos)
	}
	return noBlock, nil
}

// describe words the file's I/O error if it has had one, or else err, which may be nil.
func (f *bitFile) describe(offset int64, err error) error {
	switch {
	case f.err != nil:
		return describeIO("bzip2", f.errOffset, f.err)
	case err == nil:
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		offset = f.size
	}
	return describe("bzip2", offset, err)
}
