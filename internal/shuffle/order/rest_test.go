package order

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func cutLine(e *Encoder, line string) (key, rest []byte) {
	e.Load([]byte(line))
	return e.AppendSortKey(make([]byte, 0, e.MaxSortKeyLen()), &Flaws{}), e.Rest(nil, []byte(line+"\n"))
}

func TestRestoreUndoesRest(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	pieces := []string{"", "0", "00", "1", "12", "905300000702", "-", ".", "0.", "e", ":", "::", "a", "\x00", "\x01", "\xff", "\xfe", " ", "\r", strings.Repeat("0", 47)}
	for range 3000 {
		spec := Spec{Separator: []string{"\t", "::", "0", "\x00", "."}[random.IntN(5)]}
		for _, i := range random.Perm(4)[:random.IntN(3)] {
			spec.Key = append(spec.Key, i+1)
		}
		for _, i := range random.Perm(4)[:random.IntN(3)] {
			spec.Sort = append(spec.Sort, Field{Number: i + 1, Numeric: random.IntN(2) == 0, Reverse: random.IntN(2) == 0})
		}
		encoder, decoder := NewEncoder(spec), NewEncoder(spec)
		for range 50 {
			fields, choice := make([]string, 1+random.IntN(5)), pieces[:[]int{9, len(pieces)}[random.IntN(2)]]
			for i := range fields {
				for range 1 + random.IntN(3) {
					fields[i] += choice[random.IntN(len(choice))]
				}
			}
			line := strings.Join(fields, spec.Separator)
			key, rest := cutLine(encoder, line)
			head, tail := decoder.Restore(nil, key, rest)
			if got := string(head) + string(tail); got != line+"\n" || len(got) > decoder.MaxLineLen(key, rest) || len(rest) > len(got) {
				t.Fatalf("%+v: %q has the rest %q, and comes back as %q", spec, line, rest, got)
			}
			if head, ok := decoder.RestoreInPlace(key, rest); ok && string(head)+string(rest) != line+"\n" {
				t.Fatalf("%+v: %q comes back in place as %q and %q", spec, line, head, rest)
			}
		}
	}
}

func TestRestLacksWhatTheKeyHolds(t *testing.T) {
	for _, c := range []struct {
		spec       Spec
		line, want string
	}{
		{Spec{Key: []int{1, 2}}, "a,b,c", ",c\n"},
		{Spec{Key: []int{1, 2}}, "short", "\n"},
		{Spec{Key: []int{2}}, "a,b,c", "a,c\n"},
		{Spec{Key: []int{3, 1}, Sort: []Field{{Number: 3, Reverse: true}}}, "a,b,c", ",b\n"},
		{Spec{Key: []int{1}, Sort: []Field{{Number: 2, Numeric: true}}}, "a,-123456789.25", "\n\n"},
		{Spec{Key: []int{1}, Sort: []Field{{Number: 2, Numeric: true}}}, "a,0123456789012", ",0123456789012\n"},
	} {
		c.spec.Separator = ","
		if _, rest := cutLine(NewEncoder(c.spec), c.line); string(rest) != c.want {
			t.Errorf("%+v: %q has the rest %q, want %q", c.spec, c.line, rest, c.want)
		}
	}
}

func TestTextAfterANumber(t *testing.T) {
	for want, fields := range map[bool][]string{
		true: {"1,200", "1 200", "-12 345 678", "1 200,50", "1 200.5 kg", " 1 200", "1\u00a0200", "1'200", "2K", "0x1F", "12:30", "1.2.3"},
		false: {
			"1200", "12 ", "12 \r", "12\r", "7 apples", "      7 apples", "      7 200", "   7 404", "1234567 200",
			"7 404.html", "7 192.168.0.1", "12 34", "12 3456", "0.5 100", "45%", "12:text",
		},
	} {
		for _, field := range fields {
			var flaws Flaws
			if appendNumber(nil, []byte(field), &flaws); flaws != (Flaws{PartNumber: want}) {
				t.Errorf("%q: %+v", field, flaws)
			}
		}
	}
}
