package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
)

// jsonArrayModel leaves the grammar to encoding/json.
func jsonArrayModel(content string) (records []pair, fails bool) {
	mark := withoutMark(content)
	inArrays := strings.HasPrefix(strings.TrimLeft(content[mark:], " \t\r\n"), "[")
	add := func(end int, value json.RawMessage) {
		var line bytes.Buffer
		_ = json.Compact(&line, value)
		records = append(records, at(end-len(value), line.String()))
	}
	for values := json.NewDecoder(strings.NewReader(content[mark:])); ; {
		var value json.RawMessage
		err := values.Decode(&value)
		if err != nil || inArrays && value[0] != '[' {
			return records, !errors.Is(err, io.EOF)
		}
		end := mark + int(values.InputOffset())
		if !inArrays {
			add(end, value)
			continue
		}
		elements := json.NewDecoder(bytes.NewReader(value))
		for _, _ = elements.Token(); elements.More(); {
			var element json.RawMessage
			_ = elements.Decode(&element)
			add(end-len(value)+int(elements.InputOffset()), element)
		}
	}
}

func randomJSON(random *rand.Rand, depth int) string {
	space := func() string { return randomText(random, 2, " ", "\n", "\r\n", "\t") }
	quoted := func() string {
		return `"` + randomText(random, 4, "a", " ", "é", `\"`, `\\`, `\n`, `\u00e9`, "]", "}", "[", ",") + `"`
	}
	var members []string
	switch choice := random.IntN(2 + min(depth, 1)*2); choice {
	case 0:
		return space() + quoted() + space()
	case 1:
		return space() + []string{"0", "-12", "1.50", "2e-3", "12345678901234567890123", "true", "false", "null"}[random.IntN(8)] + space()
	case 2:
		for range random.IntN(4) {
			members = append(members, space()+quoted()+space()+":"+randomJSON(random, depth-1))
		}
		return space() + "{" + strings.Join(members, ",") + space() + "}" + space()
	}
	return randomArray(random, random.IntN(4), depth-1)
}

func randomArray(random *rand.Rand, length, depth int) string {
	elements := make([]string, length)
	for i := range elements {
		elements[i] = randomJSON(random, depth)
	}
	return "[" + strings.Join(elements, ",") + randomText(random, 2, " ", "\n") + "]"
}

// randomJSONFile is a few arrays, or a few values of any kind.
func randomJSONFile(random *rand.Rand) string {
	content, arrays := randomText(random, 1, record.ByteOrderMark), random.IntN(2) == 0
	for range random.IntN(4) {
		if arrays {
			content += randomArray(random, random.IntN(5), 2) + randomText(random, 1, "\n")
		} else {
			content += randomJSON(random, 2) + "\n"
		}
	}
	return content
}

func TestAnyCutGivesEachJSONValueOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	s := newSample(t, Options{Format: JSONArray}, "in", nil)
	expect := func(content string, size int64) {
		s.set([]byte(content))
		want, fails := jsonArrayModel(content)
		s.expect(size, want, fails)
	}
	for range 200 {
		content := randomJSONFile(random)
		expect(content, 1+random.Int64N(30))
		expect(content[:max(random.IntN(len(content)+1), withoutMark(content))], 1+random.Int64N(30))
	}
	// Past every buffer's size, in a string, in space, and in elements.
	long := `{"k": "` + strings.Repeat(`ab\"`, memory.BlockSize/2) + `"}`
	content := "[" + long + "," + strings.Repeat(" ", 2*memory.BlockSize) + long + "]" + randomArray(random, 20_000, 2)
	expect(content, 40_000)
	s.set(compress(t, "gzip", []byte(content)))
	want, _ := jsonArrayModel(content)
	s.expect(memory.BlockSize+1, want, false)
}

func TestAnyMarksAreJudgedAsJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	s := newSample(t, Options{Format: JSONArray}, "in", nil)
	for range 400 {
		content := randomArray(random, 3, 1)
		i := random.IntN(len(content))
		content = content[:i] + randomText(random, 1, "[", "]", "{", "}", ",", ":", " ", "\n", "0", ".", "-") + content[i+random.IntN(2):]
		want, fails := jsonArrayModel(content)
		// Escapes and tabs in strings are left to whoever parses the record.
		if fails && strings.ContainsAny(content, "\\\t") || !strings.HasPrefix(content, "[") {
			continue
		}
		s.set([]byte(content))
		s.expect(1+random.Int64N(9), want, fails)
	}
}

func TestEachJSONSplitHasItsElements(t *testing.T) {
	s := newSample(t, Options{Format: JSONArray}, "in", []byte("[]\n[\n [1],\n NaN\n]\n[]\n[ {} ]\n[]\n"))
	file, _ := s.Probe(s.path)
	got, err := s.inputs(s.cut(file, Quota{Bytes: 1 << 20, Records: 1}))
	if want := []string{"[1]\n", "NaN\n", "{}\n"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestBadJSONIsPlaced(t *testing.T) {
	for content, want := range map[string]string{
		"[1,\n2,\n]":                       `line 3: JSON needs a value at byte 7, and not "]"`,
		"[1,\n[1 2]]":                      `line 2: JSON needs a comma or ] at byte 7, and not "2"`,
		"[1]\n{}":                          "line 2: JSON needs another array or the end of the file",
		"{}\n{'a': 1}":                     "line 2: JSON needs a name in double quotes",
		"[1,\n\"a\n\"]":                    "line 2: a string is not closed on its line",
		"[1,\n2,\n":                        "line 3: the JSON ends inside",
		"name,city\n":                      `line 1: JSON needs a value at byte 0, and not "name"`,
		strings.Repeat("[", 20_000):        "nested more than 10,000 deep",
		"[" + strings.Repeat("1", 100_000): "longer than 64",
	} {
		newSample(t, Options{Format: JSONArray}, "in", []byte(content)).expectError(2, want)
	}
}

func TestJSONLimitIsOfTheCompactLine(t *testing.T) {
	indented := "[1," + strings.Repeat(" ", 2*memory.BlockSize) + "2]"
	s := newSample(t, Options{Format: JSONArray}, "in", []byte("["+indented+`,"`+strings.Repeat("x", 2*memory.BlockSize)+`", [1,23], 3]`))
	s.Limits.Max = len("[1,2]")
	s.expectError(3, "a record is longer than")
	s.Limits.Skip = true
	s.expect(3, []pair{at(1, "[1,2]"), at(len(s.content)-2, "3")}, false)
}

func TestBytesAreUntouched(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	s := newSample(t, Options{Format: Bytes}, "in", nil)
	s.Limits.Max = 4
	for i := range 60 {
		content := randomText(random, 1, "\xff\xfe", "%PDF-1.", "SEQ\x06") + randomText(random, 25, append(linePieces, "\x00", `\`)...)
		if i%20 == 0 {
			content += strings.Repeat("z\r\n", memory.BlockSize)
		}
		s.set(compress(t, []string{"none", "gzip", "bzip2"}[i%3], []byte(content)))
		for name, way := range s.ways() {
			if got, err := s.inputs(way(1 + random.Int64N(9))); err != nil || !slices.Equal(got, []string{content}) {
				t.Fatalf("%s of %.60q: got %.60q, %v", name, content, got, err)
			}
		}
	}
}

func TestPathIsOneRecordWhateverTheFile(t *testing.T) {
	s := newSample(t, Options{Format: Path}, "in.gz", []byte("\x1f\x8b\x08 is damaged"))
	for _, s.NoMapper = range []bool{false, true} {
		want := map[bool]string{true: s.path + "\n"}[s.NoMapper]
		if got, err := s.inputs(s.whole(0)); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestAnyCutGivesEachLineItsFilename(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 14))
	s := newSample(t, Options{NameSeparator: "\t"}, "in", nil)
	for range 50 {
		content := randomText(random, 25, linePieces...)
		s.set([]byte(content))
		records, _ := textModel(Options{}, content)
		for name, way := range s.ways() {
			want, path := "", s.path
			if name == "pipe" {
				path = Stdin
			}
			for _, r := range records {
				want += fmt.Sprintf("%s\t%s\n", path, r[1])
			}
			if got, err := s.inputs(way(1 + random.Int64N(9))); err != nil || strings.Join(got, "") != want {
				t.Fatalf("%s of %q: got %q, %v; want %q", name, content, got, err, want)
			}
		}
	}
}
