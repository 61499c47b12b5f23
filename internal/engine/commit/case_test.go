package commit

import (
	"os"
	"testing"
)

// The answer depends on the disk. Set TMPDIR to try one that ignores case.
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
