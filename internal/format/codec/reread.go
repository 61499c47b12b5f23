package codec

import (
	"io"

	"github.com/mrstream/mrstream/internal/memory"
)

// A rereader gives bytes that have been taken from rest, and then goes on with that, or with the error that it had.
type rereader struct {
	pieces []piece
	rest   io.Reader
	err    error
}

// A piece's slab is freed once its bytes have been read.
type piece struct{ bytes, slab []byte }

func (r *rereader) add(bytes, slab []byte) {
	if len(bytes) > 0 {
		r.pieces = append(r.pieces, piece{bytes, slab})
	}
}

func (r *rereader) Read(p []byte) (int, error) {
	switch {
	case len(r.pieces) > 0:
	case r.err != nil:
		return 0, r.err
	default:
		return r.rest.Read(p)
	}
	first := &r.pieces[0]
	n := copy(p, first.bytes)
	first.bytes = first.bytes[n:]
	if len(first.bytes) == 0 {
		memory.Free(first.slab)
		r.pieces = r.pieces[1:]
	}
	return n, nil
}
