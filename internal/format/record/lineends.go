package record

import (
	"bytes"
	"io"
)

// ByteOrderMark may start a file of UTF-8 text, and is no part of its first record.
const ByteOrderMark = "\xef\xbb\xbf"

// WithoutLineEnd returns a line without its LF or CRLF. Unlike two calls of bytes.TrimSuffix, it is inlined.
func WithoutLineEnd(line []byte) []byte {
	if len(line) > 0 && line[len(line)-1] == '\n' {
		line = line[:len(line)-1]
	}
	if len(line) > 0 && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	return line
}

// LineEnds turns each CRLF of a stream into LF.
type LineEnds struct {
	Out io.Writer
	// LoneCR makes any other CR an LF too; without it such a CR is data.
	LoneCR bool

	afterCR bool
	scratch []byte
}

func (l *LineEnds) Write(p []byte) (int, error) {
	if len(p) == 0 || !l.afterCR && bytes.IndexByte(p, '\r') < 0 {
		return l.Out.Write(p)
	}
	out, rest := l.scratch[:0], p
	for len(rest) > 0 {
		if l.afterCR && l.LoneCR && rest[0] == '\n' {
			rest = rest[1:]
		} else if l.afterCR && !l.LoneCR && rest[0] != '\n' {
			out = append(out, '\r')
		}
		var piece []byte
		piece, rest, l.afterCR = bytes.Cut(rest, []byte{'\r'})
		if out = append(out, piece...); l.afterCR && l.LoneCR {
			out = append(out, '\n')
		}
	}
	l.scratch = out
	_, err := l.Out.Write(out)
	return len(p), err
}

// Finish passes on a CR that ended the stream.
func (l *LineEnds) Finish() (err error) {
	if l.afterCR && !l.LoneCR {
		_, err = l.Out.Write([]byte{'\r'})
	}
	return err
}
