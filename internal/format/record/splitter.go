package record

import (
	"bytes"
	"io"

	"github.com/mrstream/mrstream/internal/memory"
)

// A Splitter takes a stream in pieces of any size and passes it on in blocks of
// whole records, which it counts and holds to the limits.
type Splitter struct {
	Records, Skipped int64

	wire   Wire
	limits Limits
	emit   func(block []byte) error
	carry  *Carry
	input  io.Writer

	streaming bool // lines need not be whole, so none is held
	lineLen   int  // so far, of the line that is open
	lineStart []byte

	frames   walker
	walked   int // bytes of the open binary record that are held and checked
	skipping bool
}

// NewSplitter returns a splitter that hands its blocks to emit.
func NewSplitter(wire Wire, limits Limits, room *memory.Room, emit func(block []byte) error) *Splitter {
	s := &Splitter{wire: wire, limits: limits, emit: emit}
	s.carry = NewCarry(room, limits, s.cutFrames)
	switch {
	case !wire.IsText():
		s.input = s.carry
	case wire.Framing == Lines:
		s.input = WriterFunc(s.writeLines)
	default:
		s.input = &LineEnds{Out: WriterFunc(s.writeLines), LoneCR: true}
	}
	return s
}

// NewLineCopier returns a splitter for a reader that is itself a stream. Unless
// long lines are to be skipped, it holds no line, and so costs no memory.
func NewLineCopier(limits Limits, room *memory.Room, out io.Writer) *Splitter {
	s := NewSplitter(Wire{}, limits, room, func(block []byte) error {
		_, err := out.Write(block)
		return err
	})
	s.streaming = !limits.Skip
	return s
}

// WriterFunc is a function that takes all of each write, or fails.
type WriterFunc func(p []byte) error

func (f WriterFunc) Write(p []byte) (int, error) {
	if err := f(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *Splitter) Write(p []byte) (int, error) { return s.input.Write(p) }

// Finish ends the stream. A last line gets its LF.
func (s *Splitter) Finish() error {
	if !s.wire.IsText() {
		return s.carry.Finish()
	}
	if s.lineLen > 0 {
		return s.writeLines([]byte{'\n'})
	}
	return nil
}

// Free releases the splitter's memory.
func (s *Splitter) Free() { s.carry.Free() }

func (s *Splitter) writeLines(p []byte) error {
	for rest := p; len(rest) > 0; {
		var err error
		if whole := s.wholeLines(rest); whole > 0 {
			s.Records += int64(bytes.Count(rest[:whole], []byte{'\n'}))
			if !s.streaming {
				err = s.emit(rest[:whole])
			}
			rest = rest[whole:]
		} else {
			rest, err = s.extendLine(rest)
		}
		if err != nil {
			return err
		}
	}
	if s.streaming {
		return s.emit(p)
	}
	return nil
}

// wholeLines returns how many bytes at the start of p are lines within the limit.
func (s *Splitter) wholeLines(p []byte) (n int) {
	for s.lineLen == 0 && n < len(p) {
		last := LastLF(p[n:min(n+s.limits.Max+1, len(p))])
		if last < 0 {
			break
		}
		n += last + 1
	}
	return n
}

// extendLine adds the start of p to a line that spans writes or is too long.
func (s *Splitter) extendLine(p []byte) (rest []byte, err error) {
	content, rest, ended := bytes.Cut(p, []byte{'\n'})
	if s.lineLen == 0 {
		s.lineStart = append(s.lineStart[:0], content[:min(len(content), 200)]...)
	}
	held := s.carry.buffer
	s.lineLen += len(content)
	tooLong := s.lineLen > s.limits.Max
	switch {
	case tooLong && !s.limits.Skip:
		return nil, s.limits.TooLong(s.lineStart)
	case tooLong:
		held.Reset()
	case !s.streaming:
		err = held.Append(p[:len(p)-len(rest)])
	}
	if !ended || err != nil {
		return rest, err
	}
	s.lineLen = 0
	if tooLong {
		s.Skipped++
		return rest, nil
	}
	if s.Records++; !s.streaming {
		err = s.emit(held.Bytes())
		held.Reset()
	}
	return rest, err
}
