package format

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
)

// A model reads a whole file in the simplest way. It reports whether the file is bad.
type model func(o Options, content string) (records []pair, fails bool)

func withoutMark(content string) (offset int) {
	return len(content) - len(strings.TrimPrefix(content, record.ByteOrderMark))
}

func withLF(o Options, content string) string {
	if o.dropsCR() {
		return strings.ReplaceAll(content, "\r\n", "\n")
	}
	return content
}

func textModel(o Options, content string) (records []pair, fails bool) {
	offset, ends := withoutMark(content), `\r?\n`
	firstLine, _, hasLF := strings.Cut(content, "\n")
	switch {
	case o.Delimiter != "":
		ends = regexp.QuoteMeta(o.asStored(File{CRLF: hasLF && strings.HasSuffix(firstLine, "\r")}, o.Delimiter))
	case o.LoneCR:
		ends = `\r\n|\r|\n`
	case o.Verbatim:
		offset, ends = 0, `\n`
	}
	for terminator := regexp.MustCompile(ends); offset < len(content); {
		rest := content[offset:]
		end := append(terminator.FindStringIndex(rest), len(rest), len(rest))
		found := at(offset, withLF(o, rest[:end[0]]))
		if o.ByName && offset == withoutMark(content) {
			found[0] = "0"
		}
		if o.Format == KV {
			found[0], found[1], _ = strings.Cut(found[1], o.KeySeparator)
		}
		if o.DropFrom == 0 || end[1] < o.DropFrom {
			records = append(records, found)
		}
		offset += end[1]
	}
	return records, false
}

func xmlModel(o Options, content string) (records []pair, fails bool) {
	for offset := 0; ; {
		before, rest, found := strings.Cut(content[offset:], o.Begin)
		inside, _, closed := strings.Cut(rest, o.End)
		if !closed {
			return records, found && !o.DropUnclosed
		}
		whole := o.Begin + inside + o.End
		records = append(records, at(offset+len(before), withLF(o, whole)))
		offset += len(before) + len(whole)
	}
}

func fixedModel(o Options, content string) (records []pair, fails bool) {
	for offset := 0; offset+o.Length <= len(content); offset += o.Length {
		records = append(records, at(offset, content[offset:offset+o.Length]))
	}
	return records, len(content)%o.Length != 0
}

var (
	linePieces   = []string{"a", "a", "b", "é", "\n", "\n", "\r\n", "\r", record.ByteOrderMark}
	recordPieces = append([]string{"\na", "\n#"}, linePieces...)
	xmlPieces    = []string{"<r>", "</r>", "<", "x", "\r\n", "<r>x</r>"}
)

var modelCases = []struct {
	name    string
	options Options
	model   model
	pieces  []string
}{
	{"lines", Options{}, textModel, linePieces},
	{"verbatim", Options{Verbatim: true}, textModel, linePieces},
	{"lone CR", Options{LoneCR: true, ByName: true}, textModel, linePieces},
	{"dropping", Options{LoneCR: true, ByName: true, DropFrom: 4}, textModel, linePieces},
	{"CR", Options{Delimiter: "\r"}, textModel, linePieces},
	{"multi-byte", Options{Delimiter: "éa"}, textModel, linePieces},
	{"aa", Options{Delimiter: "aa"}, textModel, []string{"a", "a", "b"}},
	{"aba", Options{Delimiter: "aba"}, textModel, []string{"a", "b", "ab"}},
	{"paragraphs", Options{Delimiter: "\n\n"}, textModel, linePieces},
	{"record start", Options{Multiline: Multiline{Start: "^a"}}, multilineModel, recordPieces},
	{"record start at a line's end", Options{Multiline: Multiline{Start: "[bz]$"}}, multilineModel, recordPieces},
	{"blank line starts a record", Options{Multiline: Multiline{Start: "^$"}}, multilineModel, recordPieces},
	{"record lines", Options{Multiline: Multiline{Lines: 3}}, multilineModel, recordPieces},
	{"header", Options{Multiline: Multiline{Header: "^[a#]"}}, multilineModel, recordPieces},
	{"header and record start", Options{Multiline: Multiline{Header: "^[a#]", Start: "^a"}}, multilineModel, recordPieces},
	{"header and record lines", Options{Multiline: Multiline{Header: "a|^$", Lines: 2}}, multilineModel, recordPieces},
	{"kv", Options{Format: KV, KeySeparator: "ab"}, textModel, linePieces},
	{"fixed", Options{Format: Fixed, Length: 3}, fixedModel, []string{"abc", "\r\n\n", "\xff\xfe\x01", "xyz", "a"}},
	{"xml", Options{Format: XML, Begin: "<r>", End: "</r>"}, xmlModel, xmlPieces},
	{"xml unclosed", Options{Format: XML, Begin: "<r", End: "</r>", DropUnclosed: true}, xmlModel, xmlPieces},
	{"xml regexps", Options{Format: XML, Begin: "<r>", End: "</r>", MarksAreRegexps: true, DropUnclosed: true}, xmlModel, xmlPieces},
	{"begin overlaps itself", Options{Format: XML, Begin: "aa", End: "b", DropUnclosed: true}, xmlModel, []string{"a", "a", "b", "c"}},
	{"begin is end", Options{Format: XML, Begin: "ab", End: "ab", DropUnclosed: true}, xmlModel, []string{"a", "b", "ab"}},
	{"marks overlap", Options{Format: XML, Begin: "ab", End: "ba", DropUnclosed: true}, xmlModel, []string{"a", "b"}},
	{"end within begin", Options{Format: XML, Begin: "<r>", End: ">"}, xmlModel, xmlPieces},
}

func TestAnyCutGivesTheModelsRecords(t *testing.T) {
	for _, c := range modelCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			s := newSample(t, c.options, "in", nil)
			for range 30 {
				content := randomText(random, 25, c.pieces...)
				s.set([]byte(content))
				want, fails := c.model(c.options, content)
				s.expect(1+random.Int64N(9), want, fails)
			}
			// Past every buffer's size.
			content := strings.Repeat(randomText(random, 3000, c.pieces...)+strings.Repeat("z", 60_000), 6) + "</r>"
			s.set([]byte(content))
			want, fails := c.model(c.options, content)
			s.expect(memory.BlockSize+1, want, fails)
			s.expect(40_000, want, fails)
		})
	}
}

func TestBzip2SplitsGiveTheModelsRecords(t *testing.T) {
	for _, c := range modelCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(3, 4))
			s := newSample(t, c.options, "in.bz2", nil)
			for range 2 {
				content := "abc" + randomText(random, 30, c.pieces...)
				s.set(bzip2Pieces(t, []byte(content), 3+random.IntN(8)))
				want, fails := c.model(c.options, content)
				got, err := s.pairs(s.split(20 + random.Int64N(70)))
				// The offsets in a later split are not true ones.
				if (err != nil) != fails || !fails && !slices.EqualFunc(got, want, func(a, b pair) bool { return a[1] == b[1] }) {
					t.Fatalf("%q: got %q, %v; want %q", content, got, err, want)
				}
			}
		})
	}
}

func TestBlocksAreTheSameLines(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, o := range []Options{{}, {Verbatim: true}, {LoneCR: true, ByName: true}} {
		s := newSample(t, o, "in", nil)
		for range 50 {
			content := randomText(random, 25, linePieces...)
			s.set([]byte(content))
			records, _ := textModel(o, content)
			want := ""
			for _, r := range records {
				want += r[1] + "\n"
			}
			for name, way := range s.ways() {
				if got, err := s.inputs(way(1 + random.Int64N(9))); err != nil || strings.Join(got, "") != want {
					t.Fatalf("%s of %q with %+v: got %q, %v; want %q", name, content, o, got, err, want)
				}
			}
		}
	}
}

func TestXMLRecordBelongsWhereItBegins(t *testing.T) {
	s := newSample(t, Options{Format: XML, Begin: "<r>", End: "</r>"}, "in", []byte("..<r>1</r><r>...<r>...2</r>..<r>3</r>"))
	got, err := s.inputs(s.split(10))
	if want := []string{"<r>1</r>\n", "<r>...<r>...2</r>\n", "<r>3</r>\n", ""}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestRegexpMarksSkipCDATA(t *testing.T) {
	long := "<![CDATA[</a>" + strings.Repeat("x", 2*memory.BlockSize) + "</a>]]>"
	content := "<![CDATA[<a1>]]><a22>" + long + "</a><a3></a>"
	s := newSample(t, Options{Format: XML, Begin: `<a\d+>`, End: "</a>", MarksAreRegexps: true}, "in", []byte(content))
	s.expect(5, []pair{at(16, "<a22>"+long+"</a>"), at(len(content)-8, "<a3></a>")}, false)
}

func FuzzModels(f *testing.F) {
	for i, c := range modelCases {
		f.Add(uint8(i), strings.Repeat(strings.Join(c.pieces, ""), 2), uint8(3))
	}
	s := newSample(f, Options{}, "in", nil)
	f.Fuzz(func(t *testing.T, which uint8, content string, size uint8) {
		c := modelCases[int(which)%len(modelCases)]
		s.t, s.Options, s.Codec = t, c.options, "none"
		if len(content) > 150 || strings.HasPrefix(content, "SEQ") || strings.Contains(content, "<![CDATA[") {
			t.Skip()
		}
		s.set([]byte(content))
		want, fails := c.model(c.options, content)
		s.expect(1+int64(size), want, fails)
	})
}
