package format

import (
	"bytes"
	"io"
	"strings"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// A quoteWatch looks for a line break in a quoted field, in text that starts with a line.
// Quotes may be plain text, so it believes only one that starts a field and whose
// partner ends one. A nil watch sees nothing.
type quoteWatch struct {
	found bool

	inField bool // the last byte was neither a separator nor a line end
	// quoted is set inside quotes, and closing just after a quote that may have ended them.
	quoted, closing bool
	// length and hasBreak tell of the quoted text so far.
	length   int
	hasBreak bool
}

// longestQuoted is the length past which a quote is taken to have no partner.
const longestQuoted = 64 << 10

// newQuoteWatch returns nil where there is nothing to find out.
func (o Options) newQuoteWatch(file File) *quoteWatch {
	if file.CSVSign != "" || !o.mayBeCSV(file) {
		return nil
	}
	return new(quoteWatch)
}

func endsField(c byte) bool { return strings.IndexByte(fields.UsualSeparators+"\r\n", c) >= 0 }

func (w *quoteWatch) scan(data []byte) {
	for w != nil && !w.found && len(data) > 0 {
		if w.closing {
			w.closing = false
			if data[0] == '"' {
				data = data[1:]
				continue
			}
			w.quoted, w.found = false, w.hasBreak && endsField(data[0])
		}
		text, rest, atQuote := bytes.Cut(data, []byte{'"'})
		if len(text) > 0 {
			w.inField = !endsField(text[len(text)-1])
		}
		if w.quoted {
			w.length += len(text)
			w.hasBreak = w.hasBreak || bytes.IndexByte(text, '\n') >= 0
			w.quoted = w.length <= longestQuoted
		}
		switch {
		case !atQuote:
		case w.quoted:
			w.closing, w.inField = true, true
		default:
			w.quoted, w.length, w.hasBreak, w.inField = !w.inField, 0, false, true
		}
		data = rest
	}
}

// settle reads on into the next split if the quotes are still open, as they are where a cut does harm.
func (w *quoteWatch) settle(file io.ReaderAt, from int64) {
	if w == nil || w.found || !w.quoted || file == nil {
		return
	}
	rest := make([]byte, longestQuoted)
	n, _ := file.ReadAt(rest, from) // The next split's task reports any error.
	w.scan(rest[:n])
}

// sign tells what has been seen.
func (w *quoteWatch) sign() CSVSign {
	if w != nil && w.found {
		return HasQuotedLines
	}
	return ""
}
