package codec

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

const (
	inflateMemory       = 384 * kib
	defaultDeflateLevel = gzip.DefaultCompression
)

type gzipDecoder struct {
	member gzip.Reader
	// inBgzip is set if the latest member is a block of bgzip's, and not the empty one that ends its files.
	inBgzip bool
}

// isBgzipData looks for the extra field in which bgzip gives a block's size, less one.
func isBgzipData(extra []byte) bool {
	const sizeField, ofEndMarker = "BC\x02\x00", "\x1b\x00"
	return hasPrefix(extra, sizeField) && !hasPrefix(extra, sizeField+ofEndMarker)
}

func newGzipDecoder() decoder { return new(gzipDecoder) }

func (d *gzipDecoder) open(src *source) (io.Reader, error) {
	if err := src.afford(inflateMemory); err != nil {
		return nil, err
	}
	err := d.member.Reset(src.Reader)
	d.member.Multistream(false)
	d.inBgzip = isBgzipData(d.member.Extra)
	return &d.member, err
}

func gzipEncoder(level int) func() encoder {
	return func() encoder { return reusing(gzip.NewWriterLevel(nil, level)) }
}

type zlibDecoder struct{ stream io.Reader }

func isZlibHeader(head []byte) bool {
	const method, deflate = 0x8f, 8
	return len(head) >= 2 && head[0]&method == deflate && (int(head[0])<<8|int(head[1]))%31 == 0
}

// startsAsZlib decodes the head, since the header's two bytes prove little: "x^" is one.
func startsAsZlib(c *Codec, head []byte) bool {
	if !isZlibHeader(head) || utf8.Valid(head) {
		return false
	}
	z := c.newReader(HeadSize, c.ReadMemory(head))
	z.reset(io.MultiReader(bytes.NewReader(head), pastHead{}))
	n, err := io.Copy(io.Discard, z)
	const convincing = 256 // bytes, from a stream that does not end within the head
	isWhole := z.started && z.member == nil
	return errors.Is(err, errPastHead) && (isWhole || n >= convincing)
}

var errPastHead = errors.New("the data goes on past the head")

// pastHead stands for the part of a file that is out of sight.
type pastHead struct{}

func (pastHead) Read([]byte) (int, error) { return 0, errPastHead }

func newZlibDecoder() decoder { return new(zlibDecoder) }

func (d *zlibDecoder) open(src *source) (io.Reader, error) {
	err := src.afford(inflateMemory)
	if err != nil {
		return nil, err
	}
	const hasDictionary = 0x20
	if head := src.peekUpTo(2); isZlibHeader(head) && head[1]&hasDictionary != 0 {
		return nil, errDictionary
	}
	if used, ok := d.stream.(zlib.Resetter); ok {
		return d.stream, used.Reset(src.Reader, nil)
	}
	d.stream, err = zlib.NewReader(src.Reader)
	return d.stream, err
}

func zlibEncoder(level int) func() encoder {
	return func() encoder { return reusing(zlib.NewWriterLevel(nil, level)) }
}
