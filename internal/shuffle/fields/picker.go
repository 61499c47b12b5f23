package fields

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// A Syntax is how a record is laid out in fields.
type Syntax uint8

// The syntaxes.
const (
	Numbered Syntax = iota
	JSON
	CSV
)

// A Spec says which fields are picked from records of some syntax.
type Spec struct {
	Syntax Syntax `json:",omitempty"`
	// Separator stands between numbered fields. For CSV it may be left to the header to tell.
	Separator string `json:",omitempty"`
	Refs      []Ref  `json:",omitempty"`
	// SkipBlank leaves out blank lines of numbered fields. Those of JSON and CSV always are.
	SkipBlank bool `json:",omitempty"`
}

// Add returns a field's place among the Refs, from 1, and adds it if it is new.
func (s *Spec) Add(ref Ref) int {
	if !slices.ContainsFunc(s.Refs, ref.equal) {
		s.Refs = append(s.Refs, ref)
	}
	return slices.IndexFunc(s.Refs, ref.equal) + 1
}

// Split cuts the first len(dst) fields off a line, and returns how many it has. The others are nil.
func Split(dst [][]byte, line, separator []byte) (found int) {
	for i := range dst {
		var end int
		if len(separator) == 1 {
			end = bytes.IndexByte(line, separator[0])
		} else {
			end = bytes.Index(line, separator)
		}
		if end < 0 {
			dst[i] = line
			clear(dst[i+1:])
			return i + 1
		}
		dst[i], line = line[:end], line[end+len(separator):]
	}
	return len(dst)
}

// A Picker cuts one record after another. It is not safe for concurrent use.
type Picker struct {
	Spec
	Header Header
	// Values has one for each of the Refs. They last as long as the record that was loaded.
	Values []Value

	whole []*Value
	// byColumn has the values of each numbered field or column, up to the last that is needed.
	byColumn [][]*Value
	titles   []string

	separator []byte
	split     [][]byte
	columns   int
	// picked is byColumn as one list. cellEnds has where each cell of a regular row ends.
	picked   []pickedCell
	cellEnds [mostRegularCells]int32
	root     node
	scanner  scanner
}

// NewPicker returns a picker. Only CSV needs the header.
func NewPicker(spec Spec, header Header) (*Picker, error) {
	p := &Picker{Spec: spec, Header: header, Values: make([]Value, len(spec.Refs)), separator: []byte(spec.Separator), titles: make([]string, len(spec.Refs))}
	var names []string
	var columns []int
	if spec.Syntax == CSV {
		var err error
		columns, err = header.Find(spec.Refs)
		if err != nil {
			return nil, err
		}
		names = header.Names()
		p.columns, p.separator = len(names), []byte{header.Separator}
	}
	for i, ref := range spec.Refs {
		value, column := &p.Values[i], ref.Number-1
		switch {
		case ref.Whole:
			p.whole, p.titles[i] = append(p.whole, value), "line"
			continue
		case spec.Syntax == JSON:
			steps, _, _ := parsePath(ref.Path)
			p.root.add(steps, value)
			p.titles[i] = titleOf(ref.Path)
			continue
		case spec.Syntax == CSV:
			column = columns[i]
			p.titles[i] = names[column]
		}
		p.byColumn = append(p.byColumn, make([][]*Value, max(0, column+1-len(p.byColumn)))...)
		p.byColumn[column] = append(p.byColumn[column], value)
		p.picked = append(p.picked, pickedCell{column, value})
	}
	p.split = make([][]byte, len(p.byColumn))
	return p, nil
}

// Title returns what a result calls the field with that index.
func (p *Picker) Title(i int) string { return p.titles[i] }

// Between returns what stands between numbered fields or cells.
func (p *Picker) Between() []byte { return p.separator }

// errOpenQuote is Load's error for a row that goes on in the next line.
var errOpenQuote = errors.New("a quote opens a cell and is never closed")

// Load cuts a record, which is given without its LF.
func (p *Picker) Load(record []byte) (err error) {
	if last := len(record) - 1; p.Syntax != Numbered && last >= 0 && record[last] == '\r' {
		record = record[:last] // Scripts may print CRLF, as Python's csv module does.
	}
	for _, v := range p.whole {
		v.set(Text, record, 0, len(record), false, false)
	}
	switch p.Syntax {
	case JSON:
		return p.scanner.load(record, &p.root)
	case CSV:
		if p.loadRegularRow(record) {
			return nil
		}
		return p.loadRow(record)
	}
	found, start := Split(p.split, record, p.separator), 0
	for i, field := range p.split[:found] {
		for _, v := range p.byColumn[i] {
			v.set(Text, record, start, start+len(field), false, false)
		}
		start += len(field) + len(p.separator)
	}
	p.unsetFrom(found)
	return nil
}

func (p *Picker) loadRow(row []byte) error {
	separator, column := p.separator[0], 0
	for start := 0; start <= len(row); column++ {
		quoted, escaped := start < len(row) && row[start] == '"', false
		var end int
		if quoted {
			var open bool
			if end, escaped, open = cellEnd(row, start, separator); open {
				return errOpenQuote
			}
		} else {
			end = nextSeparator(row, start, separator)
		}
		if column < len(p.byColumn) {
			for _, v := range p.byColumn[column] {
				v.set(Text, row, start, end, quoted, escaped)
			}
		}
		start = end + 1
	}
	if column == p.columns+1 && row[len(row)-1] == separator {
		return fmt.Errorf("the row has %d fields, and the header only %d; the row ends with %q, and the header does not", column, p.columns, p.separator)
	}
	if column > p.columns {
		return fmt.Errorf("the row has %d fields, and the header only %d; a field that holds %q must be in double quotes", column, p.columns, p.separator)
	}
	p.unsetFrom(column)
	return nil
}

func (p *Picker) unsetFrom(column int) {
	for ; column < len(p.byColumn); column++ {
		for _, v := range p.byColumn[column] {
			v.unset()
		}
	}
}
