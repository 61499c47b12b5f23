package codec

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"runtime"
	"slices"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// The container is parsed here and only LZMA2 is left to the library, whose own
// reader allocates any dictionary that a block asks for and ends cleanly on a
// file that is cut between blocks.

const (
	xzMagic      = "\xfd7zXZ\x00"
	xzHeaderSize = 12 // and the footer's

	xzOverhead        = 512 * kib
	xzUsualDictionary = 8 * mib
)

var errXZBlockHeader = errors.New("a block's header is damaged")

// An xzBlock is what a block's header says. A size is -1 if it is not stated.
type xzBlock struct {
	headerSize, packedSize, plainSize, dictionary int64
}

func xzBlockHeaderSize(first byte) int { return (int(first) + 1) * 4 }

func parseXZBlock(header []byte) (xzBlock, error) {
	const filterCount, reserved, hasPackedSize, hasPlainSize = 0x03, 0x3c, 0x40, 0x80
	if len(header) < 8 || !endsWithCRC(header) || header[1]&reserved != 0 {
		return xzBlock{}, errXZBlockHeader
	}
	flags, fields := header[1], header[2:len(header)-4]
	size := func(flag byte) int64 {
		if flags&flag == 0 {
			return -1
		}
		v, n := binary.Uvarint(fields)
		if n <= 0 || n > 9 {
			fields = nil
			return -1
		}
		fields = fields[n:]
		return int64(v)
	}
	b := xzBlock{headerSize: int64(len(header)), packedSize: size(hasPackedSize), plainSize: size(hasPlainSize)}
	if len(fields) < 3 {
		return b, errXZBlockHeader
	}
	if flags&filterCount != 0 || !hasPrefix(fields, "\x21\x01") {
		return b, errFilter
	}
	var err error
	if b.dictionary, err = lzma.DecodeDictCap(fields[2]); err != nil || !allZero(fields[3:]) {
		return b, errXZBlockHeader
	}
	if b.plainSize >= 0 {
		b.dictionary = min(b.dictionary, max(b.plainSize, lzma.MinDictCap))
	}
	return b, nil
}

func endsWithCRC(b []byte) bool {
	body := b[:len(b)-4]
	return crc32.ChecksumIEEE(body) == binary.LittleEndian.Uint32(b[len(body):])
}

func allZero(b []byte) bool { return len(bytes.TrimLeft(b, "\x00")) == 0 }

func xzMemory(head []byte) int64 {
	if len(head) > xzHeaderSize {
		header := head[xzHeaderSize:]
		if b, err := parseXZBlock(header[:min(len(header), xzBlockHeaderSize(header[0]))]); err == nil {
			return xzOverhead + b.dictionary
		}
	}
	return xzOverhead + xzUsualDictionary
}

// An xzDecoder's members are streams.
type xzDecoder struct {
	src   *source
	flags [2]byte
	check hash.Hash // nil if the stream has none

	block      xzBlock
	data       io.Reader // nil between blocks
	dataOffset int64
	plainSize  int64

	// What the index must say, in constant space.
	blocks      uint64
	recordsSize int64
	recordsCRC  uint32
}

func newXZDecoder() decoder { return new(xzDecoder) }

func (d *xzDecoder) open(src *source) (io.Reader, error) {
	header, err := src.take(xzHeaderSize)
	if err != nil {
		return nil, err
	}
	flags := header[len(xzMagic):]
	if !endsWithCRC(flags) {
		return nil, errors.New("the stream's header is damaged")
	}
	*d = xzDecoder{src: src, flags: [2]byte(flags), block: d.block}
	switch binary.BigEndian.Uint16(flags) {
	case uint16(xz.None):
	case uint16(xz.CRC32):
		d.check = crc32.NewIEEE()
	case uint16(xz.CRC64):
		d.check = crc64.New(crc64.MakeTable(crc64.ECMA))
	case uint16(xz.SHA256):
		d.check = sha256.New()
	default:
		return nil, errors.New("the stream has an unknown kind of checksum")
	}
	return d, nil
}

func (d *xzDecoder) Read(p []byte) (int, error) {
	if d.data == nil {
		first, err := d.src.peek(1)
		if err != nil {
			return 0, err
		}
		if first[0] == 0 {
			if err := d.endStream(); err != nil {
				return 0, cutIfEnd(err)
			}
			return 0, io.EOF
		}
		if err := d.startBlock(xzBlockHeaderSize(first[0])); err != nil {
			return 0, cutIfEnd(err)
		}
	}
	n, err := d.data.Read(p)
	d.plainSize += int64(n)
	if d.check != nil {
		d.check.Write(p[:n])
	}
	if isEnd(err) {
		err = d.endBlock()
	}
	return n, err
}

func (d *xzDecoder) startBlock(headerSize int) error {
	header, err := d.src.take(headerSize)
	if err != nil {
		return err
	}
	// The library cannot reuse a dictionary, and two large ones must not be held at once.
	if d.block.dictionary >= xzUsualDictionary {
		runtime.GC()
	}
	if d.block, err = parseXZBlock(header); err != nil {
		return err
	}
	if err := d.src.afford(xzOverhead + d.block.dictionary); err != nil {
		return err
	}
	d.dataOffset, d.plainSize = d.src.offset(), 0
	d.data, err = lzma.Reader2Config{DictCap: int(d.block.dictionary)}.NewReader2(d.src.Reader)
	return err
}

func (d *xzDecoder) endBlock() error {
	d.data = nil
	packedSize := d.src.offset() - d.dataOffset
	var sum []byte
	if d.check != nil {
		sum = d.check.Sum(nil)
		d.check.Reset()
		if len(sum) != sha256.Size {
			slices.Reverse(sum) // CRCs are stored little-endian
		}
	}
	padding := int(-packedSize & 3)
	tail, err := d.src.take(padding + len(sum))
	switch {
	case err != nil:
		return err
	case !allZero(tail[:padding]) || !bytes.Equal(tail[padding:], sum):
		return errors.New("a block's checksum is wrong")
	case d.block.packedSize >= 0 && d.block.packedSize != packedSize, d.block.plainSize >= 0 && d.block.plainSize != d.plainSize:
		return errors.New("a block's size differs from its header's")
	}
	record := binary.AppendUvarint(nil, uint64(d.block.headerSize+packedSize+int64(len(sum))))
	record = binary.AppendUvarint(record, uint64(d.plainSize))
	d.blocks++
	d.recordsSize += int64(len(record))
	d.recordsCRC = crc32.Update(d.recordsCRC, crc32.IEEETable, record)
	return nil
}

// endStream checks the index and the footer against the blocks read, and skips the stream's padding.
func (d *xzDecoder) endStream() error {
	index, records := crc32.NewIEEE(), crc32.NewIEEE()
	count := binary.AppendUvarint([]byte{0}, d.blocks)
	if err := d.expect(count); err != nil {
		return err
	}
	index.Write(count)
	if _, err := io.CopyN(io.MultiWriter(index, records), d.src.Reader, d.recordsSize); err != nil {
		return err
	}
	if records.Sum32() != d.recordsCRC {
		return errXZIndex
	}

	size := int64(len(count)) + d.recordsSize
	tail := make([]byte, -size&3)
	index.Write(tail)
	tail = binary.LittleEndian.AppendUint32(tail, index.Sum32())
	footer := append(binary.LittleEndian.AppendUint32(nil, uint32((size+3)/4)), d.flags[:]...)
	tail = binary.LittleEndian.AppendUint32(tail, crc32.ChecksumIEEE(footer))
	if err := d.expect(slices.Concat(tail, footer, []byte("YZ"))); err != nil {
		return err
	}

	for hasPrefix(d.src.peekUpTo(4), "\x00\x00\x00\x00") {
		if _, err := d.src.Discard(4); err != nil {
			return err
		}
	}
	return nil
}

var errXZIndex = errors.New("the index or footer does not match the blocks")

func (d *xzDecoder) expect(want []byte) error {
	got, err := d.src.take(len(want))
	if err == nil && !bytes.Equal(got, want) {
		return errXZIndex
	}
	return err
}

func xzEncoder(dictionary int) func() encoder {
	return func() encoder {
		return func(w io.Writer) (io.WriteCloser, error) { return &xzStream{out: w, dictionary: dictionary}, nil }
	}
}

// xzPerDictionaryByte is what an encoder holds: the byte, and a link to the last place with its hash.
const xzPerDictionaryByte = 5

// setXZLevel takes the dictionary of the xz command's preset. The library has no other setting that pays.
func setXZLevel(c *Codec, level int) {
	dictionary := []int{256 * kib, 1 * mib, 2 * mib, 4 * mib, 4 * mib, 8 * mib, 8 * mib, 16 * mib, 32 * mib, 64 * mib}[level]
	c.newEncoder, c.writeMemory = xzEncoder(dictionary), int64(12*mib+xzPerDictionaryByte*dictionary)
}

// An xzStream sizes its dictionary by the first piece, which is the only one if it is
// short. The library cannot reuse a dictionary, and a full one costs more than a small part does.
type xzStream struct {
	out        io.Writer
	dictionary int
	stream     *xz.Writer
}

func (x *xzStream) Write(p []byte) (_ int, err error) {
	if x.stream == nil {
		config := xz.WriterConfig{DictCap: x.dictionary}
		if len(p) < pieceSize {
			config.DictCap = max(len(p), 4*kib)
		}
		makeRoom(xzPerDictionaryByte * int64(config.DictCap))
		if x.stream, err = config.NewWriter(x.out); err != nil {
			return 0, err
		}
	}
	return x.stream.Write(p)
}

func (x *xzStream) Close() error {
	if _, err := x.Write(nil); err != nil {
		return err
	}
	return x.stream.Close()
}
