package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/system/interrupt"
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
	// decoder is set if the span is a whole compressed file, and memory is what that holds.
	decoder *codec.Reader
	memory  int64

	// A span of a plain file's split can move, and its file can be read anywhere.
	file io.ReaderAt
	seek func(offset int64) *span
	// local, if set, is a file on this machine that holds the bytes as they are, from offset localStart on.
	local      *os.File
	localStart int64
}

// end returns the offset at which a plain file's split stops owning, or unbounded.
func (s *span) end() int64 { return s.start + min(s.owned(), unbounded-s.start) }

func (s *span) awaitsEndMarker() bool { return s.decoder != nil && s.decoder.AwaitsEndMarker() }

const unbounded = math.MaxInt64

func allOwned() int64 { return unbounded }

// open completes split.File with what only opening it shows.
func (r Reader) open(split *Split) (*span, error) {
	if split.Chunk == nil && split.File.Stamp != (Stamp{}) {
		// No script is to see another file's records. An object's reads check its version themselves.
		if _, err := r.compare(split.File); err != nil {
			return nil, err
		}
	}
	if split.File.kind().unread {
		return unreadSpan(), nil
	}
	if split.isWhole() {
		return r.openWhole(&split.File)
	}
	if split.IsDecoded() && split.Chunk == nil {
		return r.openOnlyChunk(*split)
	}
	path, version, start := split.File.Path, split.File.Version, split.Start
	if split.Chunk != nil {
		path, version, start = split.Chunk.Path, "", 0
		r.Progress = nil // Cutting it was the progress.
	}
	file, err := r.Store.OpenVersion(path, version)
	if err != nil {
		return nil, err
	}
	file.Expect(start, start+split.Length)
	in := &span{start: split.Start, aligned: split.Start == 0 || split.Exact, owned: allOwned, close: func() { file.Close() }}
	switch {
	case split.Chunk != nil:
		in.Reader = r.metered(section(file, 0, split.Length))
		in.local, in.localStart = file.Local(), split.Start
	case split.Exact:
		in.Reader = r.metered(section(file, split.Start, split.Length))
		in.local = file.Local()
	case split.File.Codec == "":
		r.openRange(in, file, *split)
		in.local = file.Local()
	default:
		err = r.openBlocks(in, file, *split)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return in, nil
}

// openOnlyChunk decodes a file again, and gives what a copy of its only chunk would.
func (r Reader) openOnlyChunk(split Split) (*span, error) {
	whole, err := r.openWhole(&split.File)
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, whole, split.Start); err != nil {
		whole.close()
		return nil, err
	}
	chunk := &exactReader{io.LimitReader(whole, split.Length), split.Length}
	return &span{Reader: chunk, start: split.Start, aligned: true, owned: allOwned, close: whole.close, memory: whole.memory}, nil
}

func section(file io.ReaderAt, from, length int64) io.Reader {
	return &exactReader{io.NewSectionReader(file, from, length), length}
}

func (r Reader) openRange(in *span, file io.ReaderAt, split Split) {
	meter := &meter{ctx: r.Context, progress: r.Progress, limit: split.Length}
	in.Reader, in.file = meter, file
	in.owned = func() int64 { return split.Start + split.Length - in.start }
	in.seek = func(offset int64) *span {
		meter.r, meter.read = section(file, offset, split.File.Size-offset), offset-split.Start
		in.start = offset
		return in
	}
	in.seek(split.Start)
}

func (r Reader) openBlocks(in *span, file store.Reader, split Split) error {
	blocks, err := codec.OpenBzip2Split(file, split.File.Size, split.Start, split.Start+split.Length)
	if err != nil {
		return err
	}
	meter := &meter{r: blocks, ctx: r.Context, progress: r.Progress, limit: split.Length}
	meter.position = func() int64 { return blocks.Position() - split.Start }
	in.Reader, in.owned = meter, blocks.Owned
	in.close = func() {
		blocks.Close()
		file.Close()
		collectDecoder(split.File.Memory)
	}
	return nil
}

// openWhole decodes a file or pipe from its start.
func (r Reader) openWhole(file *File) (_ *span, err error) {
	stored, closeStored, err := r.openStored(*file)
	if err != nil {
		return nil, err
	}
	in := &span{Reader: r.metered(stored), aligned: true, owned: allOwned, close: closeStored}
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
			return in, r.identify(file, in, head)
		}
	}
	if file.Codec == "" {
		return in, nil
	}
	in.memory = file.Memory
	head, err := in.decode(file.codec(), r.Memory, file.Pipe)
	if !file.Pipe { // Waiting for a pipe's next members would hold up those that have come.
		in.decoder.DecodeAhead(r.Cores)
	}
	if inner := r.innerCodec(*file, head); inner != nil && err == nil {
		if inner.Name != codec.UTF16 {
			return nil, fmt.Errorf("it is compressed twice, with %s inside %s; undo one of them first", inner.Name, file.Codec)
		}
		file.Sequential = true
		head, err = in.decode(inner, inner.ReadMemory(head), file.Pipe)
	}
	if err != nil {
		return nil, err
	}
	return in, r.identify(file, in, head)
}

// decode puts a decoder on the span, and returns the head of what comes out.
func (s *span) decode(c *codec.Codec, memory int64, pipe bool) ([]byte, error) {
	decoder, closeBelow := c.NewReader(s.Reader, memory), s.close
	s.decoder = cmp.Or(s.decoder, decoder)
	s.Reader, s.close = decoder, func() {
		decoder.Close()
		closeBelow()
		collectDecoder(s.memory)
	}
	return s.peek(pipe)
}

func (r Reader) openStored(file File) (io.Reader, func(), error) {
	if file.Path == Stdin {
		return interrupt.Reader(r.Context, r.Stdin), func() {}, nil
	}
	// Opening a FIFO waits for its writer.
	stored, err := interrupt.Await(r.Context, func() (store.Reader, error) { return r.Store.OpenVersion(file.Path, file.Version) })
	if err != nil {
		return nil, nil, err
	}
	closeStored := func() { stored.Close() }
	if file.Pipe {
		return interrupt.Reader(r.Context, stored), closeStored, nil
	}
	stored.Expect(0, file.Size)
	return &exactReader{io.LimitReader(stored, file.Size), file.Size}, closeStored, nil
}

func (s *span) peek(pipe bool) ([]byte, error) {
	head, err := readHead(s.Reader, pipe)
	s.Reader = io.MultiReader(bytes.NewReader(head), s.Reader)
	return head, err
}

const largeDecoder = 4 << 20

// collectDecoder frees a large decoder before the next one is made, as the budget assumes.
func collectDecoder(memory int64) {
	if memory > largeDecoder {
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
	if e.left -= int64(n); errors.Is(err, io.EOF) && e.left > 0 {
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

func (r Reader) metered(stored io.Reader) io.Reader {
	return &meter{r: stored, ctx: r.Context, progress: r.Progress, limit: unbounded}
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
