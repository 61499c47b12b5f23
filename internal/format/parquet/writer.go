package parquet

import (
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/memory"
)

const (
	// groupSize is the bytes of values and levels, before compression, at which a row group ends.
	groupSize = 16 << 20
	// heldSize leaves room for the last record of a group, and for pages that don't compress.
	heldSize = groupSize + 1<<20
	// freeFooter is how much of a footer is held without asking.
	freeFooter = 512 << 10
)

// WriterOptions say how a file is written.
type WriterOptions struct {
	// Codec is zstd, gzip or nil.
	Codec *codec.Codec
	// Omit, if set, names a column whose values are checked, and then left out.
	Omit    string
	Room    *memory.Room
	Scratch Scratch
	// Allowance counts a long footer.
	Allowance *memory.Allowance
}

// A Writer writes records as one file. Its bytes follow from the records, the columns and the codec
// alone. After an error it can only be freed.
type Writer struct {
	WriterOptions
	out  io.Writer
	root *slot
	// columns are those that are stored, and schema has their nodes.
	columns []*columnWriter
	schema  *Node

	objects            uint64
	small              [48]byte
	unescaped, decoded *memory.Buffer

	// pages are those of the open row group, which has so many rows and plain bytes.
	pages       pageStore
	pageSize    int
	levels      []byte
	rows, plain int64
	// offset is the file's size so far, and footer has its finished groups.
	offset          int64
	footer          thriftWriter
	groups, allRows int64
}

func (m Members) leaves() (count int) {
	for _, member := range m {
		count += max(1, member.Members.leaves())
	}
	return count
}

// pageSizeFor shares a fixed amount among the open pages, unless there are very many.
func pageSizeFor(leaves int) int { return min(max(3<<20/max(leaves, 1), 2<<10), 256<<10) }

// WriterMemory returns what a writer holds, beside its codec and a long record.
func WriterMemory(columns Members) int64 {
	const columnMemory = 2 << 10
	leaves := columns.leaves()
	return heldSize + 2*freeFooter + int64(leaves*(2*pageSizeFor(leaves)+columnMemory))
}

// NewWriter takes columns that ParseMembers has returned. Without a file, the writer only checks
// records, and is not to be closed. It needs a Free.
func NewWriter(out io.Writer, columns Members, options WriterOptions) *Writer {
	w := newWriter(out, columns, options)
	w.unescaped, w.decoded, w.pages.Scratch = w.Room.NewBuffer(0), w.Room.NewBuffer(0), w.Scratch
	if w.Codec != nil {
		w.Codec = w.Codec.Serial()
	}
	for _, c := range w.columns {
		c.omitted = out == nil
	}
	return w
}

func newWriter(out io.Writer, columns Members, options WriterOptions) *Writer {
	w := &Writer{WriterOptions: options, out: out, pageSize: pageSizeFor(columns.leaves())}
	w.root, w.schema = w.newSlot(&Member{Name: "schema", Type: structType, Required: true, Members: columns}, "", nil, 0, 0)
	return w
}

// newSlot also returns the member's node. above has the names of the nodes down to it, without the root's.
func (w *Writer) newSlot(m *Member, path string, above []string, defined, repeats byte) (*slot, *Node) {
	node := &Node{Type: Group}
	if m.Members == nil {
		*node, _ = leafOf(m.Type)
	}
	if node.Name = m.Name; !m.Required {
		node.Repetition, defined = Optional, defined+1
	}
	s, parent := &slot{Member: m, path: path, defined: defined, byName: map[string]*slot{}}, node
	switch m.Type {
	case AnyType:
	case structType:
		s.shape = object
	case listType:
		s.shape, node.Annotation.Meaning, parent = array, List, &Node{Name: "list", Type: Group, Repetition: Repeated}
	case mapType:
		s.shape, node.Annotation.Meaning, parent = mapping, Map, &Node{Name: "key_value", Type: Group, Repetition: Repeated}
	default:
		s.class, s.parse, s.columns = textOf(node).class, parserOf(node), []*columnWriter{newColumnWriter(w, node, above, defined, repeats)}
		s.isText, s.isBinary = s.class == characters, node.Type == Bytes && s.class == quoted || node.Type == FixedBytes && node.Annotation.Meaning == None
		w.columns = append(w.columns, s.columns[0])
	}
	if parent != node {
		defined, repeats = defined+1, repeats+1
		s.repeats, node.Children, above = repeats, []*Node{parent}, append(above, parent.Name)
	}
	for _, member := range m.Members {
		first := len(w.columns)
		child, childNode := w.newSlot(member, joinPath(path, member.Name), append(above[:len(above):len(above)], member.Name), defined, repeats)
		s.children, s.byName[member.Name], s.columns = append(s.children, child), child, append(s.columns, child.columns...)
		if above != nil || w.Omit == "" || member.Name != w.Omit {
			parent.Children = append(parent.Children, childNode)
			continue
		}
		for _, c := range child.columns {
			c.omitted = true
		}
		w.columns = w.columns[:first]
	}
	return s, node
}

// AddJSON writes a JSON object as a row. Its error is a Misfit if the record is to blame.
func (w *Writer) AddJSON(line []byte) (err error) {
	defer catch(&err)
	j := jsonText{text: line}
	if j.peek() != '{' {
		return Misfit("it is not a JSON object")
	}
	w.putObject(w.root, &j, 0)
	if j.peek(); j.at < len(line) {
		j.invalid()
	}
	w.endRow()
	return nil
}

// AddCells is AddJSON for a row with a cell for each column. Those past its end are null.
func (w *Writer) AddCells(cells []Cell) (err error) {
	defer catch(&err)
	for i, s := range w.root.children {
		if i < len(cells) {
			w.putCell(s, cells[i], 0)
		} else {
			s.putNull(0)
		}
	}
	w.endRow()
	return nil
}

func (w *Writer) endRow() {
	w.unescaped.Reset()
	w.decoded.Reset()
	if w.rows++; w.plain >= groupSize {
		w.endGroup()
	}
}

func (w *Writer) endGroup() {
	if w.offset == 0 {
		w.write([]byte(magic))
	}
	if w.rows == 0 {
		return
	}
	for _, c := range w.columns {
		c.endPage(nil)
	}
	chunks := make([]writtenChunk, len(w.columns))
	for i, c := range w.columns {
		chunks[i] = c.writeChunk()
	}
	before := max(len(w.footer.bytes), freeFooter)
	w.footer.rowGroup(w.columns, chunks, w.rows)
	if grown := len(w.footer.bytes) - before; grown > 0 {
		check(w.Allowance.Take(2 * int64(grown))) // It is copied as it grows.
	}
	w.groups, w.allRows, w.rows, w.plain = w.groups+1, w.allRows+w.rows, 0, 0
	w.pages.reset()
}

func (w *Writer) write(p []byte) {
	_, err := w.out.Write(p)
	check(err)
	w.offset += int64(len(p))
}

// Close completes the file.
func (w *Writer) Close() (err error) {
	defer catch(&err)
	w.endGroup()
	w.writeFooter(func() { w.write(w.footer.bytes) })
	return nil
}

// Free releases the writer's memory.
func (w *Writer) Free() {
	w.unescaped.Free()
	w.decoded.Free()
	w.pages.free()
}
