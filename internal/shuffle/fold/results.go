package fold

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/order"
)

// Results adds up a sorted stream of a summary's tallies, and writes a record for each group, in
// the syntax of the input.
type Results struct {
	// Groups counts the records written.
	Groups int64
	// Done, if set, is told of each group: its key, as in the result, and how many records it had.
	Done func(key []byte, records int64)

	summary Summary
	picker  *fields.Picker
	// names has what goes before each field of a result.
	names [][]byte
	out   Folder

	open      bool
	keyLength int // of the group's sort key
	records   uint64
	figures   []figure
	line      []byte
	scratch   []byte
}

// A figure is one aggregate of the group so far.
type figure struct {
	values uint64
	short  term
	// exact takes what short cannot, once isLong.
	exact  decimalSum
	isLong bool
	best   candidate
}

// NewResults returns a writer of results for records that were cut as the picker does.
func (s Summary) NewResults(picker *fields.Picker, out io.Writer, allowance *memory.Allowance) *Results {
	r := &Results{summary: s, picker: picker, out: Folder{out: out, allowance: allowance}, figures: make([]figure, len(s.Aggregates))}
	for i, title := range s.Titles(picker) {
		var name []byte
		switch {
		case picker.Syntax == fields.JSON:
			name = append(fields.AppendJSONString([]byte{"{,"[min(i, 1)]}, title), ':')
		case i > 0:
			name = picker.Between()
		}
		r.names = append(r.names, name)
	}
	return r
}

// Titles returns the names of a result's fields, such as city, count and amount_sum.
func (s Summary) Titles(picker *fields.Picker) (titles []string) {
	for _, field := range s.Key {
		titles = append(titles, picker.Title(field-1))
	}
	for _, a := range s.Aggregates {
		if a.Op == Count {
			titles = append(titles, Count)
		} else {
			titles = append(titles, picker.Title(a.Field-1)+"_"+a.Op)
		}
	}
	// Readers would lose one of two fields with the same name.
	for i, title := range titles {
		for n := 2; slices.Contains(titles[:i], titles[i]); n++ {
			titles[i] = title + "_" + strconv.Itoa(n)
		}
	}
	return titles
}

// Header writes the header of CSV results.
func (r *Results) Header() {
	var line []byte
	for i, title := range r.summary.Titles(r.picker) {
		line = fields.AppendCell(append(line, r.names[i]...), []byte(title), r.picker.Header.Separator)
	}
	r.out.pass(append(line, '\n'))
}

// Visit is a sortspill.Visit.
func (r *Results) Visit(key, value []byte, count int, newKey bool) error {
	if !IsTally(value) {
		if newKey {
			r.figures[key[r.keyLength]].values++
		}
		return nil
	}
	if err := r.out.makeRoom(len(key) + len(value)); err != nil {
		return err
	}
	if newKey && r.open {
		if err := r.endGroup(); err != nil {
			return err
		}
	}
	var spellings tally
	for range count {
		spellings = r.add(value)
	}
	if newKey {
		r.open, r.keyLength = true, len(key)
		r.startLine(key, spellings)
	}
	return r.out.err
}

// add returns what follows the figures in a tally.
func (r *Results) add(t tally) tally {
	r.records += t.count()
	for i := range r.figures {
		f := &r.figures[i]
		switch op := r.summary.Aggregates[i].Op; op {
		case Sum, Mean:
			values, more := t.sum()
			f.values += values
			if sum, fits := f.short.plus(more); fits {
				f.short = sum
			} else {
				f.isLong = true
				more.addTo(&f.exact)
			}
		case Min, Max:
			if other := t.extreme(); other.beats(f.best, op) {
				f.best = candidate{append(f.best.rank[:0], other.rank...), append(f.best.spelling[:0], other.spelling...)}
			}
		}
	}
	return t
}

// startLine begins a result with the key as its first record spelt it.
func (r *Results) startLine(sortKey []byte, spellings tally) {
	r.line = r.line[:0]
	plain := len(spellings) == 0
	for i, field := range r.summary.Key {
		whole := r.picker.Refs[field-1].Whole
		if !plain {
			r.appendField(i, spellings.text(), whole)
			continue
		}
		end := order.ColumnEnd(sortKey, false)
		r.scratch, sortKey = order.AppendField(r.scratch[:0], sortKey[:end], false), sortKey[end+1:]
		if r.picker.Syntax == fields.JSON && !whole {
			r.scratch[0] = '"' // in place of the column's tag
			r.scratch = append(r.scratch, '"')
		}
		r.appendField(i, r.scratch, whole)
	}
}

// appendField appends a field of the result, which is empty if there is no value.
func (r *Results) appendField(i int, spelling []byte, whole bool) {
	r.line = append(r.line, r.names[i]...)
	switch syntax := r.picker.Syntax; {
	case syntax == fields.JSON && len(spelling) == 0:
		r.line = append(r.line, "null"...)
	case syntax == fields.JSON && (whole || spelling[0] == '[' || spelling[0] == '{'):
		line := bytes.NewBuffer(r.line)
		_ = json.Compact(line, spelling) // It is valid.
		r.line = line.Bytes()
	case syntax == fields.CSV && whole:
		r.line = fields.AppendCell(r.line, spelling, r.picker.Header.Separator)
	default:
		r.line = append(r.line, spelling...)
	}
}

func (r *Results) endGroup() error {
	if r.Done != nil {
		r.Done(r.line, int64(r.records))
	}
	for i, a := range r.summary.Aggregates {
		f := &r.figures[i]
		spelling, err := r.spell(f, a.Op)
		if err != nil {
			return record.Fault{Err: fmt.Errorf("@%s of field %s: %w", a.Op, r.picker.Refs[a.Field-1], err)}
		}
		r.appendField(len(r.summary.Key)+i, spelling, false)
		f.values, f.short, f.isLong, f.best = 0, term{}, false, candidate{f.best.rank[:0], f.best.spelling[:0]}
	}
	switch {
	case r.picker.Syntax == fields.JSON:
		r.line = append(r.line, '}')
	case r.picker.Syntax == fields.CSV && len(r.line) == 0:
		r.line = append(r.line, `""`...) // A blank line would be no row.
	}
	r.line = append(r.line, '\n')
	r.out.pass(r.line)
	r.Groups, r.records, r.open = r.Groups+1, 0, false
	return nil
}

func (r *Results) spell(f *figure, op string) (_ []byte, err error) {
	switch {
	case op == Count:
		r.scratch = strconv.AppendUint(r.scratch[:0], r.records, 10)
	case op == Distinct:
		r.scratch = strconv.AppendUint(r.scratch[:0], f.values, 10)
	case op == Min || op == Max:
		return f.best.spelling, nil
	case f.values == 0:
		return nil, nil
	case f.isLong:
		f.short.addTo(&f.exact)
		r.scratch = append(r.scratch[:0], f.exact.take()...)
	default:
		r.scratch = f.short.appendDigits(r.scratch[:0])
	}
	if op == Mean {
		r.scratch, err = appendMean(r.scratch[:0], r.scratch, f.values)
	}
	return r.scratch, err
}

// Finish writes out the last group. With always, it writes one even for no records, as the
// total of an empty table has a row in SQL.
func (r *Results) Finish(always bool) error {
	if r.open || always && r.Groups == 0 {
		if err := r.endGroup(); err != nil {
			return err
		}
	}
	r.out.flush()
	return r.out.err
}
