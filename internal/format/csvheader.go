package format

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/text"
)

// Excel's way to name the separator, on a line of its own.
var separatorLine = regexp.MustCompile(`(?i)^"?sep=([^"\r\n])"?\r?\n?$`)

// A preamble reads what stands above a CSV file's data.
type preamble struct {
	Reader
	in            *bufio.Reader
	offset, lines int64
}

// readPreamble moves in from a file's start to its first record of data, and tells
// the split what it has passed.
func (r Reader) readPreamble(split *Split, in *span) error {
	p := preamble{Reader: r, in: bufio.NewReader(in.Reader)}
	if mark, _ := p.in.Peek(len(record.ByteOrderMark)); string(mark) == record.ByteOrderMark { // An error comes again.
		_, _ = p.in.Discard(len(mark))
		p.offset = int64(len(mark))
	}
	line, err := p.readLine()
	separator := r.CSVSeparator
	if named := separatorLine.FindSubmatch(line); named != nil && err == nil {
		separator = cmp.Or(separator, string(named[1]))
		line, err = p.pass(line)
	}
	for title := 0; title < r.TitleLines && p.lines+int64(len(line)) > 0 && err == nil; title++ {
		if len(line) == 0 {
			return fmt.Errorf("it has only %s, and --csv-skip-lines is %d", text.Count(title, "line"), r.TitleLines)
		}
		line, err = p.pass(line)
	}
	for !r.NoHeader && len(line) > 0 && len(bytes.TrimSpace(line)) == 0 && err == nil {
		line, err = p.pass(line)
	}
	if err != nil {
		return err
	}
	first, err := p.finishRecord(line, cmp.Or(separator, r.Columns.Separator+fields.UsualSeparators))
	if err != nil {
		return err
	}
	split.Separators = cmp.Or(separator, separatorsIn(first), fields.UsualSeparators)
	if r.NoHeader {
		in.Reader = io.MultiReader(bytes.NewReader(first), p.in)
	} else {
		in.Reader = p.in
		p.offset, p.lines = p.offset+int64(len(first)), p.lines+int64(bytes.Count(first, r.lineEnd()))
		split.Header = bytes.TrimSuffix(bytes.ReplaceAll(appendWithLF(nil, first), r.lineEnd(), []byte{'\n'}), []byte{'\n'})
	}
	in.start, split.LinesBefore = p.offset, p.lines
	if r.PicksColumns() && split.Header != nil {
		rows, _ := p.in.Peek(p.in.Buffered()) // They are buffered.
		return r.judgeHeader(split, separator, rows)
	}
	return nil
}

// readLine returns a line with its end, or a start of it that is longer than record.MaxHeader.
func (p *preamble) readLine() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull) && len(line) <= record.MaxHeader; {
		var piece []byte
		piece, err = p.in.ReadSlice(p.lineEnd()[0])
		line = append(line, piece...)
	}
	hasNoEnd := err == io.EOF || errors.Is(err, bufio.ErrBufferFull)
	if !hasNoEnd {
		return line, err
	}
	if p.lines == 0 && p.Delimiter != "\r" && bytes.ContainsRune(bytes.TrimSuffix(line, []byte{'\r'}), '\r') {
		return nil, errOnlyCR
	}
	return line, nil
}

// pass leaves a line out, and returns the next.
func (p *preamble) pass(line []byte) ([]byte, error) {
	if p.lines++; len(line) > record.MaxHeader {
		return nil, &lineError{p.lines, fmt.Errorf("a line above the header is longer than %s", text.Size(record.MaxHeader))}
	}
	p.offset += int64(len(line))
	return p.readLine()
}

// finishRecord returns the record that starts with line. Of a long one that is no
// header, it returns the start.
func (p *preamble) finishRecord(line []byte, separators string) (first []byte, err error) {
	f := p.newCSVFramer(p.lineEnd()[0], separators, p.lines)
	for ended := false; !ended && err == nil; {
		if first = append(first, line...); len(first) > record.MaxHeader {
			if !p.NoHeader {
				err = &lineError{p.lines + 1, fmt.Errorf("the header is longer than %s; look for a quote that is not closed", text.Size(record.MaxHeader))}
			}
			break
		}
		if _, _, ended, err = f.body(line, !bytes.HasSuffix(line, p.lineEnd())); !ended && err == nil {
			line, err = p.readLine()
		}
	}
	return first, err
}

// separatorsIn returns the usual separators that a record has outside quotes. Where it
// has several, as in "name;price, net", all count: they matter only before a quote,
// and a wrong pick would cut quoted fields apart.
func separatorsIn(record []byte) (found string) {
	quoted, opens := false, true
	for _, c := range record {
		separates := !quoted && strings.IndexByte(fields.UsualSeparators, c) >= 0
		if separates && strings.IndexByte(found, c) < 0 {
			found += string(c)
		}
		toggles := c == '"' && (quoted || opens)
		quoted, opens = quoted != toggles, separates || toggles
	}
	return found
}

// A CSVHead is the top of a CSV file.
type CSVHead struct {
	// Header is nil if the file has none.
	Header []byte
	// Separators are those that the file may have. There is just one where the step picks columns.
	Separators string
	// Rows may end in the middle of one.
	Rows []byte
}

// Columns returns the header, cut at the likeliest of the separators.
func (h CSVHead) Columns() fields.Header {
	if len(h.Separators) == 1 {
		return fields.NewHeader(h.Header, h.Separators, nil)
	}
	return fields.NewHeader(h.Header, "", nil)
}

// ReadCSVHead reads the top of a CSV file that is no pipe, with up to rowBytes of its rows.
func (r Reader) ReadCSVHead(file File, rowBytes int64) (CSVHead, error) {
	split, rows, err := r.readTop(file, r.readPreamble, rowBytes)
	return CSVHead{split.Header, split.Separators, rows}, err
}

// looksLikeTitle is true of a comment that does not fit the rows, and of one field above rows that mostly have several.
func looksLikeTitle(header, rows []byte) bool {
	// Spreadsheets pad a title with empty fields.
	trim := func(row []byte) []byte { return bytes.TrimRight(row, fields.UsualSeparators+"\r\n") }
	separators := separatorsIn(trim(header))
	var wide, narrow, alike int
	for row := range bytes.Lines(rows) {
		switch own := separatorsIn(trim(row)); {
		case own != "":
			wide++
			if bytes.Count(row, []byte(own[:1])) == bytes.Count(header, []byte(own[:1])) {
				alike++
			}
		case len(trim(row)) > 0:
			narrow++
		}
		if bytes.Count(row, []byte{'"'})%2 == 1 {
			break // The next line is no row of its own.
		}
	}
	if bytes.HasPrefix(header, []byte("# ")) {
		return separators == "" || alike == 0 // NumPy, for one, writes a true header as a comment.
	}
	return header != nil && separators == "" && wide > 0 && wide >= narrow
}
