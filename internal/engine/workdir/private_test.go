package workdir

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/store/stores"
)

func prepared(t testing.TB, path string) *Folder {
	t.Helper()
	f, err := Open(stores.Set{}, path)
	if err == nil {
		err = f.Prepare("")
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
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
	RemoveOld(stores.Set{}, parent, false)
	left, _ := filepath.Glob(parent + "/*/" + manifestName)
	if _, err := os.Stat(parent + "/mrstream-work-old"); len(left) != 3 || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("left %q", left)
	}
}
