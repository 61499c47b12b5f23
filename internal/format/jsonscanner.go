package format

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/text"
)

const (
	maxJSONDepth = 10_000
	// maxJSONWord bounds a number, which is held until it ends.
	maxJSONWord = 64 << 10
)

// A jsonState is what a jsonScanner expects next, or is in the middle of.
type jsonState uint8

const (
	wantValue jsonState = iota
	wantValueOrEnd
	wantKey
	wantKeyOrEnd
	wantColon
	wantCommaOrEnd
	inString
	inEscape
	inWord
)

// A jsonEvent is an edge of a record.
type jsonEvent uint8

const (
	noEdge jsonEvent = iota
	recordBegins
	recordEnds
)

// A jsonScanner finds the records in JSON text of any size, and checks its grammar on the way.
// If the text starts with an array, they are the elements of that and of the arrays that follow
// it. Otherwise they are the top-level values.
type jsonScanner struct {
	// compact gathers the records' bytes without the space between their tokens, if it is not nil.
	compact []byte
	// size is the compact length of the record so far.
	size         int
	offset, line int64
	inArrays     bool

	started, inRecord bool
	state             jsonState
	afterString       jsonState
	// closers has the bracket or brace that ends each open value.
	closers []byte
	word    []byte
}

// newJSONScanner starts where a file does, or where one of its later records does.
func newJSONScanner(split Split) *jsonScanner {
	s := &jsonScanner{offset: split.Start, line: split.LinesBefore + 1, started: split.Later}
	if split.Later && split.Header != nil {
		s.inArrays, s.closers = true, []byte{']'}
	}
	return s
}

var stringStops, wordBytes = byteSet("\"\\\n\r"), byteSet("+-.0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// scan reads data up to the next edge of a record.
func (s *jsonScanner) scan(data []byte) (n int, event jsonEvent, err error) {
	kept := 0 // The bytes from here to n are the record's, if one is open.
	for n < len(data) && event == noEdge && err == nil {
		switch c := data[n]; {
		case s.state >= inString:
			n, event, err = s.continueToken(data, n)
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			s.keep(data[kept:n])
			n = s.skipSpace(data, n)
			kept = n
		case !s.inRecord && s.state <= wantValueOrEnd && s.startsRecord(c, s.offset+int64(n)):
			s.started, s.inRecord, s.size, kept, event = true, true, 0, n, recordBegins
		default:
			event, err = s.take(c, s.offset+int64(n))
			n++
		}
	}
	s.keep(data[kept:n])
	s.offset += int64(n)
	s.inRecord = s.inRecord && event != recordEnds
	return n, event, err
}

func (s *jsonScanner) keep(run []byte) {
	if !s.inRecord {
		return
	}
	s.size += len(run)
	if s.compact != nil {
		s.compact = append(s.compact, run...)
	}
}

func (s *jsonScanner) skipSpace(data []byte, n int) int {
	for ; n < len(data); n++ {
		if c := data[n]; c == '\n' {
			s.line++
		} else if c != ' ' && c != '\t' && c != '\r' {
			break
		}
	}
	return n
}

func (s *jsonScanner) isByteOrderMark(c byte, offset int64) bool {
	return !s.started && offset < int64(len(record.ByteOrderMark)) && c == record.ByteOrderMark[offset]
}

// startsRecord is asked between records, where a value may follow.
func (s *jsonScanner) startsRecord(c byte, offset int64) bool {
	if len(s.closers) > 0 {
		return c != ']'
	}
	return !s.inArrays && (s.started || c != '[' && !s.isByteOrderMark(c, offset))
}

// take handles a mark, or the first byte of a string or word.
func (s *jsonScanner) take(c byte, offset int64) (jsonEvent, error) {
	depth := len(s.closers)
	mayEnd := s.state == wantCommaOrEnd || s.state == wantValueOrEnd || s.state == wantKeyOrEnd
	switch {
	case c == '"' && (s.state == wantKey || s.state == wantKeyOrEnd):
		s.state, s.afterString = inString, wantColon
	case c == ':' && s.state == wantColon:
		s.state = wantValue
	case c == ',' && s.state == wantCommaOrEnd:
		s.state = wantValue
		if s.closers[depth-1] == '}' {
			s.state = wantKey
		}
	case mayEnd && c == s.closers[depth-1]:
		s.closers = s.closers[:depth-1]
		return s.endValue(), nil
	case s.isByteOrderMark(c, offset):
	case s.state > wantValueOrEnd, !s.inRecord && c != '[':
		return noEdge, s.unexpected(text.Excerpt([]byte{c}), offset)
	case c == '"':
		s.state, s.afterString = inString, wantCommaOrEnd
	case wordBytes[c]:
		s.state, s.word = inWord, append(s.word[:0], c)
	case c != '[' && c != '{':
		return noEdge, s.unexpected(text.Excerpt([]byte{c}), offset)
	case depth == maxJSONDepth:
		return noEdge, s.fault("values are nested more than %s deep", text.Number(maxJSONDepth))
	case c == '{':
		s.state, s.closers = wantKeyOrEnd, append(s.closers, '}')
	default:
		s.inArrays, s.started = s.inArrays || !s.started, true
		s.state, s.closers = wantValueOrEnd, append(s.closers, ']')
	}
	return noEdge, nil
}

// continueToken reads on in a string or word, from data[n].
func (s *jsonScanner) continueToken(data []byte, n int) (int, jsonEvent, error) {
	if s.state == inWord {
		from := n
		for n < len(data) && wordBytes[data[n]] {
			n++
		}
		if len(s.word)+n-from > maxJSONWord {
			return n, noEdge, s.fault("a number or word is longer than %s", text.Size(maxJSONWord))
		}
		s.word = append(s.word, data[from:n]...)
		if n == len(data) {
			return n, noEdge, nil
		}
		event, err := s.endWord(s.offset + int64(n))
		return n, event, err
	}
	if s.state == inEscape {
		s.state = inString
		if data[n] == '"' || data[n] == '\\' {
			n++
		}
	}
	for n < len(data) && !stringStops[data[n]] {
		n++
	}
	switch {
	case n == len(data):
		return n, noEdge, nil
	case data[n] == '\\':
		s.state = inEscape
	case data[n] != '"':
		return n, noEdge, s.fault("a string is not closed on its line")
	case s.afterString == wantColon:
		s.state = wantColon
	default:
		return n + 1, s.endValue(), nil
	}
	return n + 1, noEdge, nil
}

func (s *jsonScanner) endWord(end int64) (jsonEvent, error) {
	switch string(s.word) {
	case "true", "false", "null", "NaN", "Infinity", "-Infinity": // Python writes the last three.
	default:
		if !isJSONNumber(s.word) {
			s.state = wantValue
			return noEdge, s.unexpected(text.Excerpt(s.word), end-int64(len(s.word)))
		}
	}
	return s.endValue(), nil
}

func isJSONNumber(word []byte) bool {
	digits, rest := fields.CutDigits(bytes.TrimPrefix(word, []byte{'-'}))
	if len(digits) > 1 && digits[0] == '0' {
		return false
	}
	if len(digits) > 0 && len(rest) > 0 && rest[0] == '.' {
		digits, rest = fields.CutDigits(rest[1:])
	}
	if len(digits) > 0 && len(rest) > 0 && (rest[0] == 'e' || rest[0] == 'E') {
		_, rest = fields.CutSign(rest[1:])
		digits, rest = fields.CutDigits(rest)
	}
	return len(digits) > 0 && len(rest) == 0
}

func (s *jsonScanner) endValue() jsonEvent {
	depth := len(s.closers)
	s.state = wantCommaOrEnd
	if depth == 0 {
		s.state = wantValue
	}
	if s.inRecord && (depth == 0 || depth == 1 && s.inArrays) {
		return recordEnds
	}
	return noEdge
}

// finish ends the text, and with it a record that is a bare word.
func (s *jsonScanner) finish() (event jsonEvent, err error) {
	if len(s.closers) > 0 || s.state == inString || s.state == inEscape {
		return noEdge, &lineError{s.line, errJSONCut}
	}
	if s.state == inWord {
		return s.endWord(s.offset)
	}
	return noEdge, nil
}

var errJSONCut = errors.New("the JSON ends inside an array, object or string; check that the file is whole")

func (s *jsonScanner) unexpected(found string, offset int64) error {
	wanted := "a value"
	switch {
	case len(s.closers) == 0 && s.inArrays:
		wanted = "another array or the end of the file"
	case s.state == wantKey || s.state == wantKeyOrEnd:
		wanted = "a name in double quotes"
	case s.state == wantColon:
		wanted = "a colon"
	case s.state == wantCommaOrEnd:
		wanted = fmt.Sprintf("a comma or %c", s.closers[len(s.closers)-1])
	}
	return s.fault("JSON needs %s at byte %d, and not %s", wanted, offset, found)
}

func (s *jsonScanner) fault(format string, args ...any) error {
	return &lineError{s.line, fmt.Errorf(format, args...)}
}
