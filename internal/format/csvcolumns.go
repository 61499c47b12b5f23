package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// PicksColumns reports whether the step takes fields from its inputs by their headers.
func (o Options) PicksColumns() bool { return o.Columns.Syntax == fields.CSV }

// header returns that of a split whose step picks columns, as its own file has it.
func (s Split) header() fields.Header { return fields.NewHeader(s.Header, s.Separators, nil) }

// judgeHeader settles a file's one separator, unless it has been named, and refuses a header that
// does not suit the step. Rows is the text after the header, which serves only to word advice.
func (r Reader) judgeHeader(split *Split, separator string, rows []byte) error {
	if r.Header.IsSet() {
		for _, c := range []byte(cmp.Or(separator, string([]byte{r.Header.Separator})+fields.UsualSeparators)) {
			split.Separators = string([]byte{c})
			if _, same := MatchColumns(r.Header, split.header()); same {
				return nil
			}
		}
		return &OtherColumnsError{Own: fields.NewHeader(split.Header, separator, nil), First: r.Header, FirstFile: "the first file"}
	}
	own := fields.NewHeader(split.Header, cmp.Or(separator, r.Columns.Separator), r.Columns.Refs)
	split.Separators = string([]byte{own.Separator})
	_, err := own.Find(r.Columns.Refs)
	if _, unknown := errors.AsType[*fields.UnknownColumnError](err); unknown {
		return fmt.Errorf("%w%s", err, r.titleAdvice(split.Header, separator, rows))
	}
	return err
}

// titleAdvice says how to get past a title that has been taken for the header.
func (r Reader) titleAdvice(header []byte, separator string, rows []byte) string {
	const mostTitleLines = 50
	lines := bytes.SplitN(rows, r.lineEnd(), mostTitleLines+1)
	for i, line := range lines[:min(len(lines), mostTitleLines)] {
		if _, err := fields.NewHeader(line, separator, r.Columns.Refs).Find(r.Columns.Refs); err == nil {
			return fmt.Sprintf("; that looks like a title, and the header seems to be %d further down, so skip the lines above it with --csv-skip-lines", i+1)
		}
	}
	if looksLikeTitle(header, rows) && !bytes.HasPrefix(header, []byte("{")) {
		return "; that looks like a title, so skip the lines above the header with --csv-skip-lines"
	}
	return ""
}

// An OtherColumnsError is a file whose columns are not those of the job's first.
type OtherColumnsError struct {
	Own, First fields.Header
	FirstFile  string
}

func (e *OtherColumnsError) Error() string {
	which := ""
	if name, found := firstLacking(e.First, e.Own); found {
		which = fmt.Sprintf("it lacks %q, and ", name)
	} else if name, found := firstLacking(e.Own, e.First); found {
		which = fmt.Sprintf("it adds %q, and ", name)
	}
	return fmt.Sprintf("its columns are not those of %s: %sits header is %s, not %s; leave it out, or give --csv and a mapper that prints the same columns for all files",
		e.FirstFile, which, e.Own, e.First)
}

// firstLacking returns a name that one header has and the other has not.
func firstLacking(has, lacks fields.Header) (name string, found bool) {
	others := lacks.Names()
	for _, name := range has.Names() {
		if fields.Match(others, name) == nil {
			return name, true
		}
	}
	return "", false
}

// MatchColumns returns where each of the first header's columns stands in the other, if both
// have the same ones. Columns of one name keep their order.
func MatchColumns(first, other fields.Header) (places []int, same bool) {
	wanted, names := first.Names(), other.Names()
	if len(wanted) != len(names) {
		return nil, false
	}
	byName := map[string][]int{}
	for place, name := range names {
		byName[name] = append(byName[name], place)
	}
	places, taken := make([]int, len(wanted)), make([]bool, len(names))
	var inexact []int
	for i, name := range wanted {
		if free := byName[name]; len(free) > 0 {
			places[i], taken[free[0]], byName[name] = free[0], true, free[1:]
		} else {
			inexact = append(inexact, i)
		}
	}
	for _, i := range inexact {
		matches := slices.DeleteFunc(fields.Match(names, wanted[i]), func(place int) bool { return taken[place] })
		if len(matches) != 1 {
			return nil, false
		}
		places[i], taken[matches[0]] = matches[0], true
	}
	return places, true
}

// readColumns writes the job's header, if the task has none yet, and rows that go with it.
func (r Reader) readColumns(split Split, f *csvFramer, in *span, out *record.Writer) (Stats, error) {
	header, rewriter := r.layoutOf(split)
	if header.IsSet() && out.Written() == 0 {
		if err := writeHeader(out, 0, header.Line[:len(header.Line)-1]); err != nil {
			return Stats{}, err
		}
	}
	p := r.newCSVParser(split, f, in, out.Line)
	switch {
	case rewriter != nil:
		p.visit = func(offset int64, row []byte) error { return out.Line(offset, rewriter.rewrite(row)) }
	case !out.TakesBlocks():
	case split.Exact && r.Delimiter == "" && !r.Limits.Skip:
		return r.copyLines(split, in, out) // The cutter has seen that its quotes are closed.
	default:
		p.visitLines = func(rows []byte) error {
			if len(rows) == 0 {
				return nil
			}
			out.Records += int64(bytes.Count(rows, []byte{'\n'}))
			_, err := out.Write(rows)
			return err
		}
	}
	return p.runOn(in)
}

// layoutOf returns the header that a split's rows go under, and a rewriter if they need one.
func (r Reader) layoutOf(split Split) (fields.Header, *rowRewriter) {
	if split.Header == nil {
		return r.Header, nil
	}
	own, header := split.header(), r.Header
	if !header.IsSet() {
		header = own
	}
	places, _ := MatchColumns(header, own) // judgeHeader has seen that they match.
	rewriter := &rowRewriter{from: own.Separator, to: header.Separator, places: places}
	if !r.Header.IsSet() && fields.NewHeader(split.Header, r.Columns.Separator, r.Columns.Refs).Separator != own.Separator {
		// Only a pipe's sep= line tells its separator, and whoever reads the rows does not see that.
		rewriter.to = cmp.Or(r.Columns.Separator, ",")[0]
		header = fields.NewHeader(rewriter.rewrite(split.Header), string([]byte{rewriter.to}), nil)
	}
	if rewriter.from == rewriter.to && slices.IsSorted(places) {
		return header, nil
	}
	return header, rewriter
}

// A rowRewriter gives rows another separator, and another order of columns.
type rowRewriter struct {
	from, to byte
	// places has the column that each new one is taken from.
	places []int

	cells, again []fields.Value
	row          []byte
}

// rewrite returns a row that lasts until the next. Cells beyond the header's stay at its end,
// so that a bad row is still one.
func (w *rowRewriter) rewrite(row []byte) []byte {
	w.cells, w.row = fields.Cells(w.cells, row, w.from), w.row[:0]
	if len(w.cells) == 1 && len(bytes.Trim(row, " \t\r")) == 0 {
		return nil
	}
	end := 0
	for column := range max(len(w.places), len(w.cells)) {
		place := column
		if column < len(w.places) {
			place = w.places[column]
		}
		if place < len(w.cells) {
			w.appendCell(&w.cells[place])
			end = len(w.row)
		}
		w.row = append(w.row, w.to)
	}
	return w.row[:end]
}

// appendCell keeps a cell's spelling wherever that still reads as the same text.
func (w *rowRewriter) appendCell(cell *fields.Value) {
	w.again = fields.Cells(w.again, cell.Raw, w.to)
	if len(w.again) == 1 && !bytes.HasSuffix(cell.Raw, []byte{'\r'}) {
		w.row = append(w.row, cell.Raw...)
	} else {
		w.row = fields.AppendCell(w.row, cell.Text(), w.to)
	}
}
