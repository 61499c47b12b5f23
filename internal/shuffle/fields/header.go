package fields

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/text"
)

// A Header is the first row of CSV. The zero Header is none.
type Header struct {
	// Line is the row as it was read, with its line end.
	Line      []byte `json:",omitempty"`
	Separator byte   `json:",omitempty"`
}

// UsualSeparators are those that CSV may have if none is named. Of two that fit equally well, the first wins.
const UsualSeparators = ",\t;|"

// NewHeader takes a row with or without its line end. Unless a separator is given, it is the
// usual one that makes the most columns, of those under which the row has all the wanted names.
func NewHeader(line []byte, separator string, wanted []Ref) Header {
	line = bytes.TrimSuffix(bytes.TrimPrefix(line, []byte(record.ByteOrderMark)), []byte{'\n'})
	best := Header{Line: append(bytes.Clone(line), '\n')}
	if separator != "" {
		best.Separator = separator[0]
		return best
	}
	bestScore := 0
	for _, c := range []byte(UsualSeparators) {
		h := Header{best.Line, c}
		score := len(h.Names())
		if _, err := h.Find(wanted); err == nil {
			score += len(h.Line)
		}
		if score > bestScore {
			best, bestScore = h, score
		}
	}
	return best
}

// Doubt returns a warning if a comma that was guessed to be the separator may be text, as it is in
// "name;price, EUR", and otherwise "". The other separators are rare in names, so they raise no doubt.
func (h Header) Doubt() string {
	if h.Separator != ',' {
		return ""
	}
	cells := Cells(nil, record.WithoutLineEnd(h.Line), ',')
	for _, other := range strings.Split(UsualSeparators[1:], "") {
		columns := 1
		for _, cell := range cells {
			if !bytes.HasPrefix(cell.Raw, []byte{'"'}) {
				columns += bytes.Count(cell.Raw, []byte(other))
			}
		}
		if columns >= max(len(cells), 2) {
			return fmt.Sprintf(`the header %s was cut at ",", though %q makes at least as many columns; `+
				"quote the name that has either as text, or name an input's separator with --csv-separator", h, other)
		}
	}
	return ""
}

// IsSet is false for the zero Header.
func (h Header) IsSet() bool { return h.Line != nil }

// Names returns the columns' names.
func (h Header) Names() (names []string) {
	for _, cell := range Cells(nil, record.WithoutLineEnd(h.Line), h.Separator) {
		names = append(names, string(cell.Text()))
	}
	return names
}

// Equal reports whether two headers have the same separator, and the same names in the same order.
func (h Header) Equal(other Header) bool {
	return h.Separator == other.Separator && (bytes.Equal(h.Line, other.Line) || slices.Equal(h.Names(), other.Names()))
}

// String returns the start of the row in quotes, for a message.
func (h Header) String() string { return text.Excerpt(record.WithoutLineEnd(h.Line)) }

// Find returns the column of each field, from 0, and -1 for the whole record.
func (h Header) Find(refs []Ref) ([]int, error) {
	names, columns := h.Names(), make([]int, len(refs))
	for i, ref := range refs {
		matches := Match(names, ref.Name)
		switch {
		case ref.Name == "" && ref.Number <= len(names):
			columns[i] = ref.Number - 1
		case ref.Name == "" || len(matches) == 0:
			return nil, &UnknownColumnError{ref, names}
		case len(matches) > 1:
			return nil, fmt.Errorf("columns %d and %d are both named %s; give the number of the one you mean", matches[0]+1, matches[1]+1, ref)
		default:
			columns[i] = matches[0]
		}
	}
	return columns, nil
}

// Match returns the indexes of the names that are exactly the one wanted or, if there are none,
// of those that are without regard to case and outer blanks.
func Match(names []string, wanted string) []int {
	var exact, loose []int
	for i, name := range names {
		if name == wanted {
			exact = append(exact, i)
		} else if strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(wanted)) {
			loose = append(loose, i)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

// An UnknownColumnError is a field that a header lacks.
type UnknownColumnError struct {
	Field   Ref
	Columns []string
}

func (e *UnknownColumnError) Error() string {
	if strings.HasPrefix(e.Columns[0], `{"`) {
		path := ""
		for name := range strings.SplitSeq(e.Field.Name, ".") {
			path += PathTo(name)
		}
		if whole := PathTo(e.Field.Name); whole != path {
			path += ", or " + whole + " if that is one name"
		}
		return fmt.Sprintf("there is no column %s, and the first line looks like JSON; for that, write the path %s", e.Field, path)
	}
	const most = 40
	var shown []string
	for _, name := range e.Columns[:min(len(e.Columns), most)] {
		shown = append(shown, Ref{Name: text.Head(name, 60)}.String())
		if name == "" {
			shown[len(shown)-1] = `""`
		}
	}
	if len(e.Columns) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(e.Columns)-most))
	}
	return fmt.Sprintf("there is no column %s; the header has %s", e.Field, strings.Join(shown, ", "))
}
