package format

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// Leaping must end at a row's end, on the right line, and never pass a row that is at fault.
func TestCSVLeapAgreesWithRowByRow(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"\n", "\n", ",", ",", "abc", "defghijklmnop", `"`, `,"x",`, ",\"x\ny\"\n", `""`, "\r\n", " "}
	leapt := 0
	for range 5000 {
		var data []byte
		for range random.IntN(400) {
			data = append(data, pieces[random.IntN(len(pieces))]...)
		}
		ends := map[int]bool{0: true}
		slow := Options{}.newCSVFramer('\n', ",", 0)
		for at := 0; ; {
			n, _, ended, err := slow.body(data[at:], false)
			if err != nil || !ended {
				break
			}
			at += n
			ends[at] = true
		}
		fast := Options{}.newCSVFramer('\n', ",", 0)
		n := fast.leap(data)
		if !ends[n] || fast.line != 1+int64(bytes.Count(data[:n], []byte{'\n'})) {
			t.Fatalf("leapt to byte %d, line %d, of %q", n, fast.line, data)
		}
		leapt += bytes.Count(data[:n], []byte{'"'})
	}
	if leapt == 0 {
		t.Error("no quote was leapt over")
	}
}

func TestRowsAreRewritten(t *testing.T) {
	rewriter := rowRewriter{from: ';', to: ',', places: []int{2, 0, 1}}
	for row, want := range map[string]string{
		`a;"b";c`:        `c,a,"b"`,
		`1,5;"x;y";5" x`: `5" x,"1,5","x;y"`,
		"\"a\nb\";;":     ",\"a\nb\",",
		`"a"b,c;d;e`:     `e,"ab,c",d`,
		"a;b\r;c":        "c,a,\"b\r\"",
		`a`:              `,a`,
		`a;b;c;`:         `c,a,b,`,
		" \t":            "",
	} {
		if got := rewriter.rewrite([]byte(row)); string(got) != want {
			t.Errorf("%q became %q, not %q", row, got, want)
		}
	}
}
