package fields

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func decode(raw []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// The standard library says what is valid, and what each path holds.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":{"b":12`, `{"a":{"b":1},"a":{}}`, ` {"a" : {"b":"x\u00e9\ud83d\ude00\n", "b":"a long string, with \" in it"}, "c":[0,[1e-3]]} `,
		`{"\u0061":{"b":-0.5E+2}}`, `{"c":[1,]}`, `{"a":01}`, `"tab	inside a long string"`, `[true,false,null]x`, `{"a":"\u+123"}`, `1.`, `"é ! # long enough ÿ"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		p, _ := NewPicker(Spec{Syntax: JSON, Refs: []Ref{{Path: ".a.b"}, {Path: ".c[1]"}, {Path: "."}}}, Header{})
		err := p.Load(line)
		if (err == nil) != json.Valid(line) && len(line) < MaxDepth {
			t.Fatalf("error %v", err)
		}
		if err != nil || !utf8.Valid(line) {
			return
		}
		PathsIn(line, 5)
		root, _ := decode(line).(map[string]any)
		a, _ := root["a"].(map[string]any)
		c, _ := root["c"].([]any)
		for i, want := range []any{a["b"], append(c, nil, nil)[1], decode(line)} {
			v := &p.Values[i]
			if got := decode(v.Raw); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s is %v, want %v", p.Refs[i], got, want)
			}
			if text, ok := want.(string); ok && utf8.Valid(v.Text()) && string(v.Text()) != text {
				t.Fatalf("the text is %q, want %q", v.Text(), text)
			}
		}
	})
}

func TestDepthIsBounded(t *testing.T) {
	p, _ := NewPicker(Spec{Syntax: JSON}, Header{})
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	if within, beyond := p.Load(nested(MaxDepth)), p.Load(nested(MaxDepth+1)); within != nil || beyond == nil {
		t.Errorf("at the limit: %v; past it: %v", within, beyond)
	}
}

// What the standard library writes as a row is cut into the same cells, and any text is cut without a panic.
func FuzzCells(f *testing.F) {
	f.Add(`a"b`, "x,\ny", `"`)
	f.Add("", `""`, " ")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		for _, cell := range Cells(nil, []byte(a), ',') {
			cell.Text()
		}
		var row bytes.Buffer
		if err := csv.NewWriter(&row).WriteAll([][]string{{a, b, c}}); err != nil {
			t.Fatal(err)
		}
		if got := (Header{row.Bytes(), ','}).Names(); !slices.Equal(got, []string{a, b, c}) {
			t.Fatalf("%q is cut into %q", &row, got)
		}
	})
}

// A field that parses is written so that it parses to itself.
func FuzzRef(f *testing.F) {
	for _, seed := range []string{`."a,b"[0].c:nr`, `"x ""y"":z",2`, "3nrV", "unit price ", `.["a"]`, `"12"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		ref, _, err := Cut(list)
		if again, rest, againErr := Cut(ref.String()); err == nil && (again != ref || rest != "" || againErr != nil) {
			t.Fatalf("%+v came back as %+v, %q, %v", ref, again, rest, againErr)
		}
	})
}
