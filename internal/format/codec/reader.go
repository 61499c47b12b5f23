package codec

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
)

const sourceBuffer = 128 * kib

// A decoder reads the members of a file one at a time: gzip's members, zstd's
// frames, xz's streams. It keeps its buffers from each to the next.
type decoder interface {
	// open starts on the member at src's position. The reader takes no byte
	// beyond that member, and gives io.EOF only if the member was whole.
	open(src *source) (io.Reader, error)
}

// A source is the compressed input, and the memory allowed for decoding it.
type source struct {
	*bufio.Reader // the concrete type that the inflater has a fast path for
	raw           countingReader
	memory        int64
	need          int64 // the most that has been afforded
}

func (s *source) offset() int64 { return s.raw.n - int64(s.Buffered()) }

// afford checks a decoder's need before it allocates.
func (s *source) afford(need int64) error {
	if need += sourceBuffer; need > s.memory {
		return &MemoryError{Need: need}
	}
	s.need = max(s.need, need)
	return nil
}

// peek returns the next n bytes, which must exist.
func (s *source) peek(n int) ([]byte, error) {
	b, err := s.Peek(n)
	return b, cutIfEnd(err)
}

// peekUpTo returns the next n bytes, or those there are. An I/O error is met again by the next read.
func (s *source) peekUpTo(n int) []byte {
	b, _ := s.Peek(n)
	return b
}

// take consumes n bytes, which are valid until the next read.
func (s *source) take(n int) ([]byte, error) {
	b, err := s.peek(n)
	if err == nil {
		_, err = s.Discard(n)
	}
	return b, err
}

// A countingReader remembers its reader's error, which libraries reword or swallow.
type countingReader struct {
	r   io.Reader
	n   int64
	err error
	// busy stays set if r panics.
	busy bool
}

func (c *countingReader) Read(p []byte) (n int, err error) {
	if c.err == nil {
		c.busy = true
		n, c.err = c.r.Read(p)
		c.busy = false
		c.n += int64(n)
	}
	return n, c.err
}

// A Reader decodes a file, and joins its members.
type Reader struct {
	codec   *Codec
	decoder decoder
	src     source
	member  io.Reader // nil between members
	started bool
	decoded int64 // bytes of the current member that have been returned
	err     error

	ahead *ahead // nil unless members may be decoded side by side
	// inBatch is set if the latest member was a batch of ahead's.
	inBatch bool
}

// NewReader decodes r in at most memory bytes; see ReadMemory. Errors in the
// data, a *MemoryError among them, come from Read. Close does not close r.
func (c *Codec) NewReader(r io.Reader, memory int64) *Reader {
	z := c.newReader(sourceBuffer, memory)
	z.reset(r)
	return z
}

func (c *Codec) newReader(buffer int, memory int64) *Reader {
	return &Reader{codec: c, decoder: c.newDecoder(), src: source{Reader: bufio.NewReaderSize(nil, buffer), memory: memory}}
}

func (z *Reader) reset(r io.Reader) {
	z.src.raw = countingReader{r: r}
	z.src.Reset(&z.src.raw)
	z.member, z.started, z.err = nil, false, nil
}

func (z *Reader) Read(p []byte) (n int, err error) {
	// Libraries have been known to panic on damaged data.
	defer func() {
		if z.src.raw.busy {
			return // The panic is not the decoder's.
		}
		if value := recover(); value != nil {
			z.err = z.describe(fmt.Errorf("it is damaged in a way that the decoder did not expect (%v)", value))
			n, err = 0, z.err
		}
	}()
	for n == 0 && len(p) > 0 && z.err == nil {
		if z.member == nil {
			z.err = z.nextMember()
			continue
		}
		n, err = z.member.Read(p)
		z.decoded += int64(n)
		switch {
		case isEnd(err):
			z.member = nil
		case err != nil:
			z.err = z.describe(z.suspectDictionary(err))
		}
	}
	if n > 0 {
		return n, nil
	}
	return 0, z.err
}

// suspectDictionary adds to an error at the very start of a member, which is how a missing dictionary shows.
func (z *Reader) suspectDictionary(err error) error {
	if !z.codec.takesDictionary || z.decoded > 0 {
		return err
	}
	return fmt.Errorf("%w; it is damaged, or was written with %s -D and needs that dictionary", err, z.codec.Name)
}

// AwaitsEndMarker reports whether what has been read is bgzip data without the marker that
// ends such a file. If it is still so at io.EOF, the writer did not finish.
func (z *Reader) AwaitsEndMarker() bool {
	d, isGzip := z.decoder.(*gzipDecoder)
	return isGzip && (d.inBgzip || z.inBatch && z.member != nil)
}

// nextBatch reports whether the next members have been decoded ahead.
func (z *Reader) nextBatch() bool {
	if z.ahead == nil {
		return false
	}
	if !z.inBatch {
		z.ahead.start(z.decoded)
	}
	b := z.ahead.next()
	z.inBatch = b != nil
	if z.inBatch {
		z.member = bytes.NewReader(b.plain)
		if d, isGzip := z.decoder.(*gzipDecoder); isGzip {
			d.inBgzip = b.decoder.(*gzipDecoder).inBgzip
		}
	}
	return z.inBatch
}

func (z *Reader) nextMember() error {
	if z.nextBatch() {
		return nil
	}
	first, err := z.src.Peek(1)
	if isEnd(err) && z.started {
		return io.EOF
	}
	if err == nil && z.started && z.codec.zeroPadded && first[0] == 0 {
		return z.skipPadding()
	}
	if err == nil {
		err = z.checkSignature()
	}
	if err == nil {
		z.member, err = z.decoder.open(&z.src)
	}
	if err != nil {
		return z.describe(err)
	}
	z.started, z.decoded = true, 0
	return nil
}

// skipPadding returns io.EOF if only zero bytes are left.
func (z *Reader) skipPadding() error {
	start := z.src.offset()
	for {
		switch b, err := z.src.ReadByte(); {
		case isEnd(err):
			return io.EOF
		case err != nil:
			return z.describe(err)
		case b != 0:
			return describe(z.codec.Name, start, errTrailing)
		}
	}
}

// checkSignature lets a cut signature pass, for the decoder to report as cut.
func (z *Reader) checkSignature() error {
	if z.codec.signatures == nil {
		return nil
	}
	head := z.src.peekUpTo(longestSignature)
	agrees := func(s string) bool { return hasPrefix(head, s) || strings.HasPrefix(s, string(head)) }
	switch {
	case slices.ContainsFunc(z.codec.signatures, agrees), z.codec.skipsFrames && isSkippableFrame(head):
		return nil
	case z.started:
		return errTrailing
	}
	return errors.New("it does not start as " + z.codec.Name + " does")
}

func (z *Reader) describe(err error) error {
	raw := &z.src.raw
	switch {
	case raw.err != nil && !isEnd(raw.err):
		return describeIO(z.codec.Name, raw.n, raw.err)
	case isEnd(err), errors.Is(err, io.ErrUnexpectedEOF):
		if raw.err == nil {
			return describe(z.codec.Name, z.src.offset(), errors.New("a block ends too early"))
		}
		return describe(z.codec.Name, raw.n, err)
	}
	return describe(z.codec.Name, z.src.offset(), err)
}

// Close lets go of the buffers, and waits for what is being decoded ahead.
func (z *Reader) Close() error {
	if z.ahead != nil {
		z.ahead.close()
	}
	*z = Reader{err: fs.ErrClosed}
	return nil
}
