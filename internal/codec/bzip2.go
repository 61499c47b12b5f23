package codec

import (
	"errors"
	"io"

	"github.com/dsnet/compress/bzip2"
)

const (
	// bzip2Memory is for the largest blocks whatever the header says: a split
	// in the middle of a file sees no header, and streams may differ.
	bzip2Memory = 12 * mib

	// bzip2WriteLevel gives blocks of 200 kB. Sorting a block takes some 30 times its size.
	bzip2WriteLevel = 2
)

// bzip2Signatures lists a header of each level, followed by a block or by the end of the stream.
func bzip2Signatures() (signatures []string) {
	for _, level := range "987654321" {
		header := "BZh" + string(level)
		signatures = append(signatures, header+"\x31\x41\x59\x26\x53\x59", header+"\x17\x72\x45\x38\x50\x90")
	}
	return signatures
}

// A bzip2Decoder's one member is the whole file, as the library reads and checks every stream.
type bzip2Decoder struct {
	library  bzip2.Reader
	finished bool
}

func newBzip2Decoder() decoder { return new(bzip2Decoder) }

func (d *bzip2Decoder) open(src *source) (io.Reader, error) {
	if err := src.afford(bzip2Memory); err != nil {
		return nil, err
	}
	return d, d.reset(src.Reader)
}

func (d *bzip2Decoder) reset(r io.Reader) error {
	// The library's Reset keeps what is unread of a block, and would return it first.
	if !d.finished {
		d.library = bzip2.Reader{}
	}
	d.finished = false
	return d.library.Reset(r)
}

func (d *bzip2Decoder) Read(p []byte) (int, error) {
	n, err := d.library.Read(p)
	d.finished = isEnd(err) || errors.Is(err, errBlockDone)
	return n, err
}

func newBzip2Encoder() encoder {
	stream, err := bzip2.NewWriter(nil, &bzip2.WriterConfig{Level: bzip2WriteLevel})
	return func(w io.Writer) (io.WriteCloser, error) {
		if err != nil {
			return nil, err
		}
		return stream, stream.Reset(w)
	}
}
