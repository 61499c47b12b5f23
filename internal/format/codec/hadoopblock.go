package codec

import (
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

// Hadoop frames Snappy and LZ4 alike. A block is its plain length, then chunks
// (a length and bare compressed data) until that much has been decoded. A block
// of length 0 stands for empty input. There is no magic and no checksum.

const (
	hadoopUsualChunk   = 256 * kib // Hadoop's buffer, unless it was configured otherwise
	hadoopLargestChunk = 128 * mib
	hadoopBlockMemory  = 1 * mib

	snappyStreamMagic = "\xff\x06\x00\x00sNaPpY"
)

var errChunkLength = errors.New("a chunk's length does not fit its block")

// A hadoopDecoder's members are blocks.
type hadoopDecoder struct {
	// room returns a size that the chunk's plain bytes fit, if they are at most left.
	room   func(chunk []byte, left int) (int, error)
	decode func(dst, chunk []byte) (int, error)

	src          *source
	left         int // plain bytes of the block that are still to be decoded
	chunk, plain []byte
	unread       []byte
}

func newHadoopSnappyDecoder() decoder {
	return &hadoopDecoder{
		room: func(chunk []byte, _ int) (int, error) { return snappy.DecodedLen(chunk) },
		decode: func(dst, chunk []byte) (int, error) {
			plain, err := snappy.Decode(dst, chunk)
			return len(plain), err
		},
	}
}

func newHadoopLZ4Decoder() decoder {
	return &hadoopDecoder{
		room: func(chunk []byte, left int) (int, error) {
			if left <= hadoopUsualChunk {
				return left, nil
			}
			return lz4PlainSize(chunk), nil
		},
		decode: func(dst, chunk []byte) (int, error) { return lz4.UncompressBlock(chunk, dst) },
	}
}

// lz4PlainSize adds up the lengths in a bare LZ4 block, which does not state their sum.
func lz4PlainSize(block []byte) (size int) {
	at := 0
	length := func(nibble byte) int {
		n := int(nibble)
		for more := nibble == 15; more && at < len(block); at++ {
			n += int(block[at])
			more = block[at] == 255
		}
		return n
	}
	const offsetSize, shortestMatch = 2, 4
	for at < len(block) {
		token := block[at]
		at++
		literals := length(token >> 4)
		size += literals
		if at += literals; at < len(block) {
			at += offsetSize
			size += shortestMatch + length(token&15)
		}
	}
	return size
}

func (d *hadoopDecoder) open(src *source) (_ io.Reader, err error) {
	switch head := src.peekUpTo(len(snappyStreamMagic)); {
	case hasPrefix(head, snappyStreamMagic):
		return nil, errors.New("it is in Snappy's stream format, not Hadoop's")
	case hasPrefix(head, lz4Magic):
		return nil, errors.New("it is in the lz4 tool's format, not Hadoop's")
	}
	d.src, d.unread = src, nil
	d.left, err = d.readLength()
	return d, err
}

func (d *hadoopDecoder) readLength() (int, error) {
	b, err := d.src.take(4)
	if err != nil {
		return 0, err
	}
	n := binary.BigEndian.Uint32(b)
	if n > math.MaxInt32 {
		return 0, errors.New("a length is negative")
	}
	return int(n), nil
}

func (d *hadoopDecoder) Read(p []byte) (int, error) {
	if len(d.unread) == 0 {
		if d.left == 0 {
			return 0, io.EOF
		}
		if err := d.nextChunk(); err != nil {
			return 0, cutIfEnd(err)
		}
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

func (d *hadoopDecoder) nextChunk() error {
	size, err := d.readLength()
	if err != nil {
		return err
	}
	// Snappy's worst case, which is worse than LZ4's.
	if size == 0 || size > 32+d.left+d.left/6 {
		return errChunkLength
	}
	// Text read as a length is above this, and should not be answered with a call for more memory.
	if size > hadoopLargestChunk {
		return errors.New("a chunk's length is over 128 MiB")
	}
	if err := d.resize(&d.chunk, size); err != nil {
		// Ask for the plain bytes too, so that one increase is enough.
		return &MemoryError{Need: sourceBuffer + int64(size+max(cap(d.plain), min(d.left, hadoopLargestChunk)))}
	}
	if _, err := io.ReadFull(d.src.Reader, d.chunk); err != nil {
		return err
	}
	room, err := d.room(d.chunk, d.left)
	if err != nil {
		return err
	} else if room > d.left {
		return errChunkLength
	}
	if err := d.resize(&d.plain, room); err != nil {
		return err
	}
	n, err := d.decode(d.plain, d.chunk)
	if err != nil {
		return err
	}
	d.unread, d.left = d.plain[:n], d.left-n
	return nil
}

// resize sets the length of one of the two buffers, if the memory allows.
func (d *hadoopDecoder) resize(buffer *[]byte, size int) error {
	if size > cap(*buffer) {
		if err := d.src.afford(int64(cap(d.chunk) + cap(d.plain) - cap(*buffer) + size)); err != nil {
			return err
		}
		*buffer = make([]byte, size)
	}
	*buffer = (*buffer)[:size]
	return nil
}

// A hadoopEncoder makes a block of one chunk from each Write.
type hadoopEncoder struct {
	bound  func(plain int) int
	encode func(dst, plain []byte) (int, error)

	w     io.Writer
	block []byte
	wrote bool
}

func newHadoopSnappyEncoder() encoder {
	encode := func(dst, plain []byte) (int, error) { return len(snappy.Encode(dst, plain)), nil }
	return (&hadoopEncoder{bound: snappy.MaxEncodedLen, encode: encode}).start
}

func hadoopLZ4Encoder(level int) func() encoder {
	return func() encoder {
		compress := new(lz4.Compressor).CompressBlock
		if effort := lz4Effort(level); effort != lz4.Fast {
			compress = (&lz4.CompressorHC{Level: effort}).CompressBlock
		}
		encode := func(dst, plain []byte) (int, error) { return compress(plain, dst) }
		return (&hadoopEncoder{bound: lz4.CompressBlockBound, encode: encode}).start
	}
}

func (e *hadoopEncoder) start(w io.Writer) (io.WriteCloser, error) {
	e.w, e.wrote = w, false
	return e, nil
}

func (e *hadoopEncoder) Write(p []byte) (int, error) {
	const lengths = 8
	if size := lengths + e.bound(len(p)); size > len(e.block) {
		e.block = make([]byte, size)
	}
	n, err := e.encode(e.block[lengths:], p)
	if err != nil {
		return 0, err
	}
	binary.BigEndian.PutUint32(e.block, uint32(len(p)))
	binary.BigEndian.PutUint32(e.block[4:], uint32(n))
	e.wrote = true
	if _, err := e.w.Write(e.block[:lengths+n]); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (e *hadoopEncoder) Close() (err error) {
	if !e.wrote {
		_, err = e.w.Write(make([]byte, 4))
	}
	return err
}
