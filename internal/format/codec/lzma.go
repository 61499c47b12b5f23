package codec

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/ulikunitz/xz/lzma"
)

// An lzmaHeader starts a file in the format before xz, which has no signature and no checksum.
type lzmaHeader struct {
	properties byte
	dictionary uint32
	plainSize  int64 // -1 if the data has an end marker
}

// lzmaHeadSize includes the first byte of the data, which is always 0.
const lzmaHeadSize = lzma.HeaderLen + 1

func parseLZMA(head []byte) (h lzmaHeader, ok bool) {
	if len(head) < lzmaHeadSize {
		return h, false
	}
	const mostProperties = 9*5*5 - 1
	h = lzmaHeader{head[0], binary.LittleEndian.Uint32(head[1:]), int64(binary.LittleEndian.Uint64(head[5:]))}
	return h, h.properties <= mostProperties && h.plainSize >= -1 && head[lzma.HeaderLen] == 0
}

// startsAsLZMA accepts only the headers that real encoders write.
func startsAsLZMA(_ *Codec, head []byte) bool {
	const usualProperties, largestPlausible = 0x5d, 1 << 38
	h, ok := parseLZMA(head)
	odd := h.dictionary >> bits.TrailingZeros32(h.dictionary)
	isRound := h.dictionary >= lzma.MinDictCap && (odd == 1 || odd == 3)
	return ok && isRound && (h.plainSize == -1 || h.properties == usualProperties && h.plainSize < largestPlausible)
}

func lzmaMemory(head []byte) int64 {
	h, ok := parseLZMA(head)
	if !ok {
		return xzOverhead + xzUsualDictionary
	}
	dictionary := int64(h.dictionary)
	if h.plainSize >= 0 {
		dictionary = min(dictionary, h.plainSize)
	}
	// The properties say how many tables of 1.5 KiB there are for literals.
	literals := int64(1536) << (h.properties%9 + h.properties/9%5)
	return xzOverhead + literals + dictionary
}

type lzmaDecoder struct{}

func newLZMADecoder() decoder { return lzmaDecoder{} }

func (lzmaDecoder) open(src *source) (io.Reader, error) {
	head, err := src.peek(lzmaHeadSize)
	if err != nil {
		return nil, err
	}
	if _, ok := parseLZMA(head); !ok {
		return nil, errors.New("it does not start as lzma does")
	}
	if err := src.afford(lzmaMemory(head)); err != nil {
		return nil, err
	}
	return lzma.NewReader(src.Reader)
}
