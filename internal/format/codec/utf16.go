package codec

import (
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	utf16LittleMark = "\xff\xfe"
	utf16BigMark    = "\xfe\xff"
)

// A utf16Decoder's one member is the whole file. It gives UTF-8 without the byte-order mark.
type utf16Decoder struct{}

func newUTF16Decoder() decoder { return utf16Decoder{} }

func (utf16Decoder) open(src *source) (io.Reader, error) {
	toUTF8 := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder()
	return transform.NewReader(src.Reader, wholeCharacters{toUTF8}), nil
}

// wholeCharacters fails on half a character at the end, which x/text would replace with U+FFFD.
type wholeCharacters struct{ transform.Transformer }

func (t wholeCharacters) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = t.Transformer.Transform(dst, src, false)
	if atEOF && errors.Is(err, transform.ErrShortSrc) {
		if len(src) == 0 {
			return 0, 0, nil
		}
		err = io.ErrUnexpectedEOF
	}
	return nDst, nSrc, err
}
