package codec

import (
	"bytes"
	"encoding/binary"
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

// bgzipSizeField starts the extra field in which bgzip gives a member's size, less one.
const bgzipSizeField = "BC\x02\x00"

func isBgzipData(extra []byte) bool {
	const ofEndMarker = "\x1b\x00"
	return hasPrefix(extra, bgzipSizeField) && !hasPrefix(extra, bgzipSizeField+ofEndMarker)
}

func newGzipDecoder() decoder { return new(gzipDecoder) }

func (d *gzipDecoder) open(src *source) (io.Reader, error) {
	if err := src.afford(inflateMemory); err != nil {
		return nil, err
	}
	return &d.member, d.reset(src.Reader)
}

func (d *gzipDecoder) reset(packed io.Reader) error {
	err := d.member.Reset(packed)
	d.member.Multistream(false)
	d.inBgzip = isBgzipData(d.member.Extra)
	return err
}

// measure goes by bgzip's header, and by the plain size with which any member ends.
func (d *gzipDecoder) measure(src *source, _ int64, take func(packed int, plain int64) bool) bool {
	const withExtra, extraAt, sizeAt, headerSize = "\x1f\x8b\x08\x04", 12, 16, 18
	head := src.peekUpTo(headerSize)
	if len(head) < headerSize || !hasPrefix(head, withExtra) || !hasPrefix(head[extraAt:], bgzipSizeField) {
		return false
	}
	size := int(binary.LittleEndian.Uint16(head[sizeAt:])) + 1
	member, err := src.peek(size)
	return err == nil && size > headerSize && take(size, int64(binary.LittleEndian.Uint32(member[size-4:])))
}

func (d *gzipDecoder) decodeAll(packed, plain []byte) (_ []byte, err error) {
	for members := bytes.NewReader(packed); members.Len() > 0; {
		if err := d.reset(members); err != nil {
			return nil, err
		}
		for err = nil; err == nil; {
			if len(plain) == cap(plain) {
				return nil, ErrTooLarge
			}
			var n int
			n, err = d.member.Read(plain[len(plain):cap(plain)])
			plain = plain[:len(plain)+n]
		}
		if !isEnd(err) {
			return nil, err
		}
	}
	return plain, nil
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
