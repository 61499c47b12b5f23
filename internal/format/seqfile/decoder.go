package seqfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"

	"github.com/mrstream/mrstream/internal/format/codec"
)

// wholeLimit is the size up to which a compressed stream is coded in one call,
// in reused buffers. It covers Hadoop's usual blocks. A longer stream gets a
// coder of its own, so that its bytes are never held twice.
const wholeLimit = 1 << 20

var (
	errDecodedShort = errors.New("its compressed data holds less than its lengths say")
	errDecodedLong  = errors.New("its compressed data holds more than its lengths say")
)

// A decoder is a cursor on the plain bytes of one compressed stream after
// another: a record's value, or a section of a block.
type decoder struct {
	cursor
	codec  *codec.Codec
	memory int64

	whole  *codec.BlockCoder // nil while there is a stream: memory is for one of them
	stream io.ReadCloser
	plain  []byte
	bytes  bytes.Reader
}

func newDecoder(c *codec.Codec, memory int64) *decoder {
	return &decoder{
		cursor: cursor{buffered: bufio.NewReaderSize(nil, bufferSize), errShort: errDecodedShort},
		codec:  c, memory: memory,
	}
}

// open starts on the next size bytes of file, which are known to decode to at
// least atLeast. The file's cursor must be left alone until finish.
func (d *decoder) open(file *cursor, size int, atLeast int64) error {
	if size > wholeLimit || atLeast > wholeLimit {
		d.openStream(io.LimitReader(file, int64(size)))
		return nil
	}
	compressed, err := file.take(size)
	if err != nil {
		return err
	}
	if d.whole == nil {
		d.release()
		d.whole = d.codec.NewBlockCoder(d.memory)
	}
	plain, err := d.whole.Decode(d.plain[:0], compressed, wholeLimit)
	if errors.Is(err, codec.ErrTooLarge) {
		d.bytes.Reset(compressed)
		d.openStream(&d.bytes)
		return nil
	} else if err != nil {
		return err
	}
	d.plain = plain
	d.bytes.Reset(plain)
	d.buffered.Reset(&d.bytes)
	return nil
}

func (d *decoder) openStream(compressed io.Reader) {
	d.release()
	d.stream = d.codec.NewReader(compressed, d.memory)
	d.buffered.Reset(d.stream)
}

// finish checks that nothing is left, which has a stream's checksum verified.
// Bytes from take do not outlive it.
func (d *decoder) finish() error {
	b, err := d.peek(1)
	if len(b) > 0 {
		return errDecodedLong
	}
	return err
}

// drain passes over what is left.
func (d *decoder) drain() error {
	if _, err := d.buffered.Discard(math.MaxInt); !isEnd(err) {
		return err
	}
	return nil
}

func (d *decoder) release() {
	if d.stream != nil {
		_ = d.stream.Close() // It only lets go of buffers.
	}
	d.whole, d.stream = nil, nil
}
