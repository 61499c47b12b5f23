package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func partsOf(t *testing.T, input string, flags ...string) (parts []string) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	if said, err := exec.Command("mrstream", append([]string{"run", input, "-o", out, "--no-sync"}, flags...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", flags, err, said)
	}
	names, _ := filepath.Glob(filepath.Join(out, "part-*"))
	for _, name := range names {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, string(content))
	}
	return parts
}

func writeLines(t *testing.T, n int, line func(i int) string) string {
	t.Helper()
	var content bytes.Buffer
	for i := range n {
		content.WriteString(line(i) + "\n")
	}
	path := filepath.Join(t.TempDir(), "in")
	if err := os.WriteFile(path, content.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRangePartitionsAreOneSortedWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	// Field 1 rises, as in sorted input, and every fourth line has one hot key.
	input := writeLines(t, 40_000, func(i int) string {
		if i%4 == 0 {
			return fmt.Sprintf("hot\t7\t%d", i)
		}
		return fmt.Sprintf("shared-prefix-%06d\t%d\t%d", i/2, r.IntN(20_000)-10_000, i)
	})
	for _, test := range []struct {
		flags    string
		keyField int
	}{{"--key 1", 0}, {"--sort 2nr", 1}, {"--key 2 --sort 3nr", 1}, {"--key 1 --sort 1r,2n -c cat -r cat", 0}} {
		t.Run(test.flags, func(t *testing.T) {
			t.Parallel()
			flags := strings.Fields(test.flags)
			ranged := slices.Concat(flags, []string{"--partition", "range", "--reducers", "7"})
			parts := partsOf(t, input, ranged...)
			if strings.Join(parts, "") != partsOf(t, input, flags...)[0] {
				t.Fatal("the parts in order are not the sorted whole")
			}
			if !slices.Equal(parts, partsOf(t, input, append(ranged, "--split-size", "100K", "--memory", "9M", "-j", "3")...)) {
				t.Error("the parts depend on splits or memory")
			}
			partOf, sizes := map[string]int{}, make([]int, len(parts))
			for i, part := range parts {
				for line := range strings.Lines(part) {
					key := strings.Split(line, "\t")[test.keyField]
					if first, seen := partOf[key]; !seen {
						partOf[key] = i
						sizes[i]++
					} else if first != i {
						t.Fatalf("key %q is in parts %d and %d", key, first, i)
					}
				}
			}
			if even := len(partOf) / 7; slices.Min(sizes) < even*3/4 || slices.Max(sizes) > even*5/4 {
				t.Errorf("distinct keys per part: %v", sizes)
			}
		})
	}
}

func TestRangePartitionsWithFewKeys(t *testing.T) {
	for keys, want := range [][]string{{"", "", ""}, {"\n\n", "", ""}, {"\n\n", "a\na\n", ""}, {"\n\n", "a\na\n", "aa\naa\n"}} {
		input := writeLines(t, 2*keys, func(i int) string { return strings.Repeat("a", i%keys) })
		if got := partsOf(t, input, "--partition", "range", "--reducers", "3"); !slices.Equal(got, want) {
			t.Errorf("%d keys: got %q, want %q", keys, got, want)
		}
	}
}

// A boundary as long as the keys' common start would be held outside the memory budget.
func TestRangeBoundariesAreShort(t *testing.T) {
	for length, want := range map[int]string{1 << 10: "a,|STEM,|STEMa,|STEMb,|z,", 1 << 20: "a,|||STEM,STEMa,STEMb,|z,"} {
		stem := strings.Repeat("m", length)
		keys := []string{"a", stem, stem + "a", stem + "b", "z"}
		input := writeLines(t, len(keys), func(i int) string { return keys[len(keys)-1-i] })
		for _, order := range []string{"1", "1,2"} {
			parts := strings.Join(partsOf(t, input, "--key", order, "--partition", "range", "--reducers", "5"), "|")
			if got := strings.ReplaceAll(strings.ReplaceAll(parts, stem, "STEM"), "\n", ","); got != want {
				t.Errorf("a stem of %d, --key %s: got %q", length, order, got)
			}
		}
	}
}
