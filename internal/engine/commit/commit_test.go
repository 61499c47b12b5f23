package commit

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mrstream/mrstream/internal/store/faulty"
	"github.com/mrstream/mrstream/internal/store/stores"
)

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestStageRefusesNamesThatTheDiskMerges(t *testing.T) {
	c := Commit{Work: t.TempDir()}
	c.Store = faulty.Stores(func(op, _ string) error {
		if op == "link" {
			_ = os.Symlink("US", filepath.Join(c.staged(), "us")) // Fails where the two are one already.
		}
		return nil
	})
	part := writeFile(t, filepath.Join(c.Work, "part"), "")
	if _, err := c.Stage([]File{{part, "US/part-00000"}, {part, "us/part-00001"}}); err == nil || !strings.Contains(err.Error(), "output's us and another") {
		t.Errorf("error %v", err)
	}
}

// Without an exchange, a replacement takes two renames. The disk dies before each in turn.
func TestReplacementWithoutExchange(t *testing.T) {
	for renames, want := range []string{"old", "old", "new"} {
		t.Chdir(t.TempDir())
		writeFile(t, "out/part-00000", "old")
		writeFile(t, "out/"+successName, "")
		c := Commit{Target: Target{Path: "out", Overwrite: true}, Work: "work"}
		if _, err := c.Stage([]File{{writeFile(t, "work/part", "new"), "part-00000"}}); err != nil {
			t.Fatal(err)
		}
		left := renames
		c.Store = faulty.Stores(func(op, _ string) error {
			switch {
			case op == "exchange":
				return errors.ErrUnsupported
			case op == "rename" && left == 0:
				return syscall.EIO
			case op == "rename":
				left--
			}
			return nil
		})
		published := c.Publish()
		c.Store = stores.Set{}
		recovered := c.Recover()
		if got, _ := os.ReadFile("out/part-00000"); string(got) != want || (published == nil) != (want == "new") || recovered != nil {
			t.Errorf("after %d renames: %q, want %q; errors %v and %v", renames, got, want, published, recovered)
		}
	}
}
