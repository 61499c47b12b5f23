package order

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

func sortKey(spec Spec, line string) []byte {
	e := NewEncoder(spec)
	e.Load([]byte(line))
	key := e.AppendSortKey(nil, &Flaws{})
	if len(key) > e.MaxSortKeyLen() {
		panic(fmt.Sprintf("the key of %q is over its bound", line))
	}
	return key
}

var numberPattern = regexp.MustCompile(`^[ \t]*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?(\d+))?)`)

// checkNumbers compares two fields' keys, both ways round, with exact arithmetic.
func checkNumbers(t *testing.T, a, b string) {
	var values [2]*big.Rat
	for i, text := range []string{a, b} {
		if match := numberPattern.FindStringSubmatch(text); match != nil {
			if len(match[2]) > 4 {
				return // Too large to work out.
			}
			values[i], _ = new(big.Rat).SetString(match[1])
		}
	}
	want := 0
	switch {
	case values[0] != nil && values[1] != nil:
		want = values[0].Cmp(values[1])
	case values[0] != nil:
		want = 1
	case values[1] != nil:
		want = -1
	}
	for _, reverse := range []bool{false, true} {
		// The second field must matter only in a tie.
		spec := Spec{Separator: "\n", Sort: []Field{{Number: 1, Numeric: true, Reverse: reverse}, {Number: 2}}}
		if got := bytes.Compare(sortKey(spec, a+"\n\xff"), sortKey(spec, b+"\n")); got != cmp.Or(want, 1) {
			t.Fatalf("%q and %q, reversed %v, compare as %d, want %d", a, b, reverse, got, want)
		}
		want = -want
	}
}

func TestNumbersCompareExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	digits := func() (s string) {
		for range random.IntN(4) {
			s += pick("0", "0", "1", "9", strings.Repeat("9", 25), strings.Repeat("0", 25))
		}
		return s
	}
	number := func() string {
		return pick("", " ") + pick("", "-", "-", "+") + digits() + pick("", "."+digits()) +
			pick("", "", "e", "e1", "E-1", "e+49", "e50", "e-50", "e-51", "e300", "e-300") + pick("", "", "x")
	}
	for range 20_000 {
		checkNumbers(t, number(), number())
	}
}

func TestExtremeExponentsKeepTheirOrder(t *testing.T) {
	spec := Spec{Separator: "\t", Sort: []Field{{Number: 1, Numeric: true}}}
	rising := strings.Fields("x -1e99999999999999999999 -1e9999999 -1e-9999999 0e999 1e-99999999999999999999 1e-9999999 1e9999999 1e99999999999999999999")
	for i := range len(rising) - 1 {
		if bytes.Compare(sortKey(spec, rising[i]), sortKey(spec, rising[i+1])) >= 0 {
			t.Errorf("%s is not below %s", rising[i], rising[i+1])
		}
	}
}

func FuzzNumbers(f *testing.F) {
	f.Add("-1.50e3", " +.015E5x")
	f.Add("n/a", "-0")
	f.Fuzz(func(t *testing.T, a, b string) {
		if !strings.Contains(a+b, "\n") {
			checkNumbers(t, a, b)
		}
	})
}

func TestFieldsCompareAsBytesAndGroupByKey(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	line := func() (fields [3]string) {
		for i := range fields {
			for range random.IntN(3) {
				fields[i] += string([]byte{"\x00\x01\x02\xfe\xff"[random.IntN(5)]})
			}
		}
		return fields
	}
	spec := Spec{Separator: "::", Key: []int{3, 1}, Sort: []Field{{Number: 2}, {Number: 1, Reverse: true}}}
	e := NewEncoder(spec)
	for range 20_000 {
		a, b := line(), line()
		keyA, keyB := sortKey(spec, strings.Join(a[:], "::")), sortKey(spec, strings.Join(b[:], "::"))
		groups := cmp.Or(cmp.Compare(b[0], a[0]), cmp.Compare(a[2], b[2]))
		if bytes.Compare(keyA, keyB) != cmp.Or(groups, cmp.Compare(a[1], b[1])) || bytes.Compare(e.Group(keyA), e.Group(keyB)) != groups {
			t.Fatalf("%q and %q compare or group wrongly", a, b)
		}
	}
}

func FuzzParseSort(f *testing.F) {
	for _, seed := range []string{"3nr,4", " 1 , 0V", `amount:nr,"a,b":r,.x[1]."y":V`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		columns, err := ParseSort(list)
		if err != nil {
			return
		}
		var items []string
		for _, c := range columns {
			if c.Number > fields.MaxNumber {
				t.Fatalf("field %d", c.Number)
			}
			letters := map[bool]string{true: "n"}[c.Numeric] + map[bool]string{true: "V"}[c.Natural] + map[bool]string{true: "r"}[c.Reverse]
			items = append(items, strings.TrimSuffix(c.String()+":"+letters, ":"))
		}
		if again, err := ParseSort(strings.Join(items, ",")); err != nil || !slices.Equal(again, columns) {
			t.Fatalf("%v came back as %v, %v", columns, again, err)
		}
	})
}
