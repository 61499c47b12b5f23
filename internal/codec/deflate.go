package codec

import (
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

const inflateMemory = 384 * kib

type gzipDecoder struct{ member gzip.Reader }

func newGzipDecoder() decoder { return new(gzipDecoder) }

func (d *gzipDecoder) open(src *source) (io.Reader, error) {
	if err := src.afford(inflateMemory); err != nil {
		return nil, err
	}
	err := d.member.Reset(src.Reader)
	d.member.Multistream(false)
	return &d.member, err
}

func newGzipEncoder() encoder {
	stream := gzip.NewWriter(nil)
	return func(w io.Writer) (io.WriteCloser, error) {
		stream.Reset(w)
		return stream, nil
	}
}

type zlibDecoder struct{ stream io.Reader }

func newZlibDecoder() decoder { return new(zlibDecoder) }

func (d *zlibDecoder) open(src *source) (io.Reader, error) {
	err := src.afford(inflateMemory)
	if err != nil {
		return nil, err
	}
	if used, ok := d.stream.(zlib.Resetter); ok {
		return d.stream, used.Reset(src.Reader, nil)
	}
	d.stream, err = zlib.NewReader(src.Reader)
	return d.stream, err
}

func newZlibEncoder() encoder {
	stream := zlib.NewWriter(nil)
	return func(w io.Writer) (io.WriteCloser, error) {
		stream.Reset(w)
		return stream, nil
	}
}
