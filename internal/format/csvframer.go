package format

import (
	"bytes"
	"fmt"
)

// A csvFramer ends a record at each line end outside quotes. As in Python's csv module,
// a quote opens only at the start of a field, and is data elsewhere.
type csvFramer struct {
	lineEnd byte
	// endsField holds the separators and the line end.
	endsField [256]bool

	last            byte // before the data
	quoted          bool
	line, quoteLine int64
	// The latest record's first and last lines.
	firstLine, lastLine int64
}

func newCSVFramer(lineEnd byte, separators string, linesBefore int64) *csvFramer {
	f := &csvFramer{lineEnd: lineEnd, last: lineEnd, line: linesBefore + 1}
	for _, c := range append([]byte(separators), lineEnd) {
		f.endsField[c] = true
	}
	return f
}

func (f *csvFramer) gap(data []byte, _ bool) (int, bool) {
	f.firstLine, f.lastLine = f.line, f.line
	return 0, len(data) > 0
}

func (f *csvFramer) body(data []byte, atEnd bool) (n, terminator int, ended bool, err error) {
	for n < len(data) {
		end := len(data)
		if i := bytes.IndexByte(data[n:], f.lineEnd); i >= 0 {
			end = n + i
		}
		if n, err = f.passQuotes(data, n, end, atEnd); err != nil {
			return n, 0, false, err
		}
		if n < end || end == len(data) {
			break
		}
		n++
		if f.line++; !f.quoted {
			f.last = f.lineEnd
			return n, 1, true, nil
		}
		f.lastLine++
	}
	if n > 0 {
		f.last = data[n-1]
	}
	if atEnd && f.quoted {
		return n, 0, false, f.unclosed("is never closed")
	}
	return n, 0, atEnd, nil
}

// leap passes the lines before the next quote.
func (f *csvFramer) leap(data []byte) int {
	if quote := bytes.IndexByte(data, '"'); quote >= 0 {
		data = data[:quote]
	}
	n := bytes.LastIndexByte(data, f.lineEnd) + 1
	if n > 0 {
		f.line += int64(bytes.Count(data[:n], data[n-1:n]))
	}
	return n
}

// passQuotes skips from quote to quote in data[n:end], which has no line end. It stops
// short at a quote whose meaning depends on a byte that is yet to come.
func (f *csvFramer) passQuotes(data []byte, n, end int, atEnd bool) (int, error) {
	for ; n < end; n++ {
		if data[n] != '"' {
			i := bytes.IndexByte(data[n:end], '"')
			if i < 0 {
				break
			}
			n += i
		}
		switch {
		case !f.quoted && n == 0:
			f.quoted, f.quoteLine = f.endsField[f.last], f.line
		case !f.quoted:
			f.quoted, f.quoteLine = f.endsField[data[n-1]], f.line
		case n+1 == len(data) && !atEnd:
			return n, nil
		case n+1 == len(data):
			f.quoted = false
		case data[n+1] == '"':
			n++
		case f.line > f.quoteLine && !f.endsField[data[n+1]] && data[n+1] != '\r' && data[n+1] != ' ':
			// This is the opening quote of a later field, and the rows between would be lost.
			return n, f.unclosed(fmt.Sprintf("is not closed, as the next one, on line %d, does not end a field", f.line))
		default:
			f.quoted = false
		}
	}
	return end, nil
}

func (f *csvFramer) unclosed(how string) error {
	return &lineError{f.quoteLine, fmt.Errorf("a quote opens a field and %s; close it, or read the file without --csv if its quotes are plain text", how)}
}

func (f *csvFramer) explain(tooLong error) error {
	if f.quoted {
		return &lineError{f.quoteLine, fmt.Errorf("a quote opens a field and is not closed, so %w", tooLong)}
	}
	return tooLong
}

// A lineError is a fault that is better placed by line than by byte.
type lineError struct {
	line int64
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }
func (e *lineError) Unwrap() error { return e.err }
