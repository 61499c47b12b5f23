package codec

import (
	"io"

	"github.com/dsnet/compress/bzip2"
)

const (
	// bzip2Memory is for the largest blocks whatever the header says: a split
	// in the middle of a file sees no header, and streams may differ.
	bzip2Memory = 4 * mib

	// bzip2WriteLevel gives blocks of 200 kB. Sorting a block takes some 30 times its size.
	bzip2WriteLevel = 2
)

// bzip2OneBlock bytes always fit a block, though coding their runs can make five bytes of four.
func bzip2OneBlock(level int) int { return level*100_000*4/5 - 100 }

// bzip2Signatures lists a header of each level, followed by a block or by the end of the stream.
func bzip2Signatures() (signatures []string) {
	for _, level := range "987654321" {
		header := "BZh" + string(level)
		signatures = append(signatures, header+"\x31\x41\x59\x26\x53\x59", header+"\x17\x72\x45\x38\x50\x90")
	}
	return signatures
}

// A bzip2Decoder's members are streams.
type bzip2Decoder struct {
	bits    bitReader
	block   bzip2Block
	inBlock bool
	stream  streamSum
}

func newBzip2Decoder() decoder { return new(bzip2Decoder) }

func (d *bzip2Decoder) open(src *source) (io.Reader, error) {
	if err := src.afford(bzip2Memory); err != nil {
		return nil, err
	}
	d.bits, d.inBlock, d.stream = bitReader{from: src.Reader}, false, streamSum{}
	_, err := src.take(streamHeader)
	return d, err
}

func (d *bzip2Decoder) Read(p []byte) (int, error) {
	if !d.inBlock {
		if err := d.nextBlock(); err != nil {
			return 0, err
		}
	}
	n, err := d.block.Read(p)
	if isEnd(err) {
		d.inBlock, err = false, nil
	}
	return n, err
}

// nextBlock returns io.EOF at the end of a whole stream.
func (d *bzip2Decoder) nextBlock() error {
	switch d.bits.take(markerBits) {
	case blockMarker:
		err := d.block.load(&d.bits)
		d.inBlock = true
		d.stream.add(d.block.checksum)
		return err
	case endMarker:
		if uint32(d.bits.take(checksumBits)) != d.stream.sum {
			return d.bits.blame(errStreamChecksum)
		}
		return d.bits.blame(io.EOF)
	}
	return d.bits.blame(errNoMarker)
}

func bzip2Encoder(level int) func() encoder {
	return func() encoder {
		stream, err := bzip2.NewWriter(nil, &bzip2.WriterConfig{Level: level})
		return func(w io.Writer) (io.WriteCloser, error) {
			if err != nil {
				return nil, err
			}
			return stream, stream.Reset(w)
		}
	}
}

func setBzip2Level(c *Codec, level int) {
	c.newEncoder, c.writeMemory, c.sectionSize = bzip2Encoder(level), int64(level)*4*mib, bzip2OneBlock(level)
}
