package codec

import (
	"bufio"
	"errors"
	"io"
)

// A bzip2Block decodes one bzip2 block at any bit position, by showing it to
// the library as the start of a stream. The library takes in a whole block
// before it gives the first byte, and checks the block's checksum before it
// asks for more input; the feed refuses that request.
type bzip2Block struct {
	file    *bitFile
	stream  bzip2Decoder
	shifted shiftReader
	feed    blockFeed

	first  [1]byte // the byte that open had to read
	unread []byte

	checksum uint32 // as the block states it
	next     int64  // the position of the marker after the block
}

var errBlockDone = errors.New("the block is done")

type blockFeed struct {
	*bufio.Reader
	stopped bool
}

// Discard is the library's first call whenever it wants more bits.
func (f *blockFeed) Discard(n int) (int, error) {
	if f.stopped {
		return 0, errBlockDone
	}
	return f.Reader.Discard(n)
}

func newBzip2Block(file *bitFile) *bzip2Block {
	return &bzip2Block{file: file, feed: blockFeed{Reader: bufio.NewReader(nil)}}
}

// open takes in the block whose marker is at pos. It succeeds if the block is
// well formed and ends exactly at another marker, which rules out a chance
// marker. The checksum is left to Read.
func (d *bzip2Block) open(pos int64) error {
	d.checksum = d.file.checksumAt(pos)
	d.shifted = shiftReader{prefix: "BZh9", file: d.file, pos: pos}
	d.feed.Reset(&d.shifted)
	d.feed.stopped = false
	if err := d.stream.reset(&d.feed); err != nil {
		return err
	}
	if _, err := io.ReadFull(&d.stream, d.first[:]); err != nil {
		return cutIfEnd(err)
	}
	d.unread, d.feed.stopped = d.first[:], true

	var marker uint64
	d.next, marker = d.file.markerUpTo(pos + 8*(d.stream.library.InputOffset-streamHeader))
	switch {
	case d.next+markerBits+checksumBits > 8*d.file.size+7:
		return io.ErrUnexpectedEOF
	case marker == 0:
		return errors.New("a block is followed by neither a block nor the end of its stream")
	}
	return nil
}

// Read gives io.EOF once the block has passed its checksum.
func (d *bzip2Block) Read(p []byte) (int, error) {
	if len(d.unread) > 0 {
		n := copy(p, d.unread)
		d.unread = d.unread[n:]
		return n, nil
	}
	n, err := d.stream.Read(p)
	if errors.Is(err, errBlockDone) {
		return n, io.EOF
	}
	return n, cutIfEnd(err)
}
