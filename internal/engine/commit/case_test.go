package commit

import (
	"os"
	"strings"
	"testing"
)

// The answer depends on the disk. Set TMPDIR to try one that ignores case.
func TestNamesThatDifferOnlyInCase(t *testing.T) {
	for names, want := range map[string]string{"a/x a/y b/x": " ", "a/x b a/X": "a/x a/X", "Up/x up/y": "Up up", "é É/x": "é É"} {
		if a, b := sameButForCase(strings.Fields(names)); a+" "+b != want {
			t.Errorf("%s: got %q and %q, want %q", names, a, b, want)
		}
	}
	folder := t.TempDir()
	err := Target{Path: folder + "/new/out"}.CheckDistinct([]string{"a", "A"})
	if (err != nil) != ignoresCase(folder) {
		t.Errorf("got %v", err)
	}
}

func TestCaseCountsOnlyWhereTheDiskHeedsIt(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "data/part-00000", "")
	_, err := os.Stat("Data")
	ignored := err == nil
	writeFile(t, "Data/part-00000", "")
	if _, found := FindInside("data", []string{"Data/part-00000"}); found != ignored {
		t.Errorf("Data is in data: %t, want %t", found, ignored)
	}
	if inside := IsInside("new", "NEW/t"); inside != ignored {
		t.Errorf("NEW/t will be in new: %t, want %t", inside, ignored)
	}
}
