package parquet

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/text"
)

// A Misfit says why a record does not fit the columns.
type Misfit string

func (m Misfit) Error() string { return string(m) }

// A slot takes the values of one member, and passes them to the columns below it.
type slot struct {
	*Member
	path  string
	shape shape
	// defined is the definition level of a value, and one less that of a null. Each item of a list or
	// a map has one more, and all but the first have repeats for their repetition level.
	defined, repeats byte
	children         []*slot
	byName           map[string]*slot
	// seen is the number of the latest object that had this member.
	seen    uint64
	columns []*columnWriter

	class textClass
	parse valueParser
	// isBinary is set if a value needs room for its length, and isText if blanks around it count.
	isBinary, isText bool
}

func (s *slot) misfit(value []byte, why string) {
	fail(Misfit(fmt.Sprintf("column %q is %s, and %s %s", s.path, text.Head(s.fullType(), 60), text.Excerpt(value), why)))
}

func (s *slot) putNull(repeated byte) {
	if s.Required {
		fail(Misfit(fmt.Sprintf("column %q is declared not null, and has no value", s.path)))
	}
	s.putLevels(repeated, s.defined-1)
}

// putLevels gives each column below the slot an entry without a value.
func (s *slot) putLevels(repeated, defined byte) {
	for _, c := range s.columns {
		c.addLevels(repeated, defined)
	}
}

func (w *Writer) putScalar(s *slot, content []byte, repeated byte) {
	room := w.small[:0]
	if s.isBinary {
		w.decoded.Reset()
		check(w.decoded.Reserve(len(content)))
		room = w.decoded.Bytes()
	}
	value, why := s.parse(room, content)
	if why != "" {
		s.misfit(content, why)
	}
	s.columns[0].addValue(repeated, value)
}

// A Cell is one value of a flat row. A nested one is JSON.
type Cell struct {
	Text []byte
	// Quoted makes an empty cell an empty string, and not a null.
	Quoted bool
}

func (w *Writer) putCell(s *slot, cell Cell, repeated byte) {
	content := cell.Text
	if !s.isText {
		content = bytes.TrimSpace(content)
	}
	switch {
	case s.Type == AnyType:
	case len(content) == 0 && (!s.isText && !s.isBinary || !cell.Quoted && !s.Required):
		s.putNull(repeated)
	case s.shape == scalar && s.class != document:
		w.putScalar(s, content, repeated)
	case !json.Valid(content):
		s.misfit(content, "is not JSON")
	default:
		w.putJSON(s, &jsonText{text: content}, repeated)
	}
}

// putJSON takes the next value.
func (w *Writer) putJSON(s *slot, j *jsonText, repeated byte) {
	first := j.peek()
	switch {
	case s.shape == object && first == '{':
		w.putObject(s, j, repeated)
		return
	case s.shape == array && first == '[', s.shape == mapping && first == '{':
		w.putItems(s, j, repeated)
		return
	}
	raw, escaped := j.value()
	switch {
	case s.Type == AnyType:
	case first == 'n' && string(raw) == "null" && (s.class != document || !s.Required):
		s.putNull(repeated)
	case s.shape == array:
		s.misfit(raw, "is not an array")
	case s.shape != scalar:
		s.misfit(raw, "is not an object")
	case s.class == document && !json.Valid(raw):
		s.misfit(raw, "is not JSON")
	case s.class == document || first != '"' && s.class <= float:
		w.putScalar(s, raw, repeated)
	case first != '"':
		s.misfit(raw, "is not a JSON string")
	default:
		w.putScalar(s, w.unquote(raw, escaped), repeated)
	}
}

// unquote returns the content of a string, which lasts until the next call.
func (w *Writer) unquote(raw []byte, escaped bool) []byte {
	content := raw[1 : len(raw)-1]
	if !escaped {
		return content
	}
	w.unescaped.Reset()
	check(w.unescaped.Reserve(len(content)))
	return fields.AppendUnescaped(w.unescaped.Bytes(), content)
}

func (w *Writer) putObject(s *slot, j *jsonText, repeated byte) {
	w.objects++
	number, count := w.objects, 0
	for more := j.open('}'); more; more = j.next('}') {
		name := w.unquote(j.name())
		member := s.children[min(count, len(s.children)-1)] // Members mostly come in order.
		if member.Name != string(name) {
			member = s.byName[string(name)]
		}
		switch {
		case member == nil:
			fail(Misfit(fmt.Sprintf("there is no column %s for one of its members", text.Excerpt([]byte(joinPath(s.path, string(name)))))))
		case member.seen == number:
			fail(Misfit(fmt.Sprintf("column %q has two values", member.path)))
		}
		member.seen, count = number, count+1
		w.putJSON(member, j, repeated)
	}
	for i := 0; count < len(s.children) && i < len(s.children); i++ {
		if s.children[i].seen != number {
			s.children[i].putNull(repeated)
		}
	}
}

func joinPath(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

func (w *Writer) putItems(s *slot, j *jsonText, repeated byte) {
	closer := j.peek() + 2 // In ASCII, each closing bracket is two after its opening one.
	more := j.open(closer)
	if !more {
		s.putLevels(repeated, s.defined)
	}
	for ; more; more, repeated = j.next(closer), s.repeats {
		if s.shape == mapping {
			key := w.unquote(j.name())
			if s.children[0].shape != scalar {
				key = bytes.Clone(key) // Its own strings need the buffer.
			}
			w.putCell(s.children[0], Cell{Text: key, Quoted: true}, repeated)
		}
		w.putJSON(s.children[len(s.children)-1], j, repeated)
	}
}
