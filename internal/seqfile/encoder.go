package seqfile

import (
	"bytes"
	"errors"
	"slices"

	"github.com/mrstream/mrstream/internal/codec"
)

// An encoder makes one compressed stream after another. Each is held whole,
// as the file gives its size first.
type encoder struct {
	codec      *codec.Codec
	whole      *codec.BlockCoder
	compressed []byte
}

// encode returns one stream of head and then tail, valid until the next call.
// A short tail is appended to head; a long one is never copied.
func (e *encoder) encode(head *[]byte, tail []byte) (compressed []byte, err error) {
	if len(tail) > wholeLimit {
		return e.encodeLong(*head, tail)
	}
	if e.whole == nil {
		e.whole = e.codec.NewBlockCoder(0)
	}
	*head = append(*head, tail...)
	e.compressed, err = e.whole.Encode(e.compressed[:0], *head)
	return e.compressed, err
}

func (e *encoder) encodeLong(head, tail []byte) ([]byte, error) {
	e.release() // One encoder's memory at a time.
	// Room for data that does not shrink, which is cheaper than growing by copies.
	plain := len(head) + len(tail)
	out := bytes.NewBuffer(slices.Grow(e.compressed[:0], plain+plain/64))
	stream, err := e.codec.NewWriter(out)
	if err != nil {
		return nil, err
	}
	_, headErr := stream.Write(head)
	_, tailErr := stream.Write(tail)
	err = errors.Join(headErr, tailErr, stream.Close())
	e.compressed = out.Bytes()
	return e.compressed, err
}

func (e *encoder) release() {
	if e.whole != nil {
		e.whole.Close()
		e.whole = nil
	}
}
