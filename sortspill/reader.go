package sortspill

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/mrstream/mrstream/internal/memory"
)

// File is an open run. If it has a method Expect(from, to int64), that is told of each
// range that is about to be read in order. If it has a method Lend(at int64, size int) []byte,
// a merge uses the bytes that this returns in place, and reads only where it returns nil.
type File interface {
	io.ReaderAt
	io.Closer
}

// ErrDamaged is wrapped by the error for a run that is missing, cut short or changed.
var ErrDamaged = errors.New("sorted run is damaged")

// A DamageError is an ErrDamaged that says which run it is of.
type DamageError struct{ Run, Reason string }

func (e *DamageError) Error() string { return fmt.Sprintf("%v: %s: %s", ErrDamaged, e.Run, e.Reason) }
func (*DamageError) Unwrap() error   { return ErrDamaged }

func damaged(run *Run, format string, args ...any) error {
	return &DamageError{run.Name, fmt.Sprintf(format, args...)}
}

// Verify reads a whole run and checks it against its checksums.
func Verify(run Run, open func(name string) (File, error)) error {
	c := cursor{run: &run, buffer: make([]byte, blockSize)}
	if err := c.open(open); err != nil {
		return err
	}
	defer c.file.Close()
	run.Index = nil // The file's own is checked.
	err := c.seek(0, c.layout.partitions, nil, nil)
	if err == nil {
		err = c.begin()
	}
	for err == nil && c.at < c.end {
		_, err = c.verifyBlock()
	}
	if err != nil {
		return err
	}
	for i := range c.layout.seeks {
		if _, _, err := c.listed(i); err != nil {
			return err
		}
	}
	return nil
}

// A cursor reads one partition of a run, or all of them in turn.
type cursor struct {
	key               []byte
	payload           []byte // of the block
	valueAt, valueEnd int    // in the payload
	count             int
	long              longRecord
	keyBuffer         []byte

	run      *Run
	layout   layout
	file     File
	buffer   []byte
	unpacked []byte
	at, end  int64   // the next block, and the partition's end
	ends     []int64 // of each partition that it reads
	header   [blockHeader]byte
	fetched  []byte // the next block, if it has been read ahead
	progress func(bytes int64)
}

// bufferSize returns the size of the buffer through which so many bytes of blocks are read.
func bufferSize(bytes int64) int { return int(min(bytes, blockSize+blockHeader)) }

func (c *cursor) open(open func(name string) (File, error)) (err error) {
	if c.layout, err = c.run.layout(); err != nil {
		return err
	}
	if c.file, err = open(c.run.Name); errors.Is(err, fs.ErrNotExist) {
		return damaged(c.run, "it is missing")
	}
	return err
}

func (c *cursor) read(p []byte, at int64) error {
	n, err := c.file.ReadAt(p, at)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return damaged(c.run, "it is cut short")
	case errors.Is(err, fs.ErrNotExist):
		return damaged(c.run, "it is missing")
	}
	return err
}

func (c *cursor) expect(from, to int64) {
	if remote, ok := c.file.(interface{ Expect(from, to int64) }); ok {
		remote.Expect(from, to)
	}
}

// seek finds the blocks of so many partitions. Of one, it keeps those that may have keys in [from, to).
func (c *cursor) seek(first, count int, from, to []byte) error {
	if err := c.locate(first, count); err != nil || c.at == c.end {
		return err
	}
	err := c.narrow(from, to)
	c.end = max(c.at, c.end)
	c.ends[count-1] = c.end
	return err
}

// begin starts to read the blocks that seek has found.
func (c *cursor) begin() error {
	if c.at == c.end {
		return nil
	}
	c.expect(c.at, c.end+blockHeader)
	return c.read(c.header[:], c.at)
}

// fetch reads the block at the cursor ahead of loadBlock, unless it is a long record's.
func (c *cursor) fetch() error {
	length, err := c.blockLength()
	if err != nil || length > blockSize {
		return err
	}
	return c.fetchBlock(length)
}

// fetchBlock gets the next header along with the payload. The index follows the
// last block, so there are always bytes to read.
func (c *cursor) fetchBlock(length int) error {
	if lender, ok := c.file.(interface {
		Lend(at int64, size int) []byte
	}); ok {
		if c.fetched = lender.Lend(c.at+blockHeader, length+blockHeader); c.fetched != nil {
			return nil
		}
	}
	c.fetched = c.buffer[:length+blockHeader]
	return c.read(c.fetched, c.at+blockHeader)
}

// enter moves on to the ith of the cursor's partitions, once those before it are read.
func (c *cursor) enter(i int) { c.end, c.key, c.long = c.ends[i], nil, longRecord{} }

// blockLength returns the payload length of the block at the cursor.
func (c *cursor) blockLength() (int, error) {
	length := int(binary.LittleEndian.Uint32(c.header[:]) &^ compressedFlag)
	if length == 0 || length > max(blockSize, c.run.Longest+recordOverhead) || c.at+blockHeader+int64(length) > c.end {
		return 0, damaged(c.run, "the block at byte %d has a wrong length", c.at)
	}
	return length, nil
}

// pass checks the block at the cursor against its payload's sum, and moves behind it.
func (c *cursor) pass(length int, sum uint64) error {
	if binary.LittleEndian.Uint64(c.header[4:]) != sum+uint64(c.at)+uint64(binary.LittleEndian.Uint32(c.header[:])) {
		return damaged(c.run, "the block at byte %d fails its checksum", c.at)
	}
	c.at += int64(blockHeader + length)
	return nil
}

// loadBlock makes the block at the cursor the one that records come from.
func (c *cursor) loadBlock(length int) (err error) {
	if c.fetched == nil {
		if err := c.fetchBlock(length); err != nil {
			return err
		}
	}
	block := c.fetched
	c.fetched = nil
	if err := c.pass(length, checksum(block[:length])); err != nil {
		return err
	}
	c.payload, c.valueAt, c.valueEnd = block[:length], 0, 0
	if binary.LittleEndian.Uint32(c.header[:])&compressedFlag != 0 {
		if c.unpacked, err = s2.Decode(c.unpacked[:cap(c.unpacked)], c.payload); err != nil {
			return damaged(c.run, "%v", err)
		}
		c.payload = c.unpacked
	}
	copy(c.header[:], block[length:])
	if c.progress != nil {
		c.progress(int64(blockHeader + length))
	}
	return nil
}

// verifyBlock checks and passes a block in pieces, so that a long record takes no memory.
// It returns the payload's sum.
func (c *cursor) verifyBlock() (uint64, error) {
	length, err := c.blockLength()
	digest := crc32.NewIEEE()
	for done := 0; done < length && err == nil; done += len(c.buffer) {
		piece := c.buffer[:min(len(c.buffer), length-done)]
		err = c.read(piece, c.at+int64(blockHeader+done))
		_, _ = digest.Write(piece) // Never fails.
	}
	if err == nil {
		err = c.pass(length, uint64(digest.Sum32()))
	}
	if err == nil {
		err = c.read(c.header[:], c.at)
	}
	return uint64(digest.Sum32()), err
}

// next moves to the next record and returns its code against the one before.
func (c *cursor) next() (code, error) {
	p := c.payload[c.valueEnd:]
	if len(p) == 0 {
		return c.nextBlock()
	}
	shared, rest, valueLen := int(p[0]), int(p[1]), int(p[2])
	if shared|rest|valueLen >= 0x80 {
		shared, rest, valueLen, p = c.readHead(p)
	} else if rest&1 == 0 {
		c.count, rest, p = 1, rest>>1, p[3:]
	} else {
		c.count, p = uvarint(p[3:])
		rest >>= 1
	}
	c.valueAt = len(c.payload) - len(p) + rest
	c.valueEnd = c.valueAt + valueLen
	if rest == 0 {
		return equal, nil
	}
	c.key = memory.AppendShort(c.key[:shared], p[:rest])
	// The code comes from the block, since loading bytes that were just stored would stall the processor.
	return codeFrom(shared, p[:rest]), nil
}

// readHead reads the numbers at the start of a record, and returns what follows them.
func (c *cursor) readHead(p []byte) (shared, rest, valueLen int, _ []byte) {
	shared, p = uvarint(p)
	rest, p = uvarint(p)
	valueLen, p = uvarint(p)
	if c.count = 1; rest&1 != 0 {
		c.count, p = uvarint(p)
	}
	return shared, rest >> 1, valueLen, p
}

func uvarint(p []byte) (int, []byte) {
	n, size := binary.Uvarint(p)
	return int(n), p[size:]
}

// nextBlock is next for a block's first record, which has its whole key.
func (c *cursor) nextBlock() (code, error) {
	if c.at == c.end {
		return exhausted, nil
	}
	if c.long.length == 0 && cap(c.key) > cap(c.keyBuffer) {
		c.keyBuffer = c.key // Appending has moved the key to a larger array.
	}
	length, err := c.blockLength()
	if length > blockSize {
		return c.nextLong(length)
	}
	if err == nil {
		err = c.loadBlock(length)
	}
	if err != nil {
		return exhausted, err
	}
	shared, rest, valueLen, p := c.readHead(c.payload)
	c.key, c.long = append(slices.Grow(c.keyBuffer[:0], 2*memory.Short), p[:shared+rest]...), longRecord{}
	c.valueAt = len(c.payload) - len(p) + len(c.key)
	c.valueEnd = c.valueAt + valueLen
	if rest == 0 {
		return equal, nil
	}
	return codeFrom(shared, c.key[shared:]), nil
}
