package held

import (
	"context"
	"io"
	"sort"

	"github.com/mrstream/mrstream/internal/store"
)

// A file's content never changes once it is committed.
type file struct {
	store  store.Store
	pieces []piece
	size   int64
	saved  bool
}

// A piece is what a file has in one slab.
type piece struct {
	start int64
	bytes []byte
}

// from returns the bytes at an offset, up to the end of their piece.
func (f *file) from(offset int64) []byte {
	if offset < 0 || offset >= f.size {
		return nil
	}
	p := f.pieces[sort.Search(len(f.pieces), func(i int) bool { return f.pieces[i].start > offset })-1]
	return p.bytes[offset-p.start:]
}

// copyToStore returns the store's writer, which has had the whole content.
func (f *file) copyToStore(ctx context.Context, name string) (store.Writer, error) {
	w, err := f.store.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, p := range f.pieces {
		if _, err := w.Write(p.bytes); err != nil {
			w.Abort()
			return nil, err
		}
	}
	return w, nil
}

// A writer fills memory, and moves its file to the store if that runs out.
type writer struct {
	ctx    context.Context
	holder *Holder
	name   string
	file   *file
	// room follows the file's last piece in its slab.
	room []byte
	// stored is set once the file has moved, and err if it could not.
	stored store.Writer
	err    error
}

func (w *writer) Write(p []byte) (n int, _ error) {
	for n < len(p) && w.stored == nil && w.err == nil {
		if len(w.room) == 0 && !w.startPiece() {
			w.moveToStore()
			break
		}
		copied := copy(w.room, p[n:])
		last := &w.file.pieces[len(w.file.pieces)-1]
		last.bytes, w.room = last.bytes[:len(last.bytes)+copied], w.room[copied:]
		w.file.size += int64(copied)
		n += copied
	}
	if w.stored == nil {
		return n, w.err
	}
	more, err := w.stored.Write(p[n:])
	return n + more, err
}

func (w *writer) startPiece() bool {
	w.room = w.holder.takeRoom()
	if w.room != nil {
		w.file.pieces = append(w.file.pieces, piece{w.file.size, w.room[:0]})
	}
	return w.room != nil
}

func (w *writer) moveToStore() { w.stored, w.err = w.file.copyToStore(w.ctx, w.name) }

func (*writer) StartSync() {}

func (w *writer) Commit() error {
	if w.stored == nil && w.err == nil && !w.holder.finish(w.name, w.file, w.room) {
		w.moveToStore()
	}
	w.room = nil
	if w.stored == nil {
		return w.err
	}
	return w.stored.Commit()
}

func (w *writer) Abort() {
	w.holder.finish(w.name, nil, w.room)
	w.room = nil
	if w.stored != nil {
		w.stored.Abort()
	}
}

type reader struct {
	store.NoHints
	file   *file
	offset int64
}

func (r *reader) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		bytes := r.file.from(offset + int64(n))
		if bytes == nil {
			return n, io.EOF
		}
		n += copy(p[n:], bytes)
	}
	return n, nil
}

// Lend returns nil for bytes that lie in two pieces.
func (r *reader) Lend(at int64, size int) []byte {
	bytes := r.file.from(at)
	if len(bytes) < size {
		return nil
	}
	return bytes[:size:size]
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.ReadAt(p, r.offset)
	r.offset += int64(n)
	return n, err
}

func (*reader) Close() error { return nil }
