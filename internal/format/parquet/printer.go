package parquet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
)

const (
	// Rows are passed on once they fill blockSize. A row that outgrows longRow is moved aside
	// as it is made, and a value is printed in pieces, so that outputSize always suffices.
	blockSize  = 128 << 10
	longRow    = 64 << 10
	pieceSize  = 12 << 10 // a multiple of 3, for base64
	outputSize = blockSize + 2*longRow + 12*pieceSize
)

// An Output takes a Printer's rows.
type Output struct {
	// Write takes whole rows with their line ends, and the number in its file of the first.
	Write func(rows []byte, first, count int64) error
	// OneByOne gives each row a call of its own.
	OneByOne bool
	Limits   record.Limits
	Room     *memory.Room
}

// A Printer prints the rows of one file as lines of text.
type Printer struct {
	// Skipped counts the rows that were left out for their length.
	Skipped int64

	shared
	file    *File
	style   Style
	row     *item
	columns []*column
	to      Output

	// out holds waiting whole rows and then, from rowStart on, the one that is being made.
	out      []byte
	rowStart int
	waiting  int64
	// number is that of the current row in its file.
	number int64
	// long holds the start of a long row, which is moved bytes in all.
	long  *memory.Buffer
	moved int

	cell    csvCell
	variant variantReader
	inKey   int
	scratch []byte
}

func newPrinter(f *File, layout Layout, memory int64) *Printer {
	p := &Printer{file: f, style: layout.Style, shared: shared{budget: budget{limit: memory}}}
	b := builder{Layout: layout, shared: &p.shared}
	p.row = b.row(f.Schema)
	p.columns = b.columns
	return p
}

// NewPrinter returns a printer that holds at most so much memory, beside one long row. Where that
// is too little, its error is a *codec.MemoryError. It needs a Close.
func (f *File) NewPrinter(layout Layout, memory int64, to Output) (_ *Printer, err error) {
	defer catch(&err)
	p := newPrinter(f, layout, memory)
	p.budget.take(p.fixedMemory())
	p.to, p.long = to, to.Room.NewBuffer(to.Limits.Max+1)
	return p, nil
}

// Close releases the printer's memory.
func (p *Printer) Close() {
	for _, c := range p.columns {
		c.free()
	}
	p.long.Free()
}

// Print writes all the rows of a group.
func (p *Printer) Print(group *RowGroup) error {
	err := p.print(group)
	if short, ok := errors.AsType[*codec.MemoryError](err); ok {
		short.Need += short.Need / 2 // Other columns are likely to ask for more next.
	}
	return err
}

func (p *Printer) print(group *RowGroup) (err error) {
	defer catch(&err)
	p.openChunks(group)
	var repeated []*column
	for _, c := range p.columns {
		if c.start(); c.leaf.repeated > 0 {
			repeated = append(repeated, c)
		}
	}
	for p.number = group.FirstRow; p.number < group.FirstRow+group.Rows; {
		for _, c := range repeated {
			if c.repeated != 0 {
				c.pages.at.damaged("its lists don't match those of the other columns")
			}
		}
		if p.style == JSONLines {
			p.printObject(p.row)
		} else {
			p.printCells()
		}
		p.endRow()
	}
	for _, c := range p.columns {
		if c.left > 0 {
			c.pages.at.damaged("it has more values than its row group has rows")
		}
	}
	p.flush()
	return nil
}

func (p *Printer) printJSON(it *item) {
	switch {
	case it.kind == constantItem:
		p.printConstant(it.constant)
	case it.kind == hiddenItem:
		for it.lead.skip(); it.lead.repeated > it.repeats; {
			it.lead.skip()
		}
	case it.lead.defined < it.defined:
		p.out = append(p.out, "null"...)
		it.skip()
	case it.kind == scalarItem:
		p.printScalar(&it.text, it.lead.values.next())
		it.lead.advance()
	case it.kind == objectItem:
		p.printObject(it)
	case it.kind == memberItem:
		for _, member := range it.children {
			p.printJSON(member)
		}
	case it.kind == arrayItem:
		p.printItems(it, '[', ']', (*Printer).printJSON)
	case it.kind == mappingItem:
		p.printItems(it, '{', '}', (*Printer).printJSON)
	default:
		p.printVariant(it)
	}
}

// skip passes over a null or an empty list, which has one entry in each column below it.
func (it *item) skip() {
	for _, c := range it.columns {
		if c.defined != it.lead.defined {
			c.pages.at.damaged("its nulls don't match those of the other columns")
		}
	}
	for _, c := range it.columns {
		c.advance()
	}
}

func (p *Printer) printObject(it *item) {
	p.out = append(p.out, '{')
	for _, member := range it.children {
		p.out = append(p.out, member.label...)
		p.makeRoom()
		p.printJSON(member)
	}
	p.out = append(p.out, '}')
}

func (p *Printer) printItems(it *item, opening, closing byte, printItem func(*Printer, *item)) {
	p.out = append(p.out, opening)
	if it.lead.defined < it.filled {
		it.skip()
		p.out = append(p.out, closing)
		return
	}
	for {
		if it.kind == mappingItem {
			p.printKey(it.children[0])
		}
		if printItem(p, it.children[len(it.children)-1]); it.lead.repeated != it.repeats {
			break
		}
		p.out = append(p.out, ',')
		p.makeRoom()
	}
	p.out = append(p.out, closing)
}

// printKey prints a map's key as a string, which for most types holds its JSON.
func (p *Printer) printKey(key *item) {
	if key.kind == scalarItem && key.text.isString() && key.lead.defined == key.defined {
		p.printJSON(key)
		p.out = append(p.out, ':')
		return
	}
	start := len(p.out)
	p.inKey++
	p.printJSON(key)
	p.makeRoom()
	p.inKey--
	if p.out[start] != '"' {
		p.scratch = append(p.scratch[:0], p.out[start:]...)
		p.out = append(appendEscapedJSON(append(p.out[:start], '"'), p.scratch), '"')
	}
	p.out = append(p.out, ':')
}

func (p *Printer) printConstant(c Constant) {
	switch {
	case c.IsNull:
		p.out = append(p.out, "null"...)
	case c.IsNumber:
		p.out = append(p.out, c.Text...)
	default:
		p.out = append(appendEscapedJSON(append(p.out, '"'), []byte(c.Text)), '"')
	}
}

func (p *Printer) printScalar(text *scalarText, value []byte) {
	switch {
	case text.class == bare:
		p.out = text.append(p.out, value)
	case text.class == document && json.Valid(value):
		p.printCompact(value)
	case text.class == float && isFinite(value):
		p.out = text.append(p.out, value)
	default:
		p.out = append(p.out, '"')
		p.printPieces(text.append, value)
		p.out = append(p.out, '"')
	}
}

func (p *Printer) printPieces(appendText appender, value []byte) {
	for ; len(value) > pieceSize; value = value[pieceSize:] {
		p.out = appendText(p.out, value[:pieceSize])
		p.makeRoom()
	}
	p.out = appendText(p.out, value)
}

// printCompact prints valid JSON without the blanks between its tokens.
func (p *Printer) printCompact(value []byte) {
	inString, escaped := false, false
	for _, b := range value {
		if inString || b > ' ' {
			p.out = append(p.out, b)
		}
		inString, escaped = inString != (b == '"' && !escaped), b == '\\' && !escaped
		if inString || b == ',' {
			p.makeRoom()
		}
	}
}

// makeRoom moves a long row aside. Within a cell of CSV, it is called only once it is known
// whether that needs quotes.
func (p *Printer) makeRoom() {
	if len(p.out)-p.rowStart > longRow {
		p.moveRow()
	}
}

func (p *Printer) moveRow() {
	if p.inKey > 0 {
		// A key is escaped once it is complete, so it has to stay.
		if len(p.out)-p.rowStart > 16*longRow {
			fail(fmt.Errorf("row %d: a map has a key of over 1 MiB that is not a string", p.number+1))
		}
		return
	}
	p.quoteCell()
	row := p.out[p.rowStart:]
	p.out = p.out[:p.rowStart]
	p.flush()
	if p.moved += len(row); p.moved <= p.to.Limits.Max {
		check(p.long.Append(row))
	} else if !p.to.Limits.Skip {
		if p.long.Len() > 0 {
			row = p.long.Bytes()
		}
		fail(fmt.Errorf("row %d: %w", p.number+1, p.to.Limits.TooLong(row)))
	}
	p.cell.start = 0
}

func (p *Printer) endRow() {
	if p.moved > 0 || len(p.out)-p.rowStart > p.to.Limits.Max {
		if p.moveRow(); p.moved > p.to.Limits.Max {
			p.Skipped++
		} else {
			check(cmp.Or(p.long.Append([]byte{'\n'}), p.to.Write(p.long.Bytes(), p.number, 1)))
		}
		p.long.Reset()
		p.number, p.moved = p.number+1, 0
		return
	}
	p.out = append(p.out, '\n')
	p.number, p.waiting, p.rowStart = p.number+1, p.waiting+1, len(p.out)
	if len(p.out) >= blockSize || p.to.OneByOne {
		p.flush()
	}
}

// flush passes on the whole rows, which are all that out holds.
func (p *Printer) flush() {
	if p.waiting > 0 {
		check(p.to.Write(p.out, p.number-p.waiting, p.waiting))
	}
	p.out, p.rowStart, p.waiting = p.out[:0], 0, 0
}
