package output

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

func TestFolderNames(t *testing.T) {
	for value, want := range map[string]string{
		"US": "US", "dt=2024-01-01": "dt=2024-01-01", "New York": "New York", "Zürich_1.5": "Zürich_1.5",
		"": "%empty", "%empty": "%25empty", ".": "%2E", "..": "%2E%2E", "../x": "%2E.%2Fx", "_tmp": "%5Ftmp", "-rf": "%2Drf",
		"a ": "a%20", "a\x00\xff\n*": "a%00%FF%0A%2A", "\u202e": "%E2%80%AE", strings.Repeat("a", 255): strings.Repeat("a", 255),
	} {
		if got := folderName([]byte(value)); got != want {
			t.Errorf("%q: %q, want %q", value, got, want)
		}
	}
}

func FuzzFolderName(f *testing.F) {
	for _, value := range []string{"", "a/b", strings.Repeat("é", 128), strings.Repeat("/", 86), strings.Repeat("x", 1000)} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		name := folderName([]byte(value))
		if name == "" || len(name) > maxName || strings.ContainsAny(name[:1], "._-") || strings.ContainsAny(name, "/\\\x00\n") || !utf8.ValidString(name) {
			t.Fatalf("%q is named %q", value, name)
		}
		decoded, err := url.PathUnescape(name)
		if marked := value == "" || strings.Contains(name, "%~"); marked != (err != nil) || !marked && decoded != value {
			t.Fatalf("%q is named %q, which reads as %q, %v", value, name, decoded, err)
		}
		if name == folderName([]byte(value+"x")) {
			t.Fatalf("%q shares its name", value)
		}
	})
}

func TestRoutingDropsTheField(t *testing.T) {
	colons := record.Wire{Separator: "::"}
	for _, c := range []struct {
		field                int
		stream, folder, want string
	}{
		{1, "a::b::c\na::b::c\na", "a", "b::c\nb::c\n\n"},
		{2, "a::b::c\n::b::\n", "b", "a::c\n::\n"},
		{3, "a::b::c\r\nx::::c\n", "c", "a::b\nx::\n"},
		{2, "a::\n", "%empty", "a\n"},
	} {
		parts := mustWrite(t, Spec{Fields: fields.Spec{Separator: "::", Refs: []fields.Ref{{Number: c.field}}}}, colons, c.stream)
		if len(parts) != 1 || parts[c.folder].String() != c.want {
			t.Errorf("%q by %d: %q, want %q in %s", c.stream, c.field, parts, c.want, c.folder)
		}
	}
}

// routedLines returns lines that take several runs, one of them longer than the arena.
func routedLines(values int) (stream []byte, want map[string][]byte) {
	rng, want := rand.New(rand.NewPCG(1, 1)), map[string][]byte{}
	for i := range 30_000 {
		value, filler := fmt.Sprint("v", rng.IntN(values)), strings.Repeat("x", rng.IntN(400))
		if i == 12_345 {
			filler = strings.Repeat("y", 3<<20)
		}
		stream = fmt.Appendf(stream, "%d\t%s\t%s\n", i, value, filler)
		want[value] = fmt.Appendf(want[value], "%d\t%s\n", i, filler)
	}
	return stream, want
}

func TestRoutingKeepsOrderWithFewFiles(t *testing.T) {
	for spec, values := range map[*Spec]int{{Fields: routeBy(2)}: 3000, {Fields: routeBy(2), Codec: "zstd"}: 5, {Fields: routeBy(2), Format: SeqFile, Codec: "snappy", BlockCompress: true}: 100} {
		var d disk
		stream, want := routedLines(values)
		if err := d.write(t, *spec, lines, stream, 100_003); err != nil {
			t.Fatal(err)
		}
		if d.runsMade <= fanIn || d.mostOpen > fanIn+1 || len(d.runs) > 0 || len(d.parts) != len(want) {
			t.Fatalf("%+v: %d runs made and %d left, %d files open at once, %d parts", spec, d.runsMade, len(d.runs), d.mostOpen, len(d.parts))
		}
		for value, content := range want {
			if readBack(t, *spec, lines, d.parts[value]) != string(content) {
				t.Fatalf("%+v: the part of %s differs", spec, value)
			}
		}
	}
}

func TestNoDiskFaultIsLost(t *testing.T) {
	stream, _ := routedLines(2)
	for _, spec := range []Spec{{}, {Codec: "snappy"}, {Format: SeqFile}, {Fields: routeBy(2)}} {
		var sound disk
		if err := sound.write(t, spec, lines, stream, 1<<20); err != nil {
			t.Fatal(err)
		}
		for step := range 8 {
			d := disk{failAt: 1 + step*(sound.done-1)/7}
			if err := d.write(t, spec, lines, stream, 1<<20); !errors.Is(err, errDisk) {
				t.Errorf("%+v, operation %d of %d: %v", spec, d.failAt, sound.done, err)
			}
		}
	}
}

func routeBy(field int) fields.Spec {
	return fields.Spec{Separator: "\t", Refs: []fields.Ref{{Number: field}}}
}
