package workdir

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/store"
)

func prepared(t testing.TB, path string) *Folder {
	t.Helper()
	f, err := Open(store.Store{}, path)
	if err == nil {
		err = f.Prepare("")
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

func journalOf(t testing.TB, entries ...string) []byte {
	t.Helper()
	f := prepared(t, t.TempDir())
	for _, entry := range entries {
		if err := f.Append(entry); err != nil {
			t.Fatal(err)
		}
	}
	content, err := os.ReadFile(f.file(journalName))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestTornOrFlippedEntryIsDroppedAlone(t *testing.T) {
	first, middle, last := journalOf(t, "first"), journalOf(t, "two\nlines"), journalOf(t, "last")
	for i := 1; i < len(middle); i++ {
		flipped := slices.Clone(middle)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{middle[:i], flipped} {
			got, err := parseJournal[string](bytes.NewReader(slices.Concat(first, damaged, last)))
			if err != nil || !slices.Equal(got, []string{"first", "last"}) {
				t.Fatalf("around %q: %q, error %v", damaged, got, err)
			}
		}
	}
}

// Whatever a crash left, what is appended after it can be read.
func FuzzJournal(f *testing.F) {
	last := journalOf(f, "last")
	f.Add(last[:12])
	f.Add([]byte("00000000 \n\x00\x00"))
	f.Fuzz(func(t *testing.T, left []byte) {
		got, err := parseJournal[string](bytes.NewReader(slices.Concat(left, last)))
		if err != nil || len(got) == 0 || got[len(got)-1] != "last" {
			t.Fatalf("%q, error %v", got, err)
		}
	})
}

func TestRemoveOldSparesWhatIsYoungBusyOrNotOurs(t *testing.T) {
	parent := t.TempDir()
	long := time.Now().Add(-2 * keepPrivateFor)
	for _, name := range []string{"mrstream-work-old", "mrstream-work-young", "mrstream-work-busy", "other"} {
		f := prepared(t, filepath.Join(parent, name))
		if name != "mrstream-work-busy" {
			f.Close()
		}
		if name != "mrstream-work-young" {
			if err := os.Chtimes(f.Path, long, long); err != nil {
				t.Fatal(err)
			}
		}
	}
	RemoveOld(store.Store{}, parent, false)
	left, _ := filepath.Glob(parent + "/*/" + manifestName)
	if _, err := os.Stat(parent + "/mrstream-work-old"); len(left) != 3 || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("left %q", left)
	}
}
