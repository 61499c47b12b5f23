package codec

import (
	"encoding/binary"
	"io"

	"github.com/pierrec/lz4/v4"
)

const (
	lz4Magic       = "\x04\x22\x4d\x18"
	lz4LegacyMagic = "\x02\x21\x4c\x18" // lz4 -l: blocks of 8 MiB, no end mark, no checksum
	lz4LegacyBlock = 8 * mib
	lz4Overhead    = 512 * kib
)

// Bits of the byte that follows a frame's magic.
const (
	lz4HasDictionary   = 1 << 0
	lz4HasChecksum     = 1 << 2
	lz4HasSize         = 1 << 3
	lz4BlockChecksums  = 1 << 4
	lz4BlocksStandFree = 1 << 5
)

// lz4Memory counts a compressed block, a plain one and, where blocks are linked, the one before.
func lz4Memory(head []byte) int64 {
	head, _ = afterSkippableFrames(head)
	if hasPrefix(head, lz4LegacyMagic) {
		return lz4Overhead + 3*lz4LegacyBlock // the library takes legacy blocks as linked
	}
	if len(head) < 6 {
		return lz4Overhead + 2*4*mib
	}
	block := int64(256) << (2 * (head[5] >> 4 & 7))
	if head[4]&lz4BlocksStandFree == 0 {
		return lz4Overhead + 4*block
	}
	return lz4Overhead + 2*block
}

type lz4Decoder struct {
	frames *lz4.Reader
	frame  frameReader
	flags  byte
}

func newLZ4Decoder() decoder { return &lz4Decoder{frames: lz4.NewReader(nil)} }

func (d *lz4Decoder) open(src *source) (io.Reader, error) {
	// Every frame is longer than this, but for an empty legacy one.
	head, err := src.peek(7)
	switch {
	case isSkippableFrame(head):
		return skipFrame(src)
	case hasPrefix(head, lz4LegacyMagic):
		d.frame = frameReader{src: src, left: len(lz4LegacyMagic), section: d.nextLegacyBlock}
	case err != nil:
		return nil, err
	default:
		d.flags = head[4]
		d.frame = frameReader{src: src, left: len(head) + d.ifSet(lz4HasSize, 8) + d.ifSet(lz4HasDictionary, 4), section: d.nextBlock}
	}
	if err := src.afford(lz4Memory(head)); err != nil {
		return nil, err
	}
	d.frames.Reset(&d.frame)
	return d.frames, nil
}

func (d *lz4Decoder) ifSet(flag byte, size int) int {
	if d.flags&flag == 0 {
		return 0
	}
	return size
}

func (d *lz4Decoder) nextBlock() (size int, last bool, err error) {
	b, err := d.frame.src.peek(4)
	if err != nil {
		return 0, false, err
	}
	const stored = 1 << 31
	header := binary.LittleEndian.Uint32(b)
	if header == 0 {
		return 4 + d.ifSet(lz4HasChecksum, 4), true, nil
	}
	return 4 + int(header&^stored) + d.ifSet(lz4BlockChecksums, 4), false, nil
}

// nextLegacyBlock ends the frame with the file, or at a number too large for a length: the next magic.
func (d *lz4Decoder) nextLegacyBlock() (size int, last bool, err error) {
	b, err := d.frame.src.Peek(4)
	if len(b) == 0 && isEnd(err) {
		return 0, true, nil
	} else if err != nil {
		return 0, false, cutIfEnd(err)
	}
	size = int(binary.LittleEndian.Uint32(b))
	if size > lz4.CompressBlockBound(lz4LegacyBlock) {
		return 0, true, nil
	}
	return 4 + size, false, nil
}

// lz4Effort is the library's name for a level. As in the lz4 command, the first is the fast way.
func lz4Effort(level int) lz4.CompressionLevel {
	if level == 1 {
		return lz4.Fast
	}
	return lz4.Level1 << (level - 1)
}

func lz4Levels(at func(level int) func() encoder) levels {
	return levels{1, 9, func(c *Codec, level int) {
		c.newEncoder = at(level)
		if lz4Effort(level) != lz4.Fast {
			c.writeMemory += 1 * mib // the tables of the slow search
		}
	}}
}

func lz4Encoder(level int) func() encoder {
	return func() encoder {
		stream := lz4.NewWriter(nil)
		return func(w io.Writer) (io.WriteCloser, error) {
			stream.Reset(w)
			return stream, stream.Apply(lz4.BlockSizeOption(lz4.Block256Kb), lz4.CompressionLevelOption(lz4Effort(level)))
		}
	}
}
