package output

import (
	"bytes"
	"cmp"
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
)

// A draft is a part that the last step writes for an output that is cut anew. It holds the
// records as plain bytes, without their header. If they are not simply lines, each page of them is
// followed by its marks: a bit for each byte, set where a record starts. Either way a task can find
// the records in any range without reading what comes before.
const (
	pageSize  = 256 << 10
	marksSize = pageSize / 8
)

// Draft returns the spec by which a step writes the drafts of this output. Its scripts print on that wire.
func (s Spec) Draft(wire record.Wire) Spec {
	draft := Spec{Format: Text, IsDraft: true, Separator: s.Separator, OneLine: s.OneLine, Fields: s.Fields, Header: s.Header}
	if draft.Table.Partition = s.Table.Partition; s.Table.TriesDrafts {
		draft.Table = s.Table
	}
	switch {
	case !wire.IsText():
		draft.Grouping.Binary = s.Container() != ""
	case s.Container() != "" || !s.OneFile: // The blocks of one text can end at any line.
		draft.Grouping = s.Grouping
	}
	return draft
}

func (s Spec) hasMarks() bool { return s.IsDraft && s.Grouping != Grouping{} }

// RecordBytes returns how much of a draft's size is records.
func (s Spec) RecordBytes(size int64) int64 {
	if !s.hasMarks() {
		return size
	}
	return size - (size+8)/9
}

// A marker writes a draft that has marks.
type marker struct {
	file   io.Writer
	wire   record.Wire
	starts func(line []byte) bool
	// used is how much of the page has been written.
	used  int
	marks [marksSize]byte
}

func newMarker(spec Spec, _ *codec.Codec, task Task, file io.Writer) (target, error) {
	m := &marker{file: file, wire: task.Wire}
	switch {
	case spec.Grouping.CSV:
		m.starts = new(csvRows).starts
	case !spec.Grouping.Binary:
		m.starts = task.NewStarts()
	}
	return m, nil
}

func (m *marker) add(block []byte) error {
	for next := 0; len(block) > 0; { // next is where the first line or pair that is not marked yet starts.
		room := min(len(block), pageSize-m.used)
		for next < room {
			length, starts := m.measure(block[next:])
			if starts {
				m.marks[(m.used+next)/8] |= 1 << ((m.used + next) % 8)
			}
			next += length
		}
		if _, err := m.file.Write(block[:room]); err != nil {
			return err
		}
		block, next, m.used = block[room:], next-room, m.used+room
		if m.used < pageSize {
			continue
		}
		if err := m.finish(); err != nil {
			return err
		}
	}
	return nil
}

// measure returns the length of the first line or pair, and whether it starts a record.
func (m *marker) measure(block []byte) (length int, starts bool) {
	if m.starts == nil {
		_, _, rest := m.wire.Next(block)
		return len(block) - len(rest), true
	}
	length = bytes.IndexByte(block, '\n') + 1
	return length, m.starts(block[:length])
}

// finish ends the page.
func (m *marker) finish() error {
	marks := m.marks[:(m.used+7)/8]
	defer clear(marks)
	m.used = 0
	_, err := m.file.Write(marks)
	return err
}

func (m *marker) free() {}

// A draftReader reads drafts by the offsets of their records' bytes, one page at a time.
type draftReader struct {
	file   io.ReaderAt
	size   int64 // of the records
	marked bool

	buffer      []byte
	data, marks []byte // of the page at offset
	offset      int64
}

func (d *draftReader) reset(file io.ReaderAt, size int64) {
	d.file, d.size, d.offset = file, size, -1
}

// load reads the page that holds an offset, and returns the offset's place in it.
func (d *draftReader) load(offset int64) (int, error) {
	start := offset - offset%pageSize
	if start == d.offset {
		return int(offset - start), nil
	}
	length := int(min(pageSize, d.size-start))
	stored, at := length, start
	if d.marked {
		stored, at = length+(length+7)/8, start+start/8
	}
	if d.buffer == nil {
		d.buffer = make([]byte, pageSize+marksSize)
	}
	n, err := d.file.ReadAt(d.buffer[:stored], at)
	if n < stored {
		d.offset = -1
		return 0, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	d.data, d.marks, d.offset = d.buffer[:length], d.buffer[length:stored], start
	return int(offset - start), nil
}

// firstStart returns where the first record in [from, to) starts, or else to.
func (d *draftReader) firstStart(from, to int64) (int64, error) {
	if from == 0 || from >= to {
		return min(from, to), nil
	}
	var after int64
	if !d.marked {
		after = 1 // What is looked for is the LF before it.
	}
	for offset := from - after; offset < to-after; offset = d.offset + pageSize {
		at, err := d.load(offset)
		if err != nil {
			return 0, err
		}
		if found := d.find(at, int(min(to-after-d.offset, pageSize))); found >= 0 {
			return d.offset + int64(found) + after, nil
		}
	}
	return to, nil
}

// find returns the first mark or LF in [from, to) of the page, or -1.
func (d *draftReader) find(from, to int) int {
	for at := from; at < to; at++ {
		if d.marked && d.marks[at/8]>>(at%8)&1 == 1 || !d.marked && d.data[at] == '\n' {
			return at
		}
	}
	return -1
}

// copyRecords passes on the records that start in [from, to), in pieces that may end anywhere.
func (d *draftReader) copyRecords(from, to int64, write func([]byte) error) error {
	start, err := d.firstStart(from, to)
	if err != nil || start == to {
		return err
	}
	if err := d.copy(start, to, write); err != nil {
		return err
	}
	end, err := d.firstStart(to, d.size)
	if err != nil {
		return err
	}
	return d.copy(to, end, write)
}

func (d *draftReader) copy(from, to int64, write func([]byte) error) error {
	for ; from < to; from = d.offset + pageSize {
		at, err := d.load(from)
		if err == nil {
			err = write(d.data[at:min(to-d.offset, pageSize)])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
