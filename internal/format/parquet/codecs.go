package parquet

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/mrstream/mrstream/internal/format/codec"
)

// The codecs, by their numbers in a file.
const (
	uncompressed = iota
	snappyCodec
	gzipCodec
	lzoCodec
	brotliCodec
	hadoopLZ4Codec
	zstdCodec
	lz4Codec
)

const (
	// streamStep is how much of a streamed page is decompressed at once.
	streamStep = 32 << 10
	// zstdBlockMemory is what the decoder of whole pages holds.
	zstdBlockMemory = 512 << 10
)

// shared is what all the columns of a printer use.
type shared struct {
	budget budget
	zstd   *zstd.Decoder
	// allowanceCost is how much the limit must grow to add a byte to each column's allowance.
	allowanceCost int64
}

// A method is the ways to decompress one page.
type method struct {
	// block, if set, is the faster one. It returns how much of dst it has filled.
	block func(dst, src []byte) (int, error)
	// stream holds streamMemory, however long the page is.
	stream       func() io.Reader
	streamMemory int64
}

// decompress returns a window on the size bytes that the rest of the page stands for. They are all
// in room if whole is set, or if that takes no more than the column's allowance.
func (r *pageReader) decompress(codecNumber, size int, room *buffer, whole bool) window {
	plain := window{room: room, at: &r.at, step: streamStep}
	if size == 0 {
		return plain
	}
	m := r.methodFor(codecNumber, size)
	extra := int64(r.body.left) // what the block method takes beside what must be held anyway
	if !whole {
		extra += int64(size)
	}
	if m.block != nil && extra <= max(r.allowance, m.streamMemory) {
		stored := r.body.note(r.stored.take(r.body.left))
		r.checkSum()
		plain.data = room.resize(size, nil)
		if n, err := m.block(plain.data[:size:size], stored); err != nil {
			plain.failToRead(err)
		} else if n != size {
			r.at.damaged("it states %d bytes, and has %d once decompressed", size, n)
		}
		return plain
	}
	r.budget.take(m.streamMemory)
	r.stream, r.streamMemory = m.stream(), m.streamMemory
	plain.from, plain.left = r.stream, int64(size)
	if whole || int64(size) <= max(r.allowance, m.streamMemory) {
		content := plain.take(size)
		r.finish(&plain)
		plain.data = content
	}
	return plain
}

func (r *pageReader) methodFor(codecNumber, size int) method {
	head := r.stored.peek(min(r.body.left, zstd.HeaderMaxSize))
	switch codecNumber {
	case uncompressed:
		return method{stream: func() io.Reader { return &r.body }}
	case snappyCodec:
		return method{snappyBlock, func() io.Reader { return r.newMatchReader(snappyElement, size) }, matchMemory}
	case gzipCodec:
		return r.streamOf("gzip", head, 0)
	case brotliCodec:
		return method{nil, func() io.Reader { return brotli.NewReader(&r.body) }, brotliMemory(head, size)}
	case zstdCodec:
		m := r.streamOf("zstd", head, 0)
		m.block = r.zstdBlock
		return m
	case hadoopLZ4Codec:
		// Under this number, early versions of Arrow wrote a bare block, and later ones a frame of one block.
		if len(head) >= 8 && int64(binary.BigEndian.Uint32(head)) <= int64(size) {
			if first := int64(binary.BigEndian.Uint32(head[4:])); first+8 <= int64(r.body.left) {
				return r.streamOf("hadoop-lz4", head, first+min(int64(size), 255*first))
			}
		}
		fallthrough
	case lz4Codec:
		block := func(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) }
		return method{block, func() io.Reader { return r.newMatchReader(lz4Element, size) }, matchMemory}
	case lzoCodec:
		r.at.unsupported("LZO compression")
	}
	r.at.unsupported("compression number %d", codecNumber)
	return method{}
}

func (r *pageReader) streamOf(name string, head []byte, extraMemory int64) method {
	c, _ := codec.Named(name)
	memory := c.ReadMemory(head) + extraMemory
	return method{stream: func() io.Reader { return c.NewReader(&r.body, memory) }, streamMemory: memory}
}

var errOtherSize = errors.New("its size is not the one that the page states")

func snappyBlock(dst, src []byte) (int, error) {
	// The library would allocate whatever the block states.
	if size, err := s2.DecodedLen(src); err != nil || size != len(dst) {
		return 0, errOtherSize
	}
	plain, err := s2.Decode(dst, src)
	return len(plain), err
}

func (s *shared) zstdBlock(dst, src []byte) (_ int, err error) {
	if s.zstd == nil {
		s.budget.take(zstdBlockMemory)
		// With a concurrency of 1 the library starts no goroutine, so it needs no Close.
		if s.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
			return 0, err
		}
	}
	plain, err := s.zstd.DecodeAll(src, dst[:0])
	return copy(dst, plain), err // It has moved only if the library wanted slack at the end.
}

// brotliMemory goes by the window that the first bits state. The library takes less for a short page.
func brotliMemory(head []byte, size int) int64 {
	const tables = 256 << 10
	bits := 17
	if len(head) > 0 && head[0]&1 == 1 {
		bits += int(head[0] >> 1 & 7)
	}
	return tables + min(1<<bits, 4*int64(size))
}
