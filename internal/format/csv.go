package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/text"
)

func frameCSV(r Reader, split *Split, in *span) (framer, error) {
	return r.csvFramer(split, in)
}

func (r Reader) csvFramer(split *Split, in *span) (f *csvFramer, err error) {
	if !split.Exact {
		err = r.readPreamble(split, in)
	}
	return r.newCSVFramer(r.lineEnd()[0], split.Separators, split.LinesBefore), err
}

var (
	errSeveralLines    = errors.New("a record has several lines, which would go on as separate records; give a mapper that prints each record as one line")
	errQuotedSeparator = errors.New("a quoted field holds the separator, so the wrong fields would be sorted, summed or routed; give a mapper that reads CSV and prints plain fields")
)

// cutQuotes reports whether one of the fields ends inside the quotes of a CSV record
// that has those separators.
func (f Fields) cutQuotes(record []byte, separators string) bool {
	if len(f.Separator) != 1 || !strings.Contains(separators, f.Separator) {
		return false
	}
	for left := f.Count; left > 0; left-- {
		field, rest, found := bytes.Cut(record, []byte(f.Separator))
		if !found {
			break
		}
		if staysOpen(field) {
			return true
		}
		record = rest
	}
	return false
}

// staysOpen reports whether text starts with a quote that it does not close.
func staysOpen(text []byte) bool {
	for bytes.HasPrefix(text, []byte{'"'}) {
		var closed bool
		if _, text, closed = bytes.Cut(text[1:], []byte{'"'}); !closed {
			return true
		}
	}
	return false
}

func readCSV(r Reader, split Split, in *span, out *record.Writer) (Stats, error) {
	f, err := r.csvFramer(&split, in)
	if err == nil && r.PicksColumns() {
		return r.readColumns(split, f, in, out)
	}
	// The files of one task have the same header, which the first has written.
	wantsHeader := out.Written() == 0 && (!r.NoMapper || r.Listing && !split.Later)
	if err == nil && split.Header != nil && wantsHeader {
		out.Prefix = r.csvPrefix(nameColumn, split.Separators)
		err = writeHeader(out, 0, split.Header)
	}
	if !r.NoMapper || r.Listing {
		out.Prefix = r.csvPrefix(split.File.Path, split.Separators)
	}
	if err != nil {
		return Stats{}, err
	}
	return r.newCSVParser(split, f, in, func(offset int64, content []byte) error {
		switch {
		case !r.NoMapper || r.Listing:
		case f.lastLine > f.firstLine && !r.WholeRows:
			return &lineError{f.firstLine, errSeveralLines}
		case r.Fields.cutQuotes(content, split.Separators):
			return &lineError{f.firstLine, errQuotedSeparator}
		}
		return out.Line(offset, content)
	}).runOn(in)
}

func (r Reader) newCSVParser(split Split, f *csvFramer, in *span, visit func(offset int64, row []byte) error) *parser {
	p := r.newParser(split, f, visit)
	p.lines = true
	if f.lineEnd == '\r' {
		in.Reader = crAsLF{in.Reader}
		*f = *r.newCSVFramer('\n', split.Separators, split.LinesBefore)
	}
	return p
}

// crAsLF reads a file whose lines end in CR as any other.
type crAsLF struct{ io.Reader }

func (r crAsLF) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}

// writeHeader frames the header as a record is, but no one may count it or leave it out.
func writeHeader(out *record.Writer, offset int64, header []byte) error {
	keep, records := out.Keep, out.Records
	defer func() { out.Keep, out.Records = keep, records }()
	out.Keep = nil
	return out.Line(offset, header)
}

// checkCSV takes the options whatever the format, since --csv may name some of the inputs.
func checkCSV(o Options, _ bool) error {
	switch {
	case o.TitleLines < 0:
		return errors.New("--csv-skip-lines cannot be negative")
	case len(o.CSVSeparator) > 1 || strings.ContainsAny(o.CSVSeparator, "\"\r\n"):
		return fmt.Errorf("--csv-separator must be one ASCII character other than a quote or a line end, not %q", o.CSVSeparator)
	}
	return nil
}

func csvHeader(r Reader, file File) (string, error) {
	if r.PicksColumns() {
		return "", nil // All files are read under one header.
	}
	head, err := r.ReadCSVHead(file, 0)
	return string(head.Header), err
}

// suspectCSV warns if a title would be taken for a header.
func suspectCSV(r Reader, few []File, _ bool) string {
	if r.TitleLines > 0 || r.CSVSeparator != "" || r.PicksColumns() {
		return ""
	}
	for _, file := range few {
		// A task reports any error.
		if head, err := r.ReadCSVHead(file, codec.HeadSize); err == nil && looksLikeTitle(head.Header, head.Rows) {
			return fmt.Sprintf("the header of %s looks like a title: %s; skip title lines with --csv-skip-lines, or confirm the header by giving --csv-separator",
				file.Name, text.Excerpt(head.Header))
		}
	}
	return ""
}
