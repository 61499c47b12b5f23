package cache

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/sortspill"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample returns an entry whose run, part and side file hold the text, each with its kind after it.
func sample(t *testing.T, text string) Entry {
	dir := t.TempDir()
	write := func(kind Kind) (string, int64) {
		path, content := filepath.Join(dir, string(kind)), text+string(kind)
		must(t, os.WriteFile(path, []byte(content), 0o700))
		return path, int64(len(content))
	}
	run, part, side := sortspill.Run{}, task.File{}, task.File{Name: "not UTF-8: \xff"}
	run.Name, run.Size = write(Run)
	part.Path, part.Size = write(Part)
	side.Path, side.Size = write(SideFile)
	return Entry{Result: task.Result{Runs: []sortspill.Run{run}, Files: []task.File{part, side}}}
}

// fetch returns the content of all the files that Get leaves in a folder, in order, and empties it.
func fetch(c Cache, key Key, dir string) (content string, found bool) {
	_, found = c.Get(key, func(_ Kind, number int) string { return filepath.Join(dir, fmt.Sprint(number)) })
	paths, _ := filepath.Glob(dir + "/*")
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		content += string(data) + ";"
		_ = os.Remove(path)
	}
	return content, found
}

func newCache(t *testing.T) Cache { return New(t.TempDir(), stores.Set{}) }

func TestRoundTrip(t *testing.T) {
	c, key, dir, given := newCache(t), NewKey("a", "b"), t.TempDir(), sample(t, "x")
	paths := given.Result.Paths()
	must(t, c.Put(key, given))
	if !slices.Equal(paths, given.Result.Paths()) {
		t.Error("Put changed its caller's result")
	}
	if got, found := fetch(c, key, dir); !found || got != "xrun;xpart;xside;" {
		t.Errorf("got %q, %v", got, found)
	}
	if _, found := fetch(c, NewKey("a b"), dir); found {
		t.Error("found another key's entry")
	}
	e, _ := c.Get(key, func(kind Kind, _ int) string { return filepath.Join(dir, string(kind)) })
	side := e.Result.Files[1]
	if info, err := os.Stat(side.Path); err != nil || info.Mode() != 0o700 || side.Name != given.Result.Files[1].Name {
		t.Errorf("the side file is %+v, %v", side, err)
	}
}

func TestAnyDamageIsAMiss(t *testing.T) {
	c, key, dir := newCache(t), NewKey("a"), t.TempDir()
	must(t, c.Put(key, sample(t, "x")))
	whole, err := os.ReadFile(c.path(key))
	must(t, err)
	for i := range whole {
		if i > 150 && i < len(whole)-40 && i%50 != 0 {
			continue // One checksum covers all of the index.
		}
		flipped := slices.Clone(whole)
		flipped[i] ^= 0x80
		for _, damaged := range [][]byte{flipped, whole[:i]} {
			must(t, os.WriteFile(c.path(key), damaged, 0o666))
			if left, found := fetch(c, key, dir); found || left != "" {
				t.Fatalf("with damage at byte %d: found %v, and left %q", i, found, left)
			}
		}
	}
}

func TestForeignFilesAreMisses(t *testing.T) {
	c, other, dir := newCache(t), NewKey("other"), t.TempDir()
	must(t, c.Put(other, sample(t, "x")))
	for name, create := range map[string]func(path string) error{
		"another key's entry": func(path string) error { return os.Link(c.path(other), path) },
		"a pipe":              func(path string) error { return syscall.Mkfifo(path, 0o666) },
		"a folder":            func(path string) error { return os.Mkdir(path, 0o777) },
		"a link":              func(path string) error { return os.Symlink(c.path(other), path) },
	} {
		must(t, create(c.path(NewKey(name))))
		if _, found := fetch(c, NewKey(name), dir); found {
			t.Errorf("%s was a hit", name)
		}
	}
}

func TestFailedPutLeavesNothing(t *testing.T) {
	c, e := newCache(t), sample(t, "x")
	must(t, os.Truncate(e.Result.Files[0].Path, 1))
	err := c.Put(NewKey("a"), e)
	if left, _ := os.ReadDir(c.folder); err == nil || len(left) > 0 {
		t.Errorf("error %v, and left %v", err, left)
	}
}

func TestWritersAndReadersAtOnce(t *testing.T) {
	c, key := newCache(t), NewKey("a")
	var group sync.WaitGroup
	for _, text := range []string{"a", "b", "c", "d"} {
		e, dir := sample(t, text), t.TempDir()
		group.Go(func() {
			for range 30 {
				err := c.Put(key, e)
				got, found := fetch(c, key, dir)
				if err != nil || !found || got != strings.ReplaceAll("?run;?part;?side;", "?", got[:1]) {
					t.Errorf("got %q, %v, %v", got, found, err)
				}
			}
		})
	}
	group.Wait()
}

func TestRemoveUnused(t *testing.T) {
	c := newCache(t)
	stays := map[string]bool{}
	age := func(path string, days int, kept bool) {
		must(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -days)))
		stays[path] = kept
	}
	for name, days := range map[string]int{"old": 31, "recent": 29, "used": 31} {
		must(t, c.Put(NewKey(name), Entry{}))
		age(c.path(NewKey(name)), days, name != "old")
	}
	fetch(c, NewKey("used"), t.TempDir())
	unfinished := func(name string) string { return string(NewKey(name)) + "." + strings.Repeat("A", 26) + ".unfinished" }
	for _, file := range []struct {
		name, content string
		days          int
		kept          bool
	}{
		{"copy.entry", magic, 99, true},
		{string(NewKey("foreign")) + ".entry", "someone else's content", 99, true},
		{unfinished("killed"), magic, 2, false},
		{unfinished("under way"), magic, 0, true},
	} {
		path := filepath.Join(c.folder, file.name)
		must(t, os.WriteFile(path, []byte(file.content), 0o666))
		age(path, file.days, file.kept)
	}
	c.RemoveUnused()
	for path, want := range stays {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s should stay: %v, but got %v", path, want, err)
		}
	}
}
