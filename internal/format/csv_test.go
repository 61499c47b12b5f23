package format

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

func TestEachMapperGetsTheHeaderAndWholeRecords(t *testing.T) {
	const clean = "id,note\n1,\"two\nlines\"\n2,5\" disk\n3,\"a \"\"b\"\"\n,c\"\n"
	want := []string{"id,note\n1,\"two\nlines\"\n", "id,note\n2,5\" disk\n", "id,note\n3,\"a \"\"b\"\"\n,c\"\n"}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, c := range map[string]struct {
		content []byte
		options Options
	}{
		"clean":          {content: []byte(clean)},
		"no last LF":     {content: []byte(strings.TrimSuffix(clean, "\n"))},
		"BOM and CRLF":   {content: []byte(record.ByteOrderMark + crlf)},
		"blank lines":    {content: []byte("\r\n\n" + clean)},
		"sep line":       {content: []byte(record.ByteOrderMark + "sep=,\r\n" + crlf)},
		"titles":         {[]byte("sep=,\n\"Sales\n\n" + clean), Options{TitleLines: 2}},
		"bzip2":          {content: compress(t, "bzip2", []byte(clean))},
		"UTF-16":         {content: compress(t, "utf-16", []byte(crlf))},
		"UTF-16 in gzip": {content: compress(t, "gzip", compress(t, "utf-16", []byte(crlf)))},
		"CR":             {[]byte(strings.ReplaceAll(clean, "\n", "\r")), Options{Delimiter: "\r"}},
	} {
		c.options.Format = CSV
		s := newSample(t, c.options, "in", c.content)
		for _, way := range []func(int64) ([]Split, error){s.split, s.pipe} {
			if got, err := s.inputs(way(1)); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	}
}

func TestCSVHeaders(t *testing.T) {
	for _, c := range []struct {
		options Options
		content string
		want    []string
	}{
		{Options{}, "", []string{""}},
		{Options{}, "a,b", []string{"a,b\n"}},
		{Options{}, "\"a\nb\";c\n1;\"\n\"\n2;x,\"\n", []string{"\"a\nb\";c\n1;\"\n\"\n", "\"a\nb\";c\n2;x,\"\n"}},
		{Options{}, "name;net, in EUR, or so\n1;\"\n\"\n", []string{"name;net, in EUR, or so\n1;\"\n\"\n"}},
		{Options{}, "sep=:\na:b\n1:\"\n\"\n", []string{"a:b\n1:\"\n\"\n"}},
		{Options{CSVSeparator: ";"}, "a,b;c\n1,\";2\n", []string{"a,b;c\n1,\";2\n"}},
		{Options{NoHeader: true}, "1|\"\n\"\n2|b\n", []string{"1|\"\n\"\n", "2|b\n"}},
	} {
		c.options.Format = CSV
		s := newSample(t, c.options, "in", []byte(c.content))
		if got, err := s.inputs(s.split(1)); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, %v; want %q", c.content, got, err, c.want)
		}
	}
}

func TestHeaderIsNoRecord(t *testing.T) {
	s := newSample(t, Options{Format: CSV}, "in", []byte("h\n1\n2\n"))
	splits, _ := s.whole(0)
	var got strings.Builder
	out := record.NewWriter(&got, record.Wire{})
	out.Keep = func(index, _ int64) bool { return index != 0 }
	for range 2 { // As in a task of several files.
		if _, err := s.Read(splits[0], out); err != nil {
			t.Fatal(err)
		}
	}
	if _ = out.Flush(); got.String() != "h\n2\n1\n2\n" || out.Records != 4 {
		t.Errorf("got %q in %d records", got.String(), out.Records)
	}
}

func TestBadCSVNamesItsLine(t *testing.T) {
	s := newSample(t, Options{Format: CSV}, "in", nil)
	for content, want := range map[string]string{
		"a,b\n1,\"x\ny\"\n2,\"open\n3,z\n": "line 4: a quote opens a field and is never closed",
		"a,b\n1,\"open\n2,\"z\"\n":         "line 2: a quote opens a field and is not closed, as the next one, on line 3,",
		"\na,\"b\n1,2\n":                   "line 2: a quote opens",
		"a,b\r1,2\r":                       `--record-delimiter '\r'`,
	} {
		s.set([]byte(content))
		s.expectError(3, want)
	}
	s.NoMapper = true
	s.set([]byte("a,b\n1,2\n3,\"x\ny\""))
	s.expectError(3, "line 3: a record has several lines")
	s.set([]byte("a,b\n1,2\n3,4\n"))
	s.expect(3, []pair{at(4, "1,2"), at(8, "3,4")}, false)
	s.TitleLines = 4
	s.expectError(3, "it has only 3 lines")
}

const pythonRows = `
import csv, io, json, sys
print(json.dumps([[list(csv.reader(io.StringIO(text, newline=None), delimiter=file["Separator"])) for text in file["Texts"]]
                  for file in json.load(sys.stdin)]))
`

// Python must find a file's rows in its tasks' inputs, one in each.
func TestCSVAgreesWithPython(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip(err)
	}
	type file struct {
		Separator string
		Texts     []string // the whole, then each task's
	}
	var files []file
	random := rand.New(rand.NewPCG(7, 8))
	s := newSample(t, Options{Format: CSV}, "in", nil)
	for i := range 600 {
		separator, lineEnd := fields.UsualSeparators[i%4:][:1], []string{"\n", "\r\n"}[random.IntN(2)]
		content := "a" + separator + "b" + lineEnd
		for range random.IntN(12) {
			content += []string{
				"x" + randomText(random, 3, `"`, "5", " ", `""`),
				`"` + randomText(random, 5, `""`, lineEnd, ",", ";", "\t", "|", "y") + `"`,
				`"q"` + randomText(random, 2, "r", ` "`), "",
			}[random.IntN(4)] + []string{separator, lineEnd}[random.IntN(2)]
		}
		s.set([]byte(content))
		tasks, err := s.inputs([]func(int64) ([]Split, error){s.split, s.pipe}[random.IntN(2)](1))
		if err != nil {
			t.Fatalf("%q: %v", content, err)
		}
		files = append(files, file{separator, append([]string{content}, tasks...)})
	}
	python := exec.Command("python3", "-c", pythonRows)
	input, _ := json.Marshal(files)
	python.Stdin = bytes.NewReader(input)
	output, err := python.Output()
	var rows [][][][]string
	if err != nil || json.Unmarshal(output, &rows) != nil || len(rows) != len(files) {
		t.Fatalf("python: %v", err)
	}
	for i, texts := range rows {
		whole, joined := texts[0], texts[0][:1:1]
		for _, task := range texts[1:] {
			if !slices.Equal(task[0], whole[0]) || len(task) > 2 {
				t.Fatalf("%q: a task has the rows %q", files[i].Texts[0], task)
			}
			joined = append(joined, task[1:]...)
		}
		if !reflect.DeepEqual(joined, whole) {
			t.Fatalf("%q: got %q, want %q", files[i].Texts[0], joined, whole)
		}
	}
}

// FuzzCSV requires that cuts change nothing.
func FuzzCSV(f *testing.F) {
	f.Add("sep=;\na;b\r\n\"x\"\"\n\";5\"\n", uint8(2), false)
	f.Add("\"a\n\",b\n\"x\n\"y", uint8(0), true)
	s := newSample(f, Options{Format: CSV, Codec: "none"}, "in", nil)
	f.Fuzz(func(t *testing.T, content string, size uint8, noHeader bool) {
		s.t, s.NoHeader = t, noHeader
		if len(content) > 150 || strings.HasPrefix(content, "SEQ") {
			t.Skip()
		}
		s.set([]byte(content))
		want, err := s.pairs(s.whole(0))
		s.expect(1+int64(size), want, err != nil)
	})
}
