package parquet

import (
	"bytes"
	"encoding/json"
)

// A csvCell is a nested value that is being printed into CSV, which must double its quotes.
type csvCell struct {
	open, quoted bool
	// start is where in the output the part starts that has yet to be quoted.
	start int
}

func (p *Printer) printCells() {
	for _, it := range p.row.children {
		p.out = append(p.out, it.label...)
		p.makeRoom()
		p.printCell(it)
	}
	// Readers of CSV take an empty line for no row.
	if p.style == CSV && len(p.out) == p.rowStart && p.moved == 0 {
		p.out = append(p.out, `""`...)
	}
}

func (p *Printer) printCell(it *item) {
	switch {
	case it.kind == constantItem && it.constant.IsNull:
	case it.kind == constantItem:
		p.printString([]byte(it.constant.Text))
	case it.kind == hiddenItem:
		p.printJSON(it)
	case it.lead.defined < it.defined:
		it.skip()
	case it.kind == memberItem:
		for _, member := range it.children {
			p.printCell(member)
		}
	case it.kind == scalarItem:
		p.printFlat(&it.text, it.lead.values.next())
		it.lead.advance()
	default:
		p.beginCell()
		p.printJSON(it)
		p.endCell()
	}
}

func (p *Printer) printFlat(text *scalarText, value []byte) {
	switch {
	case text.class == document && json.Valid(value):
		p.beginCell()
		p.printCompact(value)
		p.endCell()
	case text.class == document || text.class == characters:
		p.printString(value)
	case text.class == quoted && len(value) > 0:
		p.printPieces(text.append, value)
	case text.class == quoted:
		p.printString(nil)
	default:
		p.out = text.append(p.out, value)
	}
}

func (p *Printer) printString(value []byte) {
	switch {
	case p.style == TSV:
		p.printPieces(appendEscapedTSV, value)
	case needsQuotes(value, len(p.row.children) == 1):
		p.out = append(p.out, '"')
		p.printPieces(appendDoublingQuotes, value)
		p.out = append(p.out, '"')
	default:
		p.printPieces(appendAsIs, value)
	}
}

// beginCell starts on JSON text. That holds no tab or line break, so TSV takes it as it is.
func (p *Printer) beginCell() { p.cell = csvCell{open: p.style == CSV, start: len(p.out)} }

func (p *Printer) endCell() {
	if p.quoteCell(); p.cell.quoted {
		p.out = append(p.out, '"')
	}
	p.cell = csvCell{}
}

// quoteCell turns what has been printed of an open cell into CSV.
func (p *Printer) quoteCell() {
	c := &p.cell
	if !c.open || !c.quoted && !needsQuotes(p.out[c.start:], false) {
		return
	}
	p.scratch, p.out = append(p.scratch[:0], p.out[c.start:]...), p.out[:c.start]
	if !c.quoted {
		p.out, c.quoted = append(p.out, '"'), true
	}
	p.out = appendDoublingQuotes(p.out, p.scratch)
}

var (
	specialInCSV = [256]bool{',': true, '"': true, '\n': true, '\r': true}
	escapesInTSV = [256]byte{'\t': 't', '\n': 'n', '\r': 'r', '\\': '\\'}
)

// needsQuotes is true of the empty string, which would be a null without them, and of blanks that
// are alone on their line.
func needsQuotes(text []byte, alone bool) bool {
	for _, b := range text {
		if specialInCSV[b] {
			return true
		}
	}
	return len(text) == 0 || alone && len(bytes.TrimSpace(text)) == 0
}

func appendAsIs(dst, text []byte) []byte { return append(dst, text...) }

func appendDoublingQuotes(dst, text []byte) []byte {
	for {
		end := bytes.IndexByte(text, '"') + 1
		if end == 0 {
			return append(dst, text...)
		}
		dst, text = append(append(dst, text[:end]...), '"'), text[end:]
	}
}

func appendEscapedTSV(dst, text []byte) []byte {
	start := 0
	for i, b := range text {
		if escape := escapesInTSV[b]; escape != 0 {
			dst, start = append(append(dst, text[start:i]...), '\\', escape), i+1
		}
	}
	return append(dst, text[start:]...)
}
