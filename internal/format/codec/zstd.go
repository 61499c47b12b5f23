package codec

import (
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
)

const (
	zstdMagic = "\x28\xb5\x2f\xfd"

	zstdOverhead      = 2 * mib // blocks, literals and tables beside the window
	zstdUsualWindow   = 8 * mib // the most that levels 1 to 19 use
	zstdLargestWindow = 2 << 30 // zstd --long=31
)

func zstdWindow(h *zstd.Header) uint64 {
	if h.SingleSegment {
		return h.FrameContentSize
	}
	return h.WindowSize
}

func zstdMemory(head []byte) int64 {
	head, _ = afterSkippableFrames(head)
	var h zstd.Header
	if h.Decode(head) != nil || zstdWindow(&h) > zstdLargestWindow {
		return zstdOverhead + zstdUsualWindow
	}
	return zstdOverhead + int64(zstdWindow(&h))
}

type zstdDecoder struct {
	frames *zstd.Decoder
	frame  frameReader
	header zstd.Header
	// isPzstd is set if the file starts as pzstd's do.
	isPzstd bool
}

// pzstd puts a skippable frame with this header before each frame, to give its length.
const pzstdHeader, pzstdSize = "\x50\x2a\x4d\x18\x04\x00\x00\x00", skippableHeader + 4

// announcesNothing reports whether all that is left of a file is pzstd's word that a frame follows.
func announcesNothing(rest []byte) bool {
	return hasPrefix(rest, pzstdHeader) && len(rest) == pzstdSize
}

func newZstdDecoder() decoder {
	d := new(zstdDecoder)
	d.frame.section = d.nextBlock
	return d
}

func (d *zstdDecoder) open(src *source) (io.Reader, error) {
	head := src.peekUpTo(zstd.HeaderMaxSize)
	if src.offset() == 0 {
		d.isPzstd = hasPrefix(head, pzstdHeader)
	}
	if d.isPzstd && announcesNothing(head) {
		return nil, io.ErrUnexpectedEOF
	}
	if isSkippableFrame(head) {
		return skipFrame(src)
	}
	if err := d.header.Decode(head); err != nil {
		return nil, err
	}
	if d.header.DictionaryID != 0 {
		return nil, errDictionary
	}
	window := zstdWindow(&d.header)
	if window > zstdLargestWindow {
		return nil, errors.New("a frame's window is over 2 GiB")
	}
	err := src.afford(zstdOverhead + int64(window))
	if err == nil {
		err = d.prepare()
	}
	if err != nil {
		return nil, err
	}
	d.frame.src, d.frame.left, d.frame.last = src, d.header.HeaderSize, false
	return d.frames, d.frames.Reset(&d.frame)
}

func (d *zstdDecoder) prepare() (err error) {
	if d.frames == nil {
		// With a concurrency of 1 the library starts no goroutine, so it needs no Close.
		d.frames, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdLargestWindow), zstd.WithDecodeAllCapLimit(true))
	}
	return err
}

func (d *zstdDecoder) nextBlock() (size int, last bool, err error) {
	size, _, last, err = d.peekBlock(d.frame.src)
	return size, last, err
}

// peekBlock returns the next block's length, and the most that it decodes to.
func (d *zstdDecoder) peekBlock(src *source) (size int, plain int64, last bool, err error) {
	const headerSize, checksumSize, repeatedByte, compressed, largestBlock = 3, 4, 1, 2, 128 * kib
	b, err := src.peek(headerSize)
	if err != nil {
		return 0, 0, false, err
	}
	header := int(b[0]) | int(b[1])<<8 | int(b[2])<<16
	size, plain, last = header>>3, int64(header>>3), header&1 != 0
	switch header >> 1 & 3 {
	case repeatedByte:
		size = 1
	case compressed:
		plain = largestBlock
	}
	if last && d.header.HasCheckSum {
		size += checksumSize
	}
	return headerSize + size, plain, last, nil
}

// measure follows a frame's blocks. Those bound its plain size, if its header doesn't give that.
func (d *zstdDecoder) measure(src *source, memory int64, take func(packed int, plain int64) bool) bool {
	head := src.peekUpTo(zstd.HeaderMaxSize)
	if isSkippableFrame(head) {
		return len(head) >= skippableHeader && !announcesNothing(head) && take(int(skippableSize(head)), 0)
	}
	h := &d.header
	if h.Decode(head) != nil || h.DictionaryID != 0 || max(zstdWindow(h), h.FrameContentSize) > zstdLargestWindow {
		return false
	}
	if sourceBuffer+zstdOverhead+int64(zstdWindow(h)) > memory || !take(h.HeaderSize, int64(h.FrameContentSize)) {
		return false
	}
	for {
		size, plain, last, err := d.peekBlock(src)
		if h.HasFCS {
			plain = 0
		}
		if taken := err == nil && take(size, plain); !taken || last {
			return taken
		}
	}
}

func (d *zstdDecoder) decodeAll(packed, plain []byte) ([]byte, error) {
	if err := d.prepare(); err != nil {
		return nil, err
	}
	return d.frames.DecodeAll(packed, plain)
}

const defaultZstdLevel = 3

func zstdEncoder(level, window int) func() encoder {
	return func() encoder {
		return reusing(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(level)),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window), zstd.WithZeroFrames(true)))
	}
}

// setZstdLevel gives the library's slower encoders longer windows. It has four encoders for all levels.
func setZstdLevel(c *Codec, level int) {
	window := 1 * mib
	switch zstd.EncoderLevelFromZstd(level) {
	case zstd.SpeedBetterCompression:
		window, c.writeMemory = 4*mib, 16*mib
	case zstd.SpeedBestCompression:
		window, c.writeMemory = zstdUsualWindow, 56*mib
	}
	c.newEncoder = zstdEncoder(level, window)
}
