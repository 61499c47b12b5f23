package keyfield

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, options, separator string) Ranges {
	t.Helper()
	ranges, err := Parse(options, separator)
	if err != nil {
		t.Fatal(err)
	}
	return ranges
}

func TestParse(t *testing.T) {
	for options, want := range map[string][]Range{
		"":                nil,
		"-rn":             {{From: Position{1, 1}}},
		"-n -r":           {{From: Position{1, 1}, Numeric: true, Reverse: true}},
		"-k 2.3n,4.5r":    {{Position{2, 3}, Position{4, 5}, true, true}},
		"-k2,2rn":         {{Position{2, 1}, Position{2, 0}, true, true}},
		"-k2\t-k1,1r  -n": {{From: Position{2, 1}, Numeric: true}, {Position{1, 1}, Position{1, 0}, false, true}},
	} {
		if got := mustParse(t, options, "\t").List; !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", options, got, want)
		}
	}
	for _, options := range []string{"-k1f", "-k1,2,3", "-kx", "-k1.", "-k1.0", "-k99999999999"} {
		if _, err := Parse(options, "\t"); err == nil {
			t.Errorf("%q was accepted", options)
		}
	}
	if got := Ignored("-k1 -rn -t, -n"); !slices.Equal(got, []string{"-rn", "-t,"}) {
		t.Errorf("ignored %q", got)
	}
}

func TestRangesOfAKey(t *testing.T) {
	const missing = "missing"
	for _, c := range []struct{ options, separator, key, want string }{
		{"-k2", ".", "a.b.c", "b.c"},
		{"-k1,2", ".", "a.b.c", "a.b"},
		{"-k2,9", ".", "a.b.c", "b.c"},
		{"-k1.2,1.4", ".", "ab.cd", "b.c"},
		{"-k1.2,1.40", ".", "ab.cd", "b.cd"},
		{"-k2,2", ".", "a..c", ""},
		{"-k3,1", ".", "a.b.c", ""},
		{"-k3,3", "::", "a::b::cd::e", "cd"},
		{"-k2,2", ".", "a.", missing},
		{"-k3,3", ".", "a.b", missing},
		{"-k1.3", ".", "ab", missing},
	} {
		ranges, got := mustParse(t, c.options, c.separator), missing
		if start, end, found := locate(&ranges.List[0], c.separator, []byte(c.key)); found {
			got = c.key[start:end]
		}
		if got != c.want {
			t.Errorf("%s of %q: got %q, want %q", c.options, c.key, got, c.want)
		}
	}
}

func TestOrder(t *testing.T) {
	for options, chain := range map[string]string{
		"-n":            "-10 < -7a < -7 = -7.0 < -0.05 < 0 = -0 = 0.0 = -.0 < 1 = 1.0 < 1e9 < 1.5 = 1.50 < 007 < 7 < 7a < 100 < 100.01",
		"-k1,1n -k2,2":  "+5:a < 0:z < abc:a = axe:a < bee:a < 1:a < 1.0:b",
		"-k2,2 -k1,1":   "a < b = b: < a::x < a:\x00 < a:\x01 < a:a < a:aa < a:\xff",
		"-k2,2r -k1,1n": "1:b < 1:aa < 1:a < 1:: < 1 < 2",
	} {
		ranges, words := mustParse(t, options, ":"), strings.Fields(chain)
		for i := 1; i < len(words); i += 2 {
			want := map[string]int{"<": -1, "=": 0}[words[i]]
			a, b := ranges.AppendOrder(nil, []byte(words[i-1])), ranges.AppendOrder(nil, []byte(words[i+1]))
			if got := bytes.Compare(a, b); got != want {
				t.Errorf("%s: %q against %q gives %d, want %d", options, words[i-1], words[i+1], got, want)
			}
		}
	}
}

func TestNumbersGoByValue(t *testing.T) {
	random, ranges := rand.New(rand.NewPCG(1, 2)), mustParse(t, "-n", "\t")
	number := func() (string, *big.Rat) {
		digits := func() (s string) {
			for range 1 + random.IntN(1+random.IntN(70)) {
				s += string("00019"[random.IntN(5)])
			}
			return s
		}
		text := []string{"", "-"}[random.IntN(2)] + digits() + []string{"", "." + digits()}[random.IntN(2)]
		value, _ := new(big.Rat).SetString(text + "e0")
		return text, value
	}
	for range 20_000 {
		a, x := number()
		b, y := number()
		got := bytes.Compare(ranges.AppendOrder(nil, []byte(a)), ranges.AppendOrder(nil, []byte(b)))
		if want := x.Cmp(y); want != 0 && got != want {
			t.Fatalf("%s against %s gives %d", a, b, got)
		}
	}
}

func TestHash(t *testing.T) {
	for _, c := range []struct {
		options, key string
		want         int32
	}{
		{"", "hello", 99162322},
		{"", "😀", 0xd83d*31 + 0xde00},
		{"", "\xff", 0xfffd},
		{"-k1", "", 0},
		{"-k1", "hello", 99162322},
		{"-k1", "éé", ((-61*31-87)*31-61)*31 - 87},
		{"-k1", "é", -61*31 - 87},
		{"-k2,2 -k5 -k1,1", "b.a", 97*31 + 98},
		{"-k1,2", "a.b.c", (97*31+'.')*31 + 98},
		{"-k1.1,1.2", "\xff", -17*31 - 65},
	} {
		if got := mustParse(t, c.options, ".").Hash([]byte(c.key)); got != c.want {
			t.Errorf("%q of %q: got %d, want %d", c.options, c.key, got, c.want)
		}
	}
}

func TestIllFormedSequences(t *testing.T) {
	for text, want := range map[string]string{
		"a\xe2\x82b": "a?b", "\xf0\x9f\x98": "?", "\x80\x80": "??", "\xc0\xaf": "??", "\xe0\x80\x80": "???",
		"\xed\xa0\x80x": "?x", "\xf4\x90": "??", "\xe2\xe2\x82\xac": "?€",
	} {
		if got := strings.ReplaceAll(string(appendWellFormed(nil, []byte(text))), "\ufffd", "?"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestNoAllocation(t *testing.T) {
	ranges, whole := mustParse(t, "-k2,2nr -k1,1", "::"), Ranges{}
	key, buffer := []byte(strings.Repeat("é", 40)+"::12.5"), make([]byte, 0, 500)
	if n := testing.AllocsPerRun(100, func() { ranges.AppendOrder(buffer, key); ranges.Hash(key); whole.Hash(key) }); n != 0 {
		t.Errorf("%v allocations per key", n)
	}
}

func FuzzRanges(f *testing.F) {
	f.Add("-k2,2nr -k1.2,3.1", ":", []byte("a:-1.5:\x00"), []byte("a::\xff"))
	f.Add("-n", "\t", []byte("0.001"), []byte("0"))
	f.Fuzz(func(t *testing.T, options, separator string, a, b []byte) {
		ranges, err := Parse(options, separator)
		if err != nil || separator == "" {
			return
		}
		ranges.Hash(a)
		x, y := ranges.AppendOrder(nil, a), ranges.AppendOrder(nil, b)
		if len(x) > ranges.MaxOrderLen(len(a)) {
			t.Errorf("%d bytes are over the bound", len(x))
		}
		if len(x) < len(y) && bytes.HasPrefix(y, x) {
			t.Errorf("%q is a prefix of %q", x, y)
		}
	})
}

func BenchmarkSecondarySortKey(b *testing.B) {
	hashed, _ := Parse("-k1,1", "\t")
	ordered, _ := Parse("-k1,1 -k2,2n", "\t")
	key, buffer := []byte("customer-000134623\t1528403"), make([]byte, 0, 200)
	for b.Loop() {
		hashed.Hash(key)
		ordered.AppendOrder(buffer, key)
	}
}
