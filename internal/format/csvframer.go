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
	// byName is set where it is the names of columns, not --csv, that make the file CSV.
	byName bool

	last            byte // before the data
	quoted          bool
	line, quoteLine int64
	// The latest record's first and last lines.
	firstLine, lastLine int64
}

func (o Options) newCSVFramer(lineEnd byte, separators string, linesBefore int64) *csvFramer {
	f := &csvFramer{lineEnd: lineEnd, last: lineEnd, line: linesBefore + 1, byName: o.PicksColumns()}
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

// leap passes whole rows, from quote to quote. It leaves to body a row that it cannot see the
// end of, or that may be at fault.
func (f *csvFramer) leap(data []byte) (n int) {
	// Looking for the end of a row before every quoted field would take most of the time.
	const stride = 512
	for at := 0; ; {
		open, after := f.nextQuoted(data, at)
		if after < 0 || open-n > stride {
			if last := bytes.LastIndexByte(data[at:open], f.lineEnd); last >= 0 {
				n = at + last + 1
			}
		}
		if after < 0 {
			f.line += int64(bytes.Count(data[:n], []byte{f.lineEnd}))
			return n
		}
		at = after
	}
}

// nextQuoted returns where the next quoted text opens, or else the length of data, and the
// position after it, or else -1. Data starts with a row, and at is outside quotes.
func (f *csvFramer) nextQuoted(data []byte, at int) (open, after int) {
	for open = at; ; open++ {
		length := bytes.IndexByte(data[open:], '"')
		if length < 0 {
			return len(data), -1
		}
		open += length
		if open == 0 || f.endsField[data[open-1]] {
			break
		}
	}
	for after = open + 1; ; after++ {
		length := bytes.IndexByte(data[after:], '"')
		after += length + 1
		switch {
		case length < 0 || after == len(data):
			return open, -1
		case data[after] == '"':
		case f.endsField[data[after]] || data[after] == '\r' || bytes.IndexByte(data[open:after], f.lineEnd) < 0:
			return open, after
		default:
			return open, -1
		}
	}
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
	if f.byName {
		return &lineError{f.quoteLine, fmt.Errorf("a quote opens a field and %s; close it, or if the file's quotes are plain text, give the fields' numbers in place of names", how)}
	}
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
