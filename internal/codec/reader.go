package codec

import (
	"bufio"
	"errors"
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
}

func (s *source) offset() int64 { return s.raw.n - int64(s.Buffered()) }

// afford checks a decoder's need before it allocates.
func (s *source) afford(need int64) error {
	if need += sourceBuffer; need > s.memory {
		return &MemoryError{Need: need}
	}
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
}

func (c *countingReader) Read(p []byte) (n int, err error) {
	if c.err == nil {
		n, c.err = c.r.Read(p)
		c.n += int64(n)
	}
	return n, c.err
}

// A reader joins the members of a file.
type reader struct {
	codec   *Codec
	decoder decoder
	src     source
	member  io.Reader // nil between members
	started bool
	err     error
}

// NewReader decodes r in at most memory bytes; see ReadMemory. Errors in the
// data, a *MemoryError among them, come from Read. Close does not close r.
func (c *Codec) NewReader(r io.Reader, memory int64) io.ReadCloser {
	z := c.newReader(sourceBuffer, memory)
	z.reset(r)
	return z
}

func (c *Codec) newReader(buffer int, memory int64) *reader {
	return &reader{codec: c, decoder: c.newDecoder(), src: source{Reader: bufio.NewReaderSize(nil, buffer), memory: memory}}
}

func (z *reader) reset(r io.Reader) {
	z.src.raw = countingReader{r: r}
	z.src.Reset(&z.src.raw)
	z.member, z.started, z.err = nil, false, nil
}

func (z *reader) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && z.err == nil {
		if z.member == nil {
			z.err = z.nextMember()
			continue
		}
		if n, err = z.member.Read(p); isEnd(err) {
			z.member = nil
		} else if err != nil {
			z.err = z.describe(err)
		}
	}
	if n > 0 {
		return n, nil
	}
	return 0, z.err
}

func (z *reader) nextMember() error {
	_, err := z.src.Peek(1)
	if isEnd(err) && z.started {
		return io.EOF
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
	z.started = true
	return nil
}

// checkSignature lets a cut signature pass, for the decoder to report as cut.
func (z *reader) checkSignature() error {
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

func (z *reader) describe(err error) error {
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

// Close lets go of the buffers. No decoder runs a goroutine.
func (z *reader) Close() error {
	*z = reader{err: fs.ErrClosed}
	return nil
}
