package format

import (
	"bytes"
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/memory"
)

// A terminator is what ends a record of text.
type terminator struct {
	delimiter []byte
	loneCR    bool // LF, CRLF or CR, in place of the delimiter
	// overlaps is set if the delimiter can overlap itself, as "aa" does. Which of the
	// matches in "aaaaa" count then depends on where reading began, so splits meet only
	// at a match that no earlier one overlaps: that one counts in any case.
	overlaps bool
}

func newTerminator(delimiter string) terminator {
	return terminator{delimiter: []byte(delimiter), overlaps: runsInto(delimiter, delimiter)}
}

// width is the most bytes that a terminator takes.
func (t terminator) width() int {
	if t.loneCR {
		return 2
	}
	return len(t.delimiter)
}

// next finds the first terminator in data. It reports -1 if there is none yet.
func (t terminator) next(data []byte, atEnd bool) (start, end int) {
	if !t.loneCR {
		start = bytes.Index(data, t.delimiter)
		return start, start + len(t.delimiter)
	}
	// In steps, so that a file with only one of the two is not searched to its end for each line.
	for from := 0; from < len(data); from += 512 {
		step := data[from:min(from+512, len(data))]
		lf := bytes.IndexByte(step, '\n')
		if lf >= 0 {
			step = step[:lf]
		}
		cr := from + bytes.IndexByte(step, '\r')
		switch {
		case cr < from && lf >= 0:
			return from + lf, from + lf + 1
		case cr < from:
		case cr+1 < len(data) && data[cr+1] == '\n':
			return cr, cr + 2
		case cr+1 < len(data) || atEnd:
			return cr, cr + 1
		}
	}
	return -1, 0
}

// boundary finds the first terminator, anchored at from or later, at which splits
// can meet. Its anchor is the byte that decides which split has the record after it:
// a delimiter's first, and a line end's last.
func (t terminator) boundary(data []byte, from int, atEnd bool) (anchor, end int) {
	for from < len(data) {
		start, end := t.next(data[from:], atEnd)
		if start < 0 {
			break
		}
		start, end = from+start, from+end
		if t.loneCR {
			return end - 1, end
		}
		if !t.overlaps || !bytes.Contains(data[max(0, start-t.width()+1):end-1], t.delimiter) {
			return start, end
		}
		from = start + 1
	}
	return -1, 0
}

// margin is how far past a split's edge a boundary must lie for the reader that starts
// there to have seen what might overlap it.
func (t terminator) margin() int64 {
	if t.overlaps {
		return int64(t.width() - 1)
	}
	return 0
}

// A scanner copies a stream from one record boundary to another, without holding a record.
type scanner struct {
	in         io.Reader
	terminator terminator
	buffer     []byte
	base       int64 // the position of buffer[0] in the stream
	copied     int   // how much of the buffer has been passed on
	atEnd      bool
}

func newScanner(in io.Reader, t terminator) *scanner {
	return &scanner{in: in, terminator: t, buffer: memory.TakeBlock()[:0]}
}

func (s *scanner) free() { memory.ReturnBlock(s.buffer) }

// position returns the count of bytes passed on.
func (s *scanner) position() int64 { return s.base + int64(s.copied) }

// fill reads on, and keeps enough old bytes to judge a terminator that spans two reads.
func (s *scanner) fill() error {
	drop := max(0, s.copied-2*s.terminator.width())
	s.buffer = s.buffer[:copy(s.buffer, s.buffer[drop:])]
	s.base, s.copied = s.base+int64(drop), s.copied-drop
	n, err := s.in.Read(s.buffer[len(s.buffer):cap(s.buffer)])
	s.buffer = s.buffer[:len(s.buffer)+n]
	if s.atEnd = errors.Is(err, io.EOF); s.atEnd {
		return nil
	}
	return err
}

// skipPrefix passes over prefix if the stream starts with it.
func (s *scanner) skipPrefix(prefix string) error {
	for len(s.buffer) < len(prefix) && !s.atEnd {
		if err := s.fill(); err != nil {
			return err
		}
	}
	if bytes.HasPrefix(s.buffer, []byte(prefix)) {
		s.copied = len(prefix)
	}
	return nil
}

// copyThrough copies to w up to and including the first boundary anchored at from()
// or later, and returns that anchor. It returns unbounded if the stream ends first,
// or once every anchor before giveUp() has been ruled out.
func (s *scanner) copyThrough(w io.Writer, from, giveUp func() int64) (int64, error) {
	searched := s.position()
	for {
		anchor, end := -1, len(s.buffer)
		if start := max(searched, from()) - s.base; start < int64(len(s.buffer)) {
			if anchor, end = s.terminator.boundary(s.buffer, int(start), s.atEnd); anchor < 0 {
				end = len(s.buffer)
			}
		}
		if end > s.copied {
			if _, err := w.Write(s.buffer[s.copied:end]); err != nil {
				return 0, err
			}
			s.copied = end
		}
		if anchor >= 0 {
			return s.base + int64(anchor), nil
		}
		searched = max(searched, s.position()-int64(s.terminator.width()-1))
		if s.atEnd || searched >= giveUp() {
			return unbounded, nil
		}
		if err := s.fill(); err != nil {
			return 0, err
		}
	}
}

// copyOwned copies the records that a span owns. It calls begin with the offset of
// the first, and copies to the writer that begin returns.
func (s *scanner) copyOwned(in *span, begin func(offset int64) io.Writer) error {
	margin := s.terminator.margin()
	edge := func() int64 { return min(in.owned(), unbounded-margin) + margin }
	if !in.aligned {
		anchor, err := s.copyThrough(io.Discard, func() int64 { return margin }, edge)
		if err != nil || anchor >= edge() {
			return err
		}
	}
	_, err := s.copyThrough(begin(in.start+s.position()), edge, allOwned)
	return err
}
