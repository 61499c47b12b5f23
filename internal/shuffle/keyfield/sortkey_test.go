package keyfield

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSortKeysBreakTiesByBytesAndGiveKeysBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 4000 {
		var options string
		for range 1 + random.IntN(3) {
			options += fmt.Sprint(" -k", 1+random.IntN(3), pick("", "", ".2"), pick("", ",1", ",2", ",2", ",3", ",2.1"), pick("", "", "n", "r", "nr"))
		}
		ranges, err := Parse(options, pick(":", "::"))
		if err != nil {
			t.Fatal(err)
		}
		e := NewEncoder(ranges)
		newKey := func() (key []byte) {
			for range random.IntN(7) {
				key = append(key, pick(":", ":", "::", "1", "1", "0", ".", "-", "\x00", "\x01", "\xff")...)
			}
			return key
		}
		for range 40 {
			a, b := newKey(), newKey()
			b = append(bytes.Clone(a[:random.IntN(len(a)+1)]), b...)
			sortA, sortB := e.AppendSortKey(nil, a), e.AppendSortKey(nil, b)
			if bytes.Compare(sortA, sortB) != cmp.Or(bytes.Compare(ranges.AppendOrder(nil, a), ranges.AppendOrder(nil, b)), bytes.Compare(a, b)) {
				t.Fatalf("%s: %q and %q compare wrongly", options, a, b)
			}
			if got := e.AppendKey(nil, sortA); !bytes.Equal(got, a) || len(a) > len(sortA) {
				t.Fatalf("%s: %q comes back as %q", options, a, got)
			}
		}
	}
}

func TestSortKeysHoldEachFieldOnce(t *testing.T) {
	key := strings.Repeat(strings.Repeat("x", 100)+":", 4)
	for _, options := range []string{"-r", "-k2,2", "-k3,3r -k1,1", "-k1,2 -k4", "-k2.3,2.90"} {
		ranges, err := Parse(options, ":")
		if got := len(NewEncoder(ranges).AppendSortKey(nil, []byte(key))); err != nil || got > len(key)+2 {
			t.Errorf("%s: %d bytes for a key of %d; %v", options, got, len(key), err)
		}
	}
}
