package codec

import (
	"encoding/binary"
	"io"
	"strings"
)

// A frameReader passes on one zstd or lz4 frame, by following the lengths of
// its blocks. Left alone, both libraries run on into the next frame, whose need
// for memory has not been checked.
type frameReader struct {
	src  *source
	left int  // bytes of the current section
	last bool // the frame ends with this section
	// section measures what comes next without consuming it.
	section func() (size int, last bool, err error)
}

func (f *frameReader) Read(p []byte) (n int, err error) {
	for f.left == 0 {
		if f.last {
			return 0, io.EOF
		}
		if f.left, f.last, err = f.section(); err != nil {
			return 0, err
		}
	}
	n, err = f.src.Read(p[:min(len(p), f.left)])
	f.left -= n
	return n, cutIfEnd(err)
}

// A skippable frame is a magic number, a length and that many bytes.
const skippableHeader = 8

func isSkippableFrame(b []byte) bool {
	return len(b) >= 4 && binary.LittleEndian.Uint32(b)&^0xf == 0x184d2a50
}

func skippableSize(header []byte) int64 {
	return skippableHeader + int64(binary.LittleEndian.Uint32(header[4:]))
}

// afterSkippableFrames returns what is left of head after such frames, if it starts with any.
func afterSkippableFrames(head []byte) (rest []byte, skipped bool) {
	for isSkippableFrame(head) {
		if len(head) < skippableHeader || skippableSize(head) > int64(len(head)) {
			return nil, true
		}
		head, skipped = head[skippableSize(head):], true
	}
	return head, skipped
}

// skipFrame consumes a skippable frame, and returns it as an empty member.
func skipFrame(src *source) (io.Reader, error) {
	header, err := src.peek(skippableHeader)
	if err != nil {
		return nil, err
	}
	_, err = io.CopyN(io.Discard, src.Reader, skippableSize(header))
	return strings.NewReader(""), err
}
