package format

import (
	"bytes"
	"context"
	"io"
	"math"
	"runtime"

	"github.com/mrstream/mrstream/internal/codec"
	"github.com/mrstream/mrstream/internal/store"
)

// A span is the decoded bytes from a split's start to the end of its file.
type span struct {
	io.Reader
	// start is the offset of its first byte; a record starts there if it is aligned.
	start   int64
	aligned bool
	// owned returns how many of the bytes are the split's own, or unbounded until
	// that is known, which is before any byte beyond them has been read.
	owned func() int64
	close func()
}

const unbounded = math.MaxInt64

func allOwned() int64 { return unbounded }

// open completes split.File with what only opening it shows.
func (r Reader) open(split *Split) (*span, error) {
	if split.Chunk == nil && (!split.File.Splittable() || split.Start == 0 && split.Length == split.File.Size) {
		return r.openWhole(&split.File)
	}
	path, from, length := split.File.Path, split.Start, split.File.Size-split.Start
	if split.Chunk != nil {
		path, from, length = split.Chunk.Path, 0, split.Length
		r.Progress = nil // Cutting it was the progress.
	}
	file, err := r.Store.Open(path)
	if err != nil {
		return nil, err
	}
	in := &span{start: split.Start, aligned: split.Start == 0 || split.Chunk != nil, owned: allOwned, close: func() { file.Close() }}
	if split.Chunk != nil || split.File.Codec == "" {
		in.Reader = r.metered(&exactReader{io.NewSectionReader(file, from, length), length}, split.Length)
		if split.Chunk == nil {
			in.owned = func() int64 { return split.Length }
		}
		return in, nil
	}
	blocks, err := codec.OpenBzip2Split(file, split.File.Size, split.Start, split.Start+split.Length)
	if err != nil {
		file.Close()
		return nil, err
	}
	meter := &meter{r: blocks, ctx: r.Context, progress: r.Progress, limit: split.Length}
	meter.position = func() int64 { return blocks.Position() - split.Start }
	in.Reader, in.owned = meter, blocks.Owned
	in.close = func() {
		blocks.Close()
		file.Close()
		collectDecoder(split.File)
	}
	return in, nil
}

// openWhole decodes a file or pipe from its start.
func (r Reader) openWhole(file *File) (_ *span, err error) {
	stored, closeStored, err := r.openStored(*file)
	if err != nil {
		return nil, err
	}
	in := &span{Reader: r.metered(stored, unbounded), aligned: true, owned: allOwned, close: closeStored}
	defer func() {
		if err != nil {
			in.close()
		}
	}()
	if file.Pipe {
		head, err := in.peek(true)
		if err == nil {
			err = r.identifyCodec(file, head)
		}
		if err != nil {
			return nil, err
		}
		if file.Codec == "" {
			return in, r.identifyFormat(file, head)
		}
	}
	if file.Codec == "" {
		return in, nil
	}
	decoder, err := file.codec().NewReader(in.Reader, r.Memory)
	if err != nil {
		return nil, err
	}
	in.Reader, in.close = decoder, func() {
		decoder.Close()
		closeStored()
		collectDecoder(*file)
	}
	head, err := in.peek(file.Pipe)
	if err != nil {
		return nil, err
	}
	return in, r.identifyFormat(file, head)
}

func (r Reader) openStored(file File) (io.Reader, func(), error) {
	if file.Path == Stdin {
		return store.InterruptibleReader(r.Context, r.Stdin), func() {}, nil
	}
	// Opening a FIFO waits for its writer.
	stored, err := store.Await(r.Context, func() (*store.File, error) { return r.Store.Open(file.Path) })
	if err != nil {
		return nil, nil, err
	}
	closeStored := func() { stored.Close() }
	if file.Pipe {
		return store.InterruptibleReader(r.Context, stored), closeStored, nil
	}
	return &exactReader{io.LimitReader(stored, file.Size), file.Size}, closeStored, nil
}

func (s *span) peek(pipe bool) ([]byte, error) {
	head, err := readHead(s.Reader, pipe)
	s.Reader = io.MultiReader(bytes.NewReader(head), s.Reader)
	return head, err
}

// collectDecoder frees a large decoder before the next one is made, as the budget assumes.
func collectDecoder(file File) {
	if file.Memory > 4<<20 {
		runtime.GC()
	}
}

// exactReader fails where a file turns out shorter than it was.
type exactReader struct {
	r    io.Reader
	left int64
}

func (e *exactReader) Read(p []byte) (int, error) {
	n, err := e.r.Read(p)
	if e.left -= int64(n); err == io.EOF && e.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// A meter reports progress up to a limit, and ends reading when the context ends.
type meter struct {
	r        io.Reader
	ctx      context.Context
	progress func(int64)
	position func() int64 // if not the bytes read

	limit, read, reported int64
}

func (r Reader) metered(stored io.Reader, limit int64) io.Reader {
	return &meter{r: stored, ctx: r.Context, progress: r.Progress, limit: limit}
}

func (m *meter) Read(p []byte) (int, error) {
	if err := context.Cause(m.ctx); err != nil {
		return 0, err
	}
	n, err := m.r.Read(p)
	if m.read += int64(n); m.position != nil {
		m.read = m.position()
	}
	if reached := min(m.read, m.limit); m.progress != nil && reached > m.reported {
		m.progress(reached - m.reported)
		m.reported = reached
	}
	return n, err
}
