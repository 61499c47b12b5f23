package codec

import (
	"bytes"
	"slices"
)

// A BlockCoder decodes and encodes many small, whole streams, as SequenceFiles
// hold them, with one set of buffers. It is not safe for concurrent use.
type BlockCoder struct {
	codec  *Codec
	memory int64

	reader *Reader
	in     bytes.Reader
	probe  [1]byte

	encoder encoder
	out     appender
}

// NewBlockCoder returns a coder whose decoder holds at most memory bytes.
// Its encoder holds WriteMemory. Each is made on first use.
func (c *Codec) NewBlockCoder(memory int64) *BlockCoder {
	return &BlockCoder{codec: c, memory: memory}
}

// Decode appends the plain bytes of src to dst. It returns ErrTooLarge, without
// making room for them, if they are more than limit.
func (b *BlockCoder) Decode(dst, src []byte, limit int) ([]byte, error) {
	if b.reader == nil {
		b.reader = b.codec.newReader(16*kib, b.memory)
	}
	b.in.Reset(src)
	b.reader.reset(&b.in)
	for start := len(dst); ; {
		allowed := limit - (len(dst) - start)
		var n int
		var err error
		if room := min(cap(dst)-len(dst), allowed); room > 0 {
			n, err = b.reader.Read(dst[len(dst) : len(dst)+room])
			dst = dst[:len(dst)+n]
		} else if n, err = b.reader.Read(b.probe[:]); n > 0 {
			if allowed <= 0 {
				return nil, ErrTooLarge
			}
			grown := make([]byte, 0, len(dst)+min(max(len(dst), 2*len(src), 256), allowed))
			dst = append(append(grown, dst...), b.probe[0])
		}
		if isEnd(err) {
			return dst, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// Encode appends src to dst as one whole stream.
func (b *BlockCoder) Encode(dst, src []byte) ([]byte, error) {
	if err := b.codec.checkWritable(); err != nil {
		return nil, err
	}
	if b.encoder == nil {
		b.encoder = b.codec.newEncoder()
	}
	b.out = dst
	defer func() { b.out = nil }()
	stream, err := b.encoder(&b.out)
	if err != nil {
		return nil, err
	}
	for piece := range slices.Chunk(src, pieceSize) {
		if _, err := stream.Write(piece); err != nil {
			return nil, err
		}
	}
	if err := stream.Close(); err != nil {
		return nil, err
	}
	return b.out, nil
}

type appender []byte

func (a *appender) Write(p []byte) (int, error) {
	*a = append(*a, p...)
	return len(p), nil
}
