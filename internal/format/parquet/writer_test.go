package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store"
)

type memoryFile struct {
	bytes.Buffer
	store.NoHints
}

func (f *memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(f.Bytes()).ReadAt(p, offset)
}

func (f *memoryFile) Close() error { return nil }

func written(schema, lines string, c *codec.Codec) ([]byte, error) {
	columns, err := ParseMembers(schema)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	room := memory.NewRoom(context.Background(), memory.NewGate(), 128<<10)
	var overflow memoryFile
	scratch := Scratch{
		Create: func() (string, io.WriteCloser, error) { return "", &overflow, nil },
		Open:   func(string) (store.Reader, error) { return &overflow, nil },
		Remove: func(string) error { overflow.Reset(); return nil },
	}
	w := NewWriter(&file, columns, WriterOptions{Codec: c, Room: room, Scratch: scratch, Allowance: room.NewAllowance(ample)})
	defer w.Free()
	for line := range strings.Lines(lines) {
		if err := w.AddJSON([]byte(strings.TrimSuffix(line, "\n"))); err != nil {
			return nil, err
		}
	}
	err = w.Close()
	return file.Bytes(), err
}

func printed(t *testing.T, content []byte) string {
	t.Helper()
	text, _, err := reading{limits: record.Limits{Max: ample}}.of(content)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func keptSchema(t *testing.T, content []byte) string {
	t.Helper()
	f, err := open(content)
	if err != nil {
		t.Fatal(err)
	}
	columns, err := f.Members(Layout{})
	if err != nil {
		t.Fatal(err)
	}
	return columns.String()
}

func TestWrittenFilesKeepRowsAndTypes(t *testing.T) {
	zstd, _ := codec.Named("zstd")
	for _, name := range append(fixtureNames(t), "long.parquet", "variants/shredded.parquet") {
		schema, rows := keptSchema(t, fixture(t, name)), printed(t, fixture(t, name))
		content, err := written(schema, rows, zstd)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if printed(t, content) != rows || keptSchema(t, content) != schema {
			t.Errorf("%s has other rows or types once it is written as %s", name, schema)
		}
	}
}

func TestValues(t *testing.T) {
	// What is wanted is the value as it is read back, or else part of the complaint after a "!".
	for _, c := range [][3]string{
		{"byte", "-128", "-128"}, {"byte", "128", "!out of range"}, {"ubyte", "-1", "!out of range"}, {"ushort", "65535", "65535"},
		{"int", "1.20e2", "120"}, {"int", "1.5", "!too many decimals"}, {"int", `"7"`, "7"}, {"int", "true", "!not a number"}, {"int", `""`, "!not a number"},
		{"long", "-9223372036854775808", "-9223372036854775808"}, {"long", "9223372036854775808", "!out of range"}, {"long", "1e30000", "!out of range"},
		{"ulong", "18446744073709551615", "18446744073709551615"}, {"ulong", "18446744073709551616", "!out of range"},
		{"decimal(4,2)", "-99.990", "-99.99"}, {"decimal(4,2)", "100", "!out of range"}, {"decimal(4,2)", "0.001", "!too many decimals"},
		{"decimal(20)", "-256", "-256"}, {"decimal(20,1)", "-0", "0.0"},
		{"double", "NaN", `"NaN"`}, {"float", `"-Infinity"`, `"-Infinity"`}, {"float", "1e39", "!out of range"}, {"half", "65520", "!out of range"},
		{"boolean", "1", "!not true or false"}, {"string", "1", "!not a JSON string"}, {"string", `"\ud83d"`, "!not valid UTF-8"},
		{"string", `"\ud83d\ude00"`, `"😀"`}, {"string", `"\x"`, "!not valid JSON at byte 8"}, {"string", `"a`, "!ends too soon"},
		{"binary", `"a"`, "!not base64"}, {"binary(2)", `"AA=="`, "!base64 for 1 bytes"}, {"uuid", `"0011"`, "!not a UUID"},
		{"date", `"2026-02-29"`, "!not a date"}, {"date", `"-0044-03-15"`, `"-0044-03-15"`}, {"date", `"-Infinity"`, `"-Infinity"`},
		{"date", `"+9999999-01-01"`, "!out of range"}, {"time(3)", `"24:00:00"`, `"24:00:00.000"`}, {"time", `"24:00:01"`, "!not a time"},
		{"timetz(3)", `"00:30+01"`, `"23:30:00.000Z"`}, {"timestamp(3)", `"1969-12-31 23:59:59.9990"`, `"1969-12-31T23:59:59.999"`},
		{"timestamp(3)", `"2026-01-01T00:00:00.0001"`, "!too many decimals"}, {"timestamp", `"2026-01-01T00:00:00Z"`, "!has a time zone"},
		{"timestamptz(3)", `"2026-01-01T01:00:00+05:30"`, `"2025-12-31T19:30:00.000Z"`},
		{"timestamp(9)", `"1677-09-21T00:12:43.145224192"`, `"1677-09-21T00:12:43.145224192"`},
		{"timestamp(9)", `"1677-09-21T00:12:43.145224191"`, "!out of range"}, {"timestamp(9)", `"2262-04-12T00:00:00"`, "!out of range"},
		{"interval", `"P14M3DT4.005S"`, `"P14M3DT4.005S"`}, {"interval", `"P1Y"`, "!not an interval"},
		{"json", `[ {"a": "}"} ]`, `[{"a":"}"}]`}, {"json", "[1,]", "!is not JSON"}, {"json not null", "null", "null"},
		{"long not null", "null", "!declared not null"}, {"list<int not null>", "[null]", `!"v.element" is declared not null`},
		{"list<int>", "1", "!not an array"}, {"list<int>", "[1 2]", "!not valid JSON"}, {"struct<a:int>", "[]", "!not an object"},
		{"struct<a:int,b:int>", `{"b":1}`, `{"a":null,"b":1}`}, {"struct<a:int>", `{"b":1}`, `!no column "v.b"`},
		{"struct<a:int>", `{"a":1,"a":2}`, "!has two values"}, {"map<int,list<int>>", `{"1":[],"2":null}`, `{"1":[],"2":null}`},
		{"map<int,int>", `{"a":1}`, `!"v.key" is int`}, {"map<list<string>,int>", `{"[\"\\n\",\"b\"]":1}`, `{"[\"\\n\",\"b\"]":1}`},
	} {
		content, err := written("v:"+c[0], `{"v":`+c[1]+"}", nil)
		_, isMisfit := errors.AsType[Misfit](err)
		switch complaint, fails := strings.CutPrefix(c[2], "!"); {
		case fails && isMisfit && strings.Contains(err.Error(), complaint):
		case fails || err != nil:
			t.Errorf("%s as %s: error %v, want %s", c[1], c[0], err, c[2])
		case printed(t, content) != `{"v":`+c[2]+"}\n":
			t.Errorf("%s as %s reads as %s, want %s", c[1], c[0], printed(t, content), c[2])
		}
	}
}

func TestEveryHalfIsParsedBack(t *testing.T) {
	for bits := range uint64(1 << 16) {
		value := appendInteger(nil, bits, 2)
		got, why := floatParser(2)(nil, appendFloat(nil, value))
		if !math.IsNaN(floatOf(value)) && !bytes.Equal(got, value) {
			t.Fatalf("%x comes back as %x %s", value, got, why)
		}
	}
}

func TestDeclarations(t *testing.T) {
	for given, want := range map[string]string{
		` a : BIGINT , unit price: Decimal( 9, 2 ) NOT NULL`: `a:long,"unit price":decimal(9,2) not null`,
		`"a,""b":array<map<text,timestamp(6)>>`:              `"a,""b":list<map<string,timestamp>>`,
		"a":                                                  `!":" is missing at the end`,
		"a:int,":                                             "!a name is missing",
		"a:int,a:int":                                        "!two columns",
		"a:list<int":                                         `!">" is missing`,
		"a:struct<>":                                         "!a name is missing",
		"a:decimal":                                          "!as in decimal(9,2)",
		"a:time(4)":                                          "!3, 6 or 9",
		"a:any":                                              "!not a type",
		"a:int b:int":                                        "!a comma is missing",
		"a:" + strings.Repeat("list<", 200):                  "!nest more than",
	} {
		columns, err := ParseMembers(given)
		if complaint, fails := strings.CutPrefix(want, "!"); fails != (err != nil) || fails && !strings.Contains(err.Error(), complaint) || !fails && columns.String() != want {
			t.Errorf("%s gives %s and error %v, want %s", given, columns, err, want)
		}
	}
}

func TestGuessFitsItsRecords(t *testing.T) {
	const lines = `{"n":1,"big":1,"at":"2026-01-01T00:00:00Z","day":"2026-01-01","mixed":1,"l":[],"none":null,"o":{}}
{"n":1.5,"big":99999999999999999999,"at":"2026-01-01T00:00:00.000000001Z","day":"soon","mixed":"a","l":[{"a":true},{"b":"2026-01-01"}]}`
	const want = "n:double,big:decimal(38,0),at:timestamptz(9),day:string,mixed:json,l:list<struct<a:boolean,b:date>>,none:string,o:json"
	var g Guess
	for line := range strings.Lines(lines) {
		g.AddJSON([]byte(line))
	}
	got := g.Members().String()
	if _, err := written(got, lines, nil); got != want || err != nil {
		t.Errorf("got %s and error %v, want %s", got, err, want)
	}
}

// The rows have runs and mixtures of levels, lists that span pages, and a value larger than a row group.
func TestPagesGroupsAndJoin(t *testing.T) {
	const schema = "n:int,flags:list<boolean>,s:string"
	dice := rand.New(rand.NewPCG(1, 2))
	var rows strings.Builder
	for n := range 3000 {
		flags, s := make([]string, dice.IntN(4)+n%1000/999*100_000), "null"
		for i := range flags {
			flags[i] = []string{"true", "false", "null"}[dice.IntN(2+n/100%2)]
		}
		if n/50%2 == 0 {
			s = `"` + strings.Repeat("é", dice.IntN(500)+n/1500*(1-min(n%1500, 1))*heldSize/2) + `"`
		}
		fmt.Fprintf(&rows, `{"n":%d,"flags":[%s],"s":%s}`+"\n", n, strings.Join(flags, ","), s)
	}
	content, err := written(schema, rows.String(), nil)
	if err != nil || printed(t, content) != rows.String() {
		t.Fatalf("the rows differ; error %v", err)
	}
	join := func(out io.Writer, files ...[]byte) error {
		columns, _ := ParseMembers(schema)
		return Join(out, columns, func(visit func(*File) error) (err error) {
			for _, file := range files {
				f, _ := open(file)
				err = errors.Join(err, visit(f))
			}
			return err
		})
	}
	empty, _ := written(schema, "", nil)
	short, _ := written(schema, `{"n":-1}`, nil)
	var alone, joined bytes.Buffer
	if err := join(&alone, empty, content); err != nil || !bytes.Equal(alone.Bytes(), content) {
		t.Errorf("a join has changed the file; error %v", err)
	}
	if err := join(&joined, short, content); err != nil || printed(t, joined.Bytes()) != `{"n":-1,"flags":null,"s":null}`+"\n"+rows.String() {
		t.Errorf("the joined rows differ; error %v", err)
	}
	f, _ := open(joined.Bytes())
	var counts []int64
	f.eachWrittenGroup(func(_ []writtenChunk, rows int64) { counts = append(counts, rows) })
	if got := fmt.Sprint(counts); got != "[1 1501 1499]" {
		t.Errorf("the groups have %s rows", got)
	}
}

func TestBounds(t *testing.T) {
	a := strings.Repeat("a", longestBound-1)
	for _, c := range [][4]string{
		{"int", "-1 2 0", "-1", "2"}, {"uint", "4294967295 1", "1", "4294967295"}, {"decimal(30,0)", "1 -300 256", "-300", "256"},
		{"double", "0", "-0.0", "0.0"}, {"double", "1 NaN 2", "", ""}, {"float", "NaN 1", "", ""}, {"half", "-2 1 -3", "-3.0", "1.0"},
		{"string", "é z", "z", "é"}, {"string", a + "é", a, a[1:] + "b"}, {"string", strings.Repeat("\U0010ffff", 20), "", ""},
	} {
		leaf, _ := leafOf(c[0])
		s := statistics{less: orderOf(&leaf)}
		for text := range strings.FieldsSeq(c[1]) {
			value, _ := parserOf(&leaf)(nil, []byte(text))
			s.add(value)
		}
		var least, most []byte
		if b := s.take(&leaf); b.least != nil {
			least, most = textOf(&leaf).append(nil, b.least), textOf(&leaf).append(nil, b.most)
		}
		if string(least) != c[2] || string(most) != c[3] {
			t.Errorf("%s as %s lie from %s to %s, want %s to %s", c[1], c[0], least, most, c[2], c[3])
		}
	}
}

// Whatever a line holds, it is a misfit or a row that can be read.
func FuzzWriter(f *testing.F) {
	const schema = "n:decimal(20,2),at:timestamptz,l:list<struct<s:string,j:json>>,m:map<date,binary>,i:interval"
	f.Add(`{"n":1.5e1,"at":"2026-01-01 01:02:03.4-05:00","l":[{"s":"\u00e9","j":[1]},null],"m":{"2026-01-01":"AA=="},"i":"P1DT1.5S"}`)
	f.Fuzz(func(t *testing.T, line string) {
		content, err := written(schema, line, nil)
		if _, isMisfit := errors.AsType[Misfit](err); err != nil && !isMisfit {
			t.Fatal(err)
		}
		if err == nil {
			printed(t, content)
		}
	})
}
