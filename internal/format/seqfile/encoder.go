package seqfile

import (
	"bytes"
	"errors"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/memory"
)

// An encoder makes one compressed stream after another. Each is held whole,
// as the file gives its size first.
type encoder struct {
	codec      *codec.Codec
	whole      *codec.BlockCoder
	compressed []byte
	slab       []byte // holds a long value's stream until freeLong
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

func (e *encoder) encodeLong(head, tail []byte) (_ []byte, err error) {
	e.whole = nil // One encoder's memory at a time.
	// Room for data that does not shrink. Only the pages that are used take up memory.
	plain := len(head) + len(tail)
	if e.slab, err = memory.Alloc(plain + plain/64); err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(e.slab[:0])
	stream, err := e.codec.NewWriter(out)
	if err != nil {
		return nil, err
	}
	_, headErr := stream.Write(head)
	_, tailErr := stream.Write(tail)
	err = errors.Join(headErr, tailErr, stream.Close())
	return out.Bytes(), err
}

// freeLong ends the life of the last stream, if that was a long one.
func (e *encoder) freeLong() {
	memory.Free(e.slab)
	e.slab = nil
}
