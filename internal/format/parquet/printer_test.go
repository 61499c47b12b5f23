package parquet

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store"
)

const ample = 64 << 20

// fixture returns a file that scripts/parquet/writers.py has made.
func fixture(t testing.TB, name string) []byte {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func fixtureNames(t testing.TB) (names []string) {
	paths, _ := filepath.Glob("testdata/*-*.parquet")
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	if len(names) == 0 {
		t.Fatal("no fixtures")
	}
	return names
}

type inMemory struct {
	*bytes.Reader
	store.NoHints
}

func open(content []byte) (*File, error) {
	return Open(inMemory{Reader: bytes.NewReader(content)}, int64(len(content)))
}

// A reading prints a file. Its zero value has ample room.
type reading struct {
	style     Style
	columns   string
	constants []Constant
	memory    int64
	limits    record.Limits
}

func (r reading) of(content []byte) (text string, skipped int64, err error) {
	f, err := open(content)
	if err != nil {
		return "", 0, err
	}
	layout := Layout{Style: r.style, Constants: r.constants}
	for name := range strings.FieldsSeq(r.columns) {
		layout.Columns = append(layout.Columns, strings.Split(name, "."))
	}
	if r.memory == 0 {
		r.memory = ample
	}
	if r.limits.Max == 0 {
		r.limits.Max = 1 << 20
	}
	var out strings.Builder
	p, err := f.NewPrinter(layout, r.memory, Output{
		Limits: r.limits, Room: memory.NewRoom(context.Background(), memory.NewGate(), 128<<10),
		Write: func(rows []byte, _, _ int64) error {
			if out.Write(rows); out.Len() > max(4<<20, r.limits.Max) {
				return errors.New("too much output for a test")
			}
			return nil
		},
	})
	if err != nil {
		return "", 0, err
	}
	defer p.Close()
	for group, err := range f.RowGroups(Bookmark{}) {
		if err == nil {
			err = p.Print(group)
		}
		if err != nil {
			return out.String(), p.Skipped, err
		}
	}
	return out.String(), p.Skipped, nil
}

func (r reading) lines(t *testing.T, name string) []string {
	t.Helper()
	text, _, err := r.of(fixture(t, name))
	if err != nil {
		t.Fatalf("%s with %+v: %v", name, r, err)
	}
	return slices.Collect(strings.Lines(text))
}

func sameLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d lines, want %d", what, len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("%s, line %d:\n got %.2000s\nwant %.2000s", what, i+1, got[i], want[i])
		}
	}
}

func TestRowsAreThoseThatPyarrowReads(t *testing.T) {
	for _, name := range fixtureNames(t) {
		want := slices.Collect(strings.Lines(string(fixture(t, strings.Split(name, "-")[0]+".jsonl"))))
		sameLines(t, name, reading{}.lines(t, name), want)

		f, _ := open(fixture(t, name))
		least, err := f.Memory(Layout{})
		if err != nil {
			t.Fatal(err)
		}
		sameLines(t, name+" in the least memory", reading{memory: least}.lines(t, name), want)
	}
}

var variantFixtures = []string{"variants/duckdb.parquet", "variants/spark.parquet", "variants/shredded.parquet"}

func TestVariantsAreTheirJSON(t *testing.T) {
	inOrder := func(lines []string) (sorted []string) {
		for _, line := range lines {
			var value any
			if err := json.Unmarshal([]byte(line), &value); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			encoded, _ := json.Marshal(value)
			sorted = append(sorted, string(encoded))
		}
		return sorted
	}
	want := inOrder(slices.Collect(strings.Lines(string(fixture(t, "variants/rows.jsonl")))))
	for _, name := range variantFixtures {
		sameLines(t, name, inOrder(reading{}.lines(t, name)), want)
	}
}

func TestFlatRowsHoldTheSameValues(t *testing.T) {
	const name = "types-zstd.parquet"
	f, _ := open(fixture(t, name))
	asCSV, err := csv.NewReader(strings.NewReader(strings.Join(reading{style: CSV}.lines(t, name), ""))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	asTSV, escape := reading{style: TSV}.lines(t, name), strings.NewReplacer("\t", `\t`, "\n", `\n`, "\r", `\r`, `\`, `\\`)
	for i, line := range (reading{}).lines(t, name) {
		var row map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		var cells, escaped []string
		for _, column := range f.Names() {
			var cell string
			if json.Unmarshal(row[column], &cell) == nil {
				cells, escaped = append(cells, cell), append(escaped, escape.Replace(cell))
			} else {
				cells, escaped = append(cells, string(row[column])), append(escaped, string(row[column]))
			}
		}
		sameLines(t, "CSV", asCSV[i], cells)
		sameLines(t, "TSV", asTSV[i:i+1], []string{strings.Join(escaped, "\t") + "\n"})
	}
}

func TestChosenColumns(t *testing.T) {
	const name = "types-gzip.parquet"
	type object = map[string]any
	// pick is the model: what is left of a value by one path. A flat row has no objects on the way.
	var pick func(value any, path []string, flat bool) any
	pick = func(value any, path []string, flat bool) any {
		if list, ok := value.([]any); ok && len(path) > 0 {
			picked := []any{}
			for _, item := range list {
				picked = append(picked, pick(item, path, flat))
			}
			return picked
		}
		members, ok := value.(object)
		switch {
		case len(path) == 0:
			return value
		case !ok:
			return nil
		case flat:
			return pick(members[path[0]], path[1:], flat)
		}
		return object{path[0]: pick(members[path[0]], path[1:], flat)}
	}
	canonical := func(text string, path []string, flat bool) string {
		var value any
		if err := json.Unmarshal([]byte(text), &value); err != nil && text != "\n" {
			t.Fatalf("%q: %v", text, err)
		}
		encoded, _ := json.Marshal(pick(value, path, flat))
		return string(encoded)
	}
	whole := reading{}.lines(t, name)
	for column := range strings.FieldsSeq("n grid user.id user.best.sizes items.sizes items.name absent n.absent user.absent items.absent user.best.absent.too") {
		for _, style := range []Style{JSONLines, TSV} {
			var got, want []string
			for i, line := range (reading{style: style, columns: column}).lines(t, name) {
				got, want = append(got, canonical(line, nil, false)), append(want, canonical(whole[i], strings.Split(column, "."), style == TSV))
			}
			sameLines(t, column+" as "+string(style), got, want)
		}
	}
}

func TestColumnsComeAsNamed(t *testing.T) {
	constants := []Constant{{Name: "dt", Text: `a"b`}, {Name: "n", Text: "hidden"}, {Name: "h", Text: "3", IsNumber: true}, {Name: "no", IsNull: true}}
	for r, want := range map[*reading]string{
		{}:                                 `{"n":0,"dt":"a\"b","h":3,"no":null}`,
		{columns: "h x.a n x.b h"}:         `{"h":3,"x":null,"n":0}`,
		{columns: "dt no n n", style: CSV}: `"a""b",,0,0`,
		{columns: "no", style: CSV}:        `""`,
		{columns: "no h", style: TSV}:      "\t3",
	} {
		r.constants = constants
		if got := r.lines(t, "groups.parquet"); len(got) != 301 || got[0] != want+"\n" {
			t.Errorf("%+v: got %d rows from %q on, want %q", r, len(got), got[0], want)
		}
	}
}

func TestLongRows(t *testing.T) {
	list := `["x,"` + strings.Repeat(`,"x,"`, 49_999) + `]`
	for style, want := range map[Style][]string{
		JSONLines: {`{"n":1,"text":"a","list":[]}`, `{"n":2,"text":"` + strings.Repeat(`é\"`, 100_000) + `","list":` + list + `}`, `{"n":3,"text":"c","list":null}`},
		TSV:       {"1\ta\t[]", "2\t" + strings.Repeat(`é"`, 100_000) + "\t" + list, "3\tc\t"},
		CSV:       {"1,a,[]", `2,"` + strings.Repeat(`é""`, 100_000) + `","` + strings.ReplaceAll(list, `"`, `""`) + `"`, "3,c,"},
	} {
		length := len(want[1])
		for i := range want {
			want[i] += "\n"
		}
		sameLines(t, string(style), reading{style: style, limits: record.Limits{Max: length}}.lines(t, "long.parquet"), want)
		for _, most := range []int{length - 1, 100} {
			got, skipped, err := reading{style: style, limits: record.Limits{Max: most, Skip: true}}.of(fixture(t, "long.parquet"))
			if got != want[0]+want[2] || skipped != 1 || err != nil {
				t.Errorf("%s, skipping over %d: got %.80q, %d, %v", style, most, got, skipped, err)
			}
			_, _, err = reading{style: style, limits: record.Limits{Max: most}}.of(fixture(t, "long.parquet"))
			if _, long := errors.AsType[*record.TooLongError](err); !long || !strings.HasPrefix(err.Error(), "row 2: ") {
				t.Errorf("%s, at most %d: got %v", style, most, err)
			}
		}
	}
}

func TestTooLittleMemorySaysHowMuchGetsFurther(t *testing.T) {
	content, r := fixture(t, "long.parquet"), reading{memory: 1}
	for tries := 0; ; tries++ {
		_, _, err := r.of(content)
		short, ok := errors.AsType[*codec.MemoryError](err)
		if err == nil && tries > 0 {
			return
		}
		if !ok || short.Need <= r.memory || tries > 30 {
			t.Fatalf("with %d bytes: %v", r.memory, err)
		}
		r.memory = short.Need
	}
}

// survives requires rows that are JSON, or else an error that explains itself.
func survives(t *testing.T, content []byte) {
	text, _, err := reading{memory: 16 << 20}.of(content)
	for line := range strings.Lines(text) {
		if !json.Valid([]byte(line)) {
			t.Fatalf("not JSON: %q", line)
		}
	}
	_, short := errors.AsType[*codec.MemoryError](err)
	_, long := errors.AsType[*record.TooLongError](err)
	isKnown := func(words string) bool { return strings.Contains(err.Error(), words) }
	if err != nil && !errors.Is(err, ErrDamaged) && !short && !long && !slices.ContainsFunc([]string{"cannot read", "encrypted", "summary", "too much output"}, isKnown) {
		t.Fatal(err)
	}
	_, _, _ = reading{memory: 16 << 20, style: CSV, columns: "items.absent user.best.name json"}.of(content)
}

func TestChangedBytesNeverPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range append(fixtureNames(t), variantFixtures...) {
		for range 60 {
			content := fixture(t, name)
			content[random.IntN(len(content))] = byte(random.Uint32())
			survives(t, content)
		}
	}
}

func FuzzPrinter(f *testing.F) {
	names := append(fixtureNames(f), variantFixtures...)
	f.Add(uint8(0), uint16(9), []byte{0xff, 0xff, 0xff, 0x7f})
	f.Fuzz(func(t *testing.T, which uint8, at uint16, patch []byte) {
		content := fixture(t, names[int(which)%len(names)])
		copy(content[int(at)%len(content):], patch)
		survives(t, content)
	})
}

func TestDamageIsNamed(t *testing.T) {
	content := fixture(t, "types-none.parquet")
	patched := func(at int, patch string) []byte {
		changed := slices.Clone(content)
		copy(changed[(at+len(content))%len(content):], patch)
		return changed
	}
	for want, content := range map[string][]byte{
		"it has only 0 bytes":                 nil,
		"ends at byte 900 without a footer":   content[:900],
		"states a footer of 2147483647 bytes": patched(-8, "\xff\xff\xff\x7f"),
		`column "n" at byte 4: its checksum`:  patched(60, "x"),
		"more than its column has":            patched(7, "\xfe\xff\xff\xff\x0f\x15\x02\x00"),
		"outside the file's data":             slices.Concat(content[:4], content[15000:]),
	} {
		f, err := open(content)
		if err == nil {
			_, err = f.Memory(Layout{})
		}
		if err == nil {
			_, _, err = reading{}.of(content)
		}
		if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := open(patched(-4, encryptedMagic)); !errors.Is(err, errEncrypted) {
		t.Errorf("encrypted: got %v", err)
	}
}

func TestRecognize(t *testing.T) {
	for head, want := range map[string]bool{
		"PAR1\x15\x04\x15\x10": true, "PARE\x30\x00\x00\x00": true, "PAR1\x30\x00\x00\x00": true,
		"PAR1\tchrX\t10001\n": false, "PARENT,CHILD\n": false, "PAR1": false,
	} {
		if Recognize([]byte(head)) != want {
			t.Errorf("%q: want %v", head, want)
		}
	}
}
