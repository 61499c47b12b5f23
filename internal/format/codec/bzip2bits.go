package codec

import (
	"encoding/binary"
	"io"
	"iter"
)

// A bzip2 stream is "BZh" and a level, blocks, and an end padded to a whole byte.
// Blocks and the end start at any bit, with a marker and then a checksum.
const (
	blockMarker = 0x314159265359
	endMarker   = 0x177245385090

	markerBits   = 48
	checksumBits = 32
	streamHeader = 4 // bytes
)

// A bitFile reads a file at bit positions, through one buffer.
type bitFile struct {
	file   io.ReaderAt
	size   int64
	buffer []byte
	base   int64 // the offset of buffer[0]

	// After an I/O error the file reads as ended. Users look here before they blame the data.
	err       error
	errOffset int64
}

func newBitFile(file io.ReaderAt, size int64, buffer int) *bitFile {
	return &bitFile{file: file, size: size, buffer: make([]byte, 0, buffer)}
}

// from returns the bytes from offset on: at least n of them, if the file has that many.
func (f *bitFile) from(offset int64, n int) []byte {
	if offset >= f.size || f.err != nil {
		return nil
	}
	if offset < f.base || min(offset+int64(n), f.size) > f.base+int64(len(f.buffer)) {
		f.base, f.buffer = offset, f.buffer[:min(int64(cap(f.buffer)), f.size-offset)]
		if got, err := f.file.ReadAt(f.buffer, offset); got < len(f.buffer) {
			f.err, f.errOffset = cutIfEnd(err), offset+int64(got)
			return nil
		}
	}
	return f.buffer[offset-f.base:]
}

// bits returns the n bits at pos, n being at most 56. Bits past the file's end are 0.
func (f *bitFile) bits(pos int64, n int) uint64 {
	var word [8]byte
	copy(word[:], f.from(pos/8, len(word)))
	return binary.BigEndian.Uint64(word[:]) << (pos % 8) >> (64 - n)
}

// checksumAt returns the checksum that follows the marker at pos.
func (f *bitFile) checksumAt(pos int64) uint32 {
	return uint32(f.bits(pos+markerBits, checksumBits))
}

// markerUpTo finds a marker that starts at last or in the 7 bits before.
// Markers cannot overlap that closely, so there is one at most.
func (f *bitFile) markerUpTo(last int64) (pos int64, marker uint64) {
	for pos = max(last-7, 0); pos <= last; pos++ {
		if marker = f.bits(pos, markerBits); marker == blockMarker || marker == endMarker {
			return pos, marker
		}
	}
	return last, 0
}

func (f *bitFile) headerAt(offset int64) bool {
	b := f.from(offset, streamHeader)
	return len(b) >= streamHeader && hasPrefix(b, "BZh") && '1' <= b[3] && b[3] <= '9'
}

// startsStream reports whether the block at pos is the first of its stream.
func (f *bitFile) startsStream(pos int64) bool {
	header := pos/8 - streamHeader
	if pos%8 != 0 || header < 0 || !f.headerAt(header) {
		return false
	}
	_, before := f.markerUpTo(header*8 - markerBits - checksumBits)
	return header == 0 || before == endMarker
}

// markerShifts[i][b] has bit s set if a block marker that starts at bit s of a
// byte puts b in the byte i+1 further on.
var markerShifts = func() (table [2][256]uint8) {
	for shift := range 8 {
		word := uint64(blockMarker) << (64 - markerBits) >> shift
		table[0][byte(word>>48)] |= 1 << shift
		table[1][byte(word>>40)] |= 1 << shift
	}
	return table
}()

// blockMarkers yields the position of each block marker, true or chance, that
// starts in the bytes [start, end).
func (f *bitFile) blockMarkers(start, end int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for offset := start; offset < end; {
			b := f.from(offset, 8)
			if len(b) < 8 {
				return // too near the end of the file for a block
			}
			b = b[:min(int64(len(b)), end-offset+2)]
			i := 0
			for i+2 < len(b) && markerShifts[0][b[i+1]]&markerShifts[1][b[i+2]] == 0 {
				i++
			}
			if offset += int64(i); i+2 < len(b) {
				if pos, marker := f.markerUpTo(offset*8 + 7); marker == blockMarker && !yield(pos) {
					return
				}
				offset++
			}
		}
	}
}

// zerosFrom reports whether the file has only zero bytes from offset on.
func (f *bitFile) zerosFrom(offset int64) bool {
	for offset < f.size {
		b := f.from(offset, 1)
		if b == nil || !allZero(b) {
			return false
		}
		offset += int64(len(b))
	}
	return true
}

// bitsFrom returns a reader that starts at pos. The file must be left alone while it is used.
func (f *bitFile) bitsFrom(pos int64) *bitReader {
	r := &bitReader{from: &fileCursor{file: f, offset: pos / 8}, taken: pos - pos%8}
	r.take(uint(pos % 8))
	return r
}

type fileCursor struct {
	file   *bitFile
	offset int64 // of the byte after those at hand
	atHand []byte
}

func (c *fileCursor) ReadByte() (byte, error) {
	if len(c.atHand) == 0 {
		c.atHand = c.file.from(c.offset, 1)
		if len(c.atHand) == 0 {
			return 0, io.EOF
		}
		c.offset += int64(len(c.atHand))
	}
	b := c.atHand[0]
	c.atHand = c.atHand[1:]
	return b, nil
}

// A bitReader reads bits, the highest of each byte first. After an error it gives
// zeros, so that its users need look at err only when they are done.
type bitReader struct {
	from  io.ByteReader
	held  uint64 // the lowest count bits are unread
	count uint
	taken int64 // the position of the next bit
	err   error
}

// peek returns the next n bits, and reads no more bytes than that takes.
func (r *bitReader) peek(n uint) uint64 {
	if r.count < n {
		r.fill(n)
	}
	return r.held >> (r.count - n) & (1<<n - 1)
}

func (r *bitReader) fill(n uint) {
	for ; r.count < n; r.count += 8 {
		var b byte
		if r.err == nil {
			b, r.err = r.from.ReadByte()
		}
		r.held = r.held<<8 | uint64(b)
	}
}

func (r *bitReader) skip(n uint) {
	r.count -= n
	r.taken += int64(n)
}

func (r *bitReader) take(n uint) uint64 {
	bits := r.peek(n)
	r.skip(n)
	return bits
}

// blame prefers the reader's error to err, which the zeros may have caused.
func (r *bitReader) blame(err error) error {
	if r.err != nil {
		return cutIfEnd(r.err)
	}
	return err
}
