package output

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/text"
)

// A rowTaker is a writer of Parquet, or what guesses at its columns.
type rowTaker interface {
	AddJSON(line []byte) error
	AddCells(cells []parquet.Cell) error
	Close() error
	Free()
}

// A parquetEncoder finds the records in lines, and cuts those that are rows into cells.
type parquetEncoder struct {
	table     Table
	separator []byte
	// names are those of the columns, and nil while they are being guessed.
	names []string
	to    rowTaker
	// rows and picker read CSV.
	rows   *fields.Reader
	picker *fields.Picker

	// An empty line is a null in rows of one column, and nothing in JSON Lines. blanks counts those
	// that wait for a record to tell which they are.
	blanks int
	isJSON bool

	values    []fields.Value
	cells     []parquet.Cell
	unescaped *memory.Buffer
}

func newParquetEncoder(spec Spec, c *codec.Codec, task Task, file io.Writer) (target, error) {
	return newTableEncoder(spec, c, task, file), nil
}

// A Trial refuses the records that Parquet output would, and keeps none of them. It needs a Free.
type Trial struct{ encoder *parquetEncoder }

// NewTrial returns nil unless the output has a schema.
func NewTrial(spec Spec, task Task) *Trial {
	if spec.Table.Schema == "" {
		return nil
	}
	if spec.Routes() && !spec.Fields.Refs[0].IsNamed() {
		spec.Fields.Refs = nil // The field has not been dropped yet.
	}
	task.settleSeparator(spec)
	return &Trial{newTableEncoder(spec, nil, task, nil)}
}

// Add takes whole lines, as the last script prints them.
func (t *Trial) Add(block []byte) error { return t.encoder.add(block) }

// Free releases the trial's memory.
func (t *Trial) Free() { t.encoder.free() }

func newTableEncoder(spec Spec, c *codec.Codec, task Task, file io.Writer) *parquetEncoder {
	e := &parquetEncoder{table: spec.Table, separator: []byte(task.Wire.Separator), to: &guesser{}, unescaped: task.Room.NewBuffer(0)}
	e.isJSON = spec.Table.Syntax == fields.JSON
	if !spec.LacksSchema() {
		columns := spec.columns()
		e.names = columns.Names()
		e.to = parquet.NewWriter(file, columns, parquet.WriterOptions{
			Codec: c, Omit: spec.Table.Partition, Room: task.Room, Scratch: task.Overflow, Allowance: task.Allowance,
		})
	}
	if spec.Table.Syntax == fields.CSV {
		named := fields.Spec{Syntax: fields.CSV}
		if spec.Fields.Syntax == fields.CSV {
			named.Separator = spec.Fields.Separator
		} else if spec.Separator != "\t" {
			named.Separator = spec.Separator
		}
		for _, name := range e.names {
			named.Refs = append(named.Refs, fields.Ref{Name: name})
		}
		e.rows = fields.NewReader(named, task.Limits, task.Room, e)
	}
	return e
}

func (e *parquetEncoder) add(block []byte) error {
	if e.rows != nil {
		return e.rows.Add(block)
	}
	for line := range bytes.Lines(block) {
		line = bytes.TrimPrefix(record.WithoutLineEnd(line), []byte(record.ByteOrderMark))
		if err := e.addLine(line); err != nil {
			return rejected(line, err)
		}
	}
	return nil
}

func rejected(line []byte, err error) error {
	if misfit, ok := errors.AsType[parquet.Misfit](err); ok {
		return fields.Reject(line, "%v", misfit)
	}
	return err
}

const csvAdvice = "; if the records are CSV under a header, add --keep-header"

func (e *parquetEncoder) addLine(line []byte) error {
	content, count := bytes.TrimLeft(line, " \t"), 1
	if e.table.Syntax != fields.JSON {
		count += bytes.Count(line, e.separator)
	}
	mayBeRow := count > 1 && (count == len(e.names) || e.names == nil)
	switch {
	case len(e.names) == 1 && !e.isJSON && len(line) == 0:
		e.blanks++
		return nil
	case len(content) == 0 && !mayBeRow && (len(e.names) != 1 || e.isJSON):
		return nil
	case e.table.Syntax == fields.JSON, bytes.HasPrefix(content, []byte("{")) && (!mayBeRow || json.Valid(line)):
		e.blanks, e.isJSON = 0, true
		return e.to.AddJSON(line)
	case e.names != nil && count != len(e.names):
		why := fmt.Sprintf("--schema is for a JSON object or %s between %q, and not %d", text.Count(len(e.names), "field"), e.separator, count)
		if count == 1 && bytes.ContainsAny(line, fields.UsualSeparators) {
			why += csvAdvice
		}
		return parquet.Misfit(why)
	}
	if e.isHeader(line) {
		return parquet.Misfit("the row has the names of the columns" + csvAdvice)
	}
	if err := e.addBlanks(); err != nil {
		return err
	}
	return e.addFields(line)
}

// isHeader is false for one column, whose name may well be among its values.
func (e *parquetEncoder) isHeader(line []byte) bool {
	return len(e.names) > 1 && bytes.HasPrefix(line, []byte(e.names[0])) && string(line) == strings.Join(e.names, string(e.separator))
}

func (e *parquetEncoder) addBlanks() error {
	for ; e.blanks > 0; e.blanks-- {
		if err := e.to.AddCells([]parquet.Cell{{}}); err != nil {
			return rejected(nil, err)
		}
	}
	return nil
}

func (e *parquetEncoder) addFields(line []byte) error {
	defer e.unescaped.Reset()
	escaped := e.table.Escaped && bytes.IndexByte(line, '\\') >= 0
	if escaped {
		if err := e.unescaped.Reserve(len(line)); err != nil {
			return err
		}
	}
	e.cells = e.cells[:0]
	room := e.unescaped.Bytes()
	for field := range bytes.SplitSeq(line, e.separator) {
		if escaped {
			field = appendUnescapedTSV(room, field)
			room = field[len(field):]
		}
		e.cells = append(e.cells, parquet.Cell{Text: field})
	}
	return e.to.AddCells(e.cells)
}

var unescapedTSV = [256]byte{'t': '\t', 'n': '\n', 'r': '\r', '\\': '\\'}

// appendUnescapedTSV leaves a nested value as it is, since its escapes are those of JSON.
func appendUnescapedTSV(dst, field []byte) []byte {
	if len(field) > 0 && (field[0] == '[' || field[0] == '{') && json.Valid(field) {
		return append(dst, field...)
	}
	for i := 0; i < len(field); i++ {
		c := field[i]
		if c == '\\' && i+1 < len(field) && unescapedTSV[field[i+1]] != 0 {
			c, i = unescapedTSV[field[i+1]], i+1
		}
		dst = append(dst, c)
	}
	return dst
}

// Begin makes the encoder a fields.Handler, as do Record and Flush.
func (e *parquetEncoder) Begin(picker *fields.Picker) error {
	e.picker = picker
	names := picker.Header.Names()
	if guess, isGuess := e.to.(*guesser); isGuess {
		guess.names = names
		return nil
	}
	taken, _ := picker.Header.Find(picker.Refs) // The picker has found them.
	slices.Sort(taken)
	for i, name := range names {
		if _, found := slices.BinarySearch(taken, i); !found {
			return rejected(picker.Header.Line, parquet.Misfit(fmt.Sprintf("--schema has no column %q", name)))
		}
	}
	return nil
}

func (e *parquetEncoder) Record(line []byte) error {
	values := e.picker.Values
	if e.names == nil {
		e.values = fields.Cells(e.values, record.WithoutLineEnd(line), e.picker.Header.Separator)
		values = e.values
	}
	e.cells = e.cells[:0]
	for i := range values {
		if values[i].Kind == fields.Missing {
			return fields.Reject(line, "the row ends before the column %q", e.names[i])
		}
		e.cells = append(e.cells, parquet.Cell{Text: values[i].Text(), Quoted: len(values[i].Raw) > 0})
	}
	return rejected(line, e.to.AddCells(e.cells))
}

func (e *parquetEncoder) Flush() error { return nil }

func (e *parquetEncoder) finish() error {
	if e.rows != nil {
		if err := e.rows.Finish(); err != nil {
			return err
		}
	}
	if err := e.addBlanks(); err != nil {
		return err
	}
	return e.to.Close()
}

func (e *parquetEncoder) free() {
	e.to.Free()
	if e.rows != nil {
		e.rows.Free()
	}
}

// A guesser stands in for a writer whose columns are unknown.
type guesser struct {
	guess  parquet.Guess
	names  []string
	advice string
}

func (g *guesser) AddJSON(line []byte) error {
	g.guess.AddJSON(line)
	return nil
}

func (g *guesser) AddCells(cells []parquet.Cell) error {
	if g.names == nil && len(cells) == 1 && bytes.IndexByte(cells[0].Text, ',') >= 0 {
		g.advice = csvAdvice
	}
	g.guess.AddCells(g.names, cells)
	return nil
}

func (g *guesser) Close() error { return &NoSchemaError{g.guess.Members().String(), g.advice} }

func (g *guesser) Free() {}
