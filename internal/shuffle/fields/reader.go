package fields

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
)

// A BadRecord is the complaint about one record, without which a job could go on.
type BadRecord string

func (b BadRecord) Error() string { return string(b) }

// Reject returns the error for a record, which may have its LF.
func Reject(line []byte, format string, args ...any) error {
	shown := text.Excerpt(bytes.TrimSuffix(line, []byte{'\n'}))
	return record.Fault{Err: BadRecord(fmt.Sprintf(format, args...) + ", in the record " + shown)}
}

// A Handler takes what a Reader finds.
type Handler interface {
	// Begin comes before the first record, once any header has been read.
	Begin(*Picker) error
	// Record takes a record, with its LF, that the picker has loaded. Its bytes last until Flush.
	Record(line []byte) error
	Flush() error
}

// A Reader takes one stream in blocks of whole lines, and finds its header and its records.
type Reader struct {
	// Records counts those that it has passed on.
	Records int64

	spec    Spec
	limits  record.Limits
	handler Handler
	picker  *Picker // nil until the header has been read
	// open holds the lines so far of a row whose quotes are open.
	open *memory.Buffer
	// rowTabs counts the tabs in the first of those lines, if it has as many as a header of TSV.
	rowTabs int

	missing   []int64
	firstSeen []string
	warnings  tally.Warnings
}

// NewReader returns a reader, which needs a Free at the end.
func NewReader(spec Spec, limits record.Limits, room *memory.Room, handler Handler) *Reader {
	return &Reader{spec: spec, limits: limits, handler: handler, open: room.NewBuffer(limits.Max), missing: make([]int64, len(spec.Refs))}
}

// Add takes the next lines.
func (r *Reader) Add(block []byte) (err error) {
	if r.picker == nil && r.spec.Syntax != CSV {
		err = r.begin(Header{})
	}
	for len(block) > 0 && err == nil {
		end := bytes.IndexByte(block, '\n') + 1
		line := block[:end]
		block = block[end:]
		switch {
		case r.open.Len() > 0:
			err = r.continueRow(line)
		case line[0] <= ' ' && r.isBlank(line):
		default:
			err = r.take(line)
		}
	}
	if err != nil {
		return err
	}
	return r.handler.Flush()
}

func (r *Reader) isBlank(line []byte) bool {
	if r.spec.Syntax == Numbered && !r.spec.SkipBlank {
		return false
	}
	return len(bytes.TrimLeft(line, " \t\r\n")) == 0 && (r.picker == nil || r.spec.Syntax == JSON || !bytes.Contains(line, r.picker.separator))
}

func (r *Reader) begin(header Header) (err error) {
	r.picker, err = NewPicker(r.spec, header)
	if err != nil {
		return record.Fault{Err: err}
	}
	return r.handler.Begin(r.picker)
}

// take takes a record or the header, or else the first line of one.
func (r *Reader) take(line []byte) error {
	if r.picker == nil {
		header := NewHeader(line, r.spec.Separator, r.spec.Refs)
		cells := Cells(nil, record.WithoutLineEnd(header.Line), header.Separator)
		if _, _, open := cellEnd(cells[len(cells)-1].Raw, 0, header.Separator); open {
			return r.keepOpen(line)
		}
		if doubt := header.Doubt(); doubt != "" && r.spec.Separator == "" {
			r.warnings.Note(tally.DoubtfulSeparator, 1, func() string { return doubt })
		}
		return r.begin(header)
	}
	if err := r.picker.Load(line[:len(line)-1]); errors.Is(err, errOpenQuote) {
		return r.keepOpen(line)
	} else if err != nil {
		return Reject(line, "%v", err)
	}
	for i := range r.picker.Values {
		if r.picker.Values[i].Kind == Missing {
			r.noteMissing(i, line)
		}
	}
	if r.spec.Syntax == CSV {
		r.noteOddRow(line)
	}
	r.Records++
	return r.handler.Record(line)
}

func (r *Reader) noteOddRow(line []byte) {
	switch header := &r.picker.Header; {
	case line[0] == header.Separator && len(bytes.TrimLeft(line, string(line[:1])+"\r\n")) == 0:
		r.warnings.Note(tally.EmptyRows, 1, func() string { return "" })
	case line[0] == header.Line[0] && bytes.Equal(line, header.Line):
		r.warnings.Note(tally.RepeatedHeaders, 1, header.String)
	}
}

// noteSwallowed looks at a line inside quotes. Many tab-separated files have no quoting, and a
// stray quote in one joins rows. Commas are too common in text to prove that.
func (r *Reader) noteSwallowed(line []byte) {
	if r.rowTabs > 0 && bytes.Count(line, tab) == r.rowTabs {
		r.warnings.Note(tally.SwallowedRows, 1, func() string { return text.Excerpt(record.WithoutLineEnd(line)) })
	}
}

func (r *Reader) keepOpen(line []byte) error {
	if r.open.Len() > 0 {
		return nil // The line is all that is held.
	}
	r.rowTabs = bytes.Count(line, tab)
	if header := r.Header(); header.Separator != '\t' || bytes.Count(header.Line, tab) != r.rowTabs {
		r.rowTabs = 0
	}
	return r.open.Append(line)
}

var tab = []byte{'\t'}

func (r *Reader) continueRow(line []byte) error {
	if r.open.Len()+len(line)-1 > r.limits.Max {
		return record.Faultf("a quote opens a cell and is not closed, so %w", r.limits.TooLong(r.open.Bytes()))
	}
	r.noteSwallowed(line)
	if err := r.open.Append(line); err != nil {
		return err
	}
	if r.picker != nil && staysOpen(line, r.picker.Header.Separator) || bytes.IndexByte(line, '"') < 0 {
		return nil
	}
	if err := r.take(r.open.Bytes()); err != nil || r.picker == nil {
		return err
	}
	defer r.open.Reset()
	return r.handler.Flush()
}

const mostPathsShown = 40

func (r *Reader) noteMissing(i int, line []byte) {
	r.missing[i]++
	if r.Records == 0 && r.firstSeen == nil && r.spec.Syntax == JSON {
		r.firstSeen = PathsIn(line, mostPathsShown)
	}
}

// Finish ends the stream.
func (r *Reader) Finish() error {
	if r.open.Len() > 0 {
		return Reject(r.open.Bytes(), "%v", errOpenQuote)
	}
	return nil
}

// Header returns the stream's header, if it has had one.
func (r *Reader) Header() Header {
	if r.picker == nil {
		return Header{}
	}
	return r.picker.Header
}

// Tally returns how often each field was missing, and notes what else was odd.
func (r *Reader) Tally(warnings *tally.Warnings) (counts tally.Fields) {
	warnings.Add(r.warnings)
	for i, ref := range r.spec.Refs {
		counts.Add(tally.Field{Name: ref.String(), Records: r.Records, Missing: r.missing[i], Required: ref.Path != "", Seen: strings.Join(r.firstSeen, ", ")})
	}
	return counts
}

// Free releases the reader's memory.
func (r *Reader) Free() { r.open.Free() }
