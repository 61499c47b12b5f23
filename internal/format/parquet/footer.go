package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
)

// A File is an open Parquet file. Its footer is read as it is needed, and never held whole.
type File struct {
	Schema
	source Source
	// dataEnd is where the footer starts.
	dataEnd int64
	// footer has been read up to the field numbered lastField.
	footer       *thrift
	cursor       cursor
	lastField    int
	schemaMemory int64
}

// A RowGroup is a run of a file's rows, with a chunk of each column.
type RowGroup struct {
	// Start is the offset of its first byte, but never less than that of the group before. End is past its last.
	Start, End int64
	// FirstRow is the number of the file's rows before it.
	FirstRow, Rows int64
	Bookmark       Bookmark
	chunks         []chunk
}

// A Bookmark is a row group's place in the footer. It spares each of a file's many tasks from
// reading about all the groups before its own. The zero Bookmark is the first group's.
type Bookmark struct{ Offset, Left, FirstRow, Start int64 }

// A chunk is the pages of one column in one row group.
type chunk struct {
	start, stored int64
	// plain is their size once decompressed, and dictionary the stored size of the first, if it is one.
	plain, dictionary int64
	codec             int
	// values counts nulls too, and dataPages is 0 if the writer has not said.
	values, dataPages int64
	// encodings has a bit for each that is used.
	encodings uint64
	encrypted bool
}

const footerStep = 64 << 10

// Open reads a file's schema.
func Open(source Source, size int64) (_ *File, err error) {
	defer catch(&err)
	f := &File{source: source}
	length := f.findFooter(size)
	f.cursor = cursor{source: source, offset: f.dataEnd, runEnd: size}
	// Nothing that is taken from a footer is longer than a step, so its buffer needs no limit.
	f.footer = &thrift{window: &window{
		from: &f.cursor, left: length, step: footerStep,
		room: &buffer{budget: &budget{limit: math.MaxInt64}}, at: &place{offset: f.dataEnd},
	}}
	f.seekField(2, "schema")
	f.Schema, f.schemaMemory = readSchema(f.footer)
	return f, nil
}

func (f *File) findFooter(size int64) (length int64) {
	var tail [8]byte
	if size < int64(len(magic)+len(tail)) {
		fail(fmt.Errorf("%w: it has only %d bytes", ErrDamaged, size))
	}
	_, err := io.ReadFull(&cursor{source: f.source, offset: size - int64(len(tail))}, tail[:])
	check(err)
	length = int64(binary.LittleEndian.Uint32(tail[:]))
	f.dataEnd = size - int64(len(tail)) - length
	switch {
	case string(tail[4:]) == encryptedMagic:
		fail(errEncrypted)
	case string(tail[4:]) != magic:
		fail(fmt.Errorf("%w: it ends at byte %d without a footer, so it is cut short or still being written", ErrDamaged, size))
	case f.dataEnd < int64(len(magic)):
		fail(fmt.Errorf("%w: it states a footer of %d bytes, and has only %d in all", ErrDamaged, length, size))
	}
	return length
}

// seekField moves on to a field of the footer. Writers put them in the order of their numbers.
func (f *File) seekField(id int, name string) {
	for f.lastField != id {
		f.footer.skipValue()
		if f.lastField = f.footer.nextField(f.lastField); f.lastField < 0 {
			f.footer.at.damaged("it has no %s", name)
		}
	}
}

// RowGroups yields the groups that have rows, each valid until the next. It can be called once.
func (f *File) RowGroups(from Bookmark) iter.Seq2[*RowGroup, error] {
	return func(yield func(*RowGroup, error) bool) {
		list := groupList{File: f, from: from}
		for {
			more, err := list.next()
			if !more && err == nil || !yield(&list.group, err) || err != nil {
				return
			}
		}
	}
}

// A groupList reads the footer's list of row groups.
type groupList struct {
	*File
	from  Bookmark
	group RowGroup
	// rows is the file's count of them, and left that of the groups still to read.
	rows, left int64
	kind       byte
}

func (l *groupList) next() (more bool, err error) {
	defer catch(&err)
	t, group := l.footer, &l.group
	if l.kind == 0 {
		l.seekField(3, "count of rows")
		l.rows = t.size()
		l.seekField(4, "row groups")
		l.left, l.kind = t.list()
		l.jump()
	}
	group.FirstRow += group.Rows
	for l.left > 0 {
		group.Bookmark = Bookmark{l.cursor.offset - int64(len(t.data)), l.left, group.FirstRow, group.Start}
		l.left, t.pending = l.left-1, l.kind
		if l.readRowGroup(group); group.Rows > l.rows-group.FirstRow {
			t.at.damaged("its row groups have more than the %d rows that it states", l.rows)
		}
		if group.Rows > 0 {
			return true, nil
		}
	}
	if group.FirstRow != l.rows {
		t.at.damaged("its row groups have %d of the %d rows that it states", group.FirstRow, l.rows)
	}
	return false, nil
}

func (l *groupList) jump() {
	t, ahead := l.footer, l.from.Offset-l.cursor.offset
	switch {
	case l.from == Bookmark{}:
		return
	case ahead < 0:
		t.skip(max(0, int64(len(t.data))+ahead))
	default:
		t.data, t.left, l.cursor.offset = nil, t.left-ahead, l.from.Offset
	}
	l.left, l.group.FirstRow, l.group.Start = l.from.Left, l.from.FirstRow, l.from.Start
}

func (f *File) readRowGroup(group *RowGroup) {
	t, chunks := f.footer, 0
	group.Rows, group.chunks = 0, group.chunks[:0]
	t.fields(func(id int) {
		switch id {
		case 1:
			t.items(func() {
				if chunks++; chunks <= len(f.Leaves) {
					group.chunks = append(group.chunks, readChunk(t))
				}
			})
		case 3:
			group.Rows = t.size()
		}
	})
	if group.Rows == 0 {
		return
	}
	if chunks != len(f.Leaves) {
		t.at.damaged("a row group has %d columns, and the schema has %d", chunks, len(f.Leaves))
	}
	start := f.dataEnd
	for i, c := range group.chunks {
		if c.encrypted {
			continue
		}
		if c.start < int64(len(magic)) || c.start > f.dataEnd || c.stored > f.dataEnd-c.start {
			t.at.damaged("it places %d bytes of column %q at byte %d, outside the file's data", c.stored, f.Leaves[i].path(), c.start)
		}
		start, group.End = min(start, c.start), max(group.End, c.start+c.stored)
	}
	group.Start = max(group.Start, start)
}

func readChunk(t *thrift) (c chunk) {
	t.fields(func(id int) {
		switch id {
		case 1:
			if t.string() != "" {
				fail(errors.New("it is a Parquet summary, whose rows are in other files; give those as inputs"))
			}
		case 3:
			c.readDetails(t, func() {})
		case 8:
			c.encrypted = true
		}
	})
	return c
}

func (c *chunk) readDetails(t *thrift, readStatistics func()) {
	var dictionaryStart int64
	t.fields(func(id int) {
		switch id {
		case 2:
			t.items(func() { c.encodings |= 1 << t.int() })
		case 4:
			c.codec = t.int()
		case 5:
			c.values = t.size()
		case 6:
			c.plain = min(t.size(), 1<<40) // So that sums of these don't overflow.
		case 7:
			c.stored = t.size()
		case 9:
			c.start = t.size()
		case 11:
			dictionaryStart = t.int64()
		case 12:
			readStatistics()
		case 13:
			t.items(func() { c.dataPages += readDataPageCount(t) })
		}
	})
	if dictionaryStart > 0 && dictionaryStart < c.start {
		c.start, c.dictionary = dictionaryStart, c.start-dictionaryStart
	}
}

// readDataPageCount reads how many pages have one kind and encoding, and returns 0 for dictionaries.
func readDataPageCount(t *thrift) (count int64) {
	kind := dataPage
	t.fields(func(id int) {
		if id == 1 {
			kind = t.int()
		} else if id == 3 && kind != dictionaryPage {
			count = int64(t.int())
		}
	})
	return count
}
