package ledger

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

func open(t testing.TB, path string) *Ledger {
	l := New(stores.Set{}, path)
	l.Resumable = true
	t.Cleanup(l.Close)
	return l
}

func accept(t testing.TB, l *Ledger, index, chunk int, log string) bool {
	first, err := l.Accept(Entry{ID: task.ID{Step: 1, Index: index, Chunk: chunk}, Result: task.Result{Log: log}})
	if err != nil {
		t.Error(err)
	}
	return first
}

func logs(t testing.TB, l *Ledger) (all []string) {
	if err := l.Each(Phase{Step: 1}, func(e *Entry) error { all = append(all, e.Result.Log); return nil }); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestFirstResultWinsAndOrderIsThatOfTasks(t *testing.T) {
	const sources, chunks = 30, 40
	// Long enough that most entries leave memory. Every tenth is not UTF-8.
	name := func(n int) string { return fmt.Sprint(n, strings.Repeat("x", 4000), map[int]string{0: "\xff"}[n%10]) }
	for _, resumable := range []bool{true, false} {
		l := open(t, filepath.Join(t.TempDir(), "journal"))
		l.Resumable = resumable
		var firsts atomic.Int64
		var attempts sync.WaitGroup
		for seed := range uint64(3) {
			attempts.Go(func() {
				for _, n := range rand.New(rand.NewPCG(seed, 0)).Perm(sources * chunks) {
					if accept(t, l, n/chunks, n%chunks, name(n)) {
						firsts.Add(1)
					}
				}
			})
		}
		attempts.Wait()
		got := logs(t, l)
		if firsts.Load() != sources*chunks || l.Count(Phase{Step: 1}) != sources*chunks || len(got) != sources*chunks || len(l.cache) > len(got)/2 {
			t.Fatalf("%d firsts, %d entries, %d in memory", firsts.Load(), len(got), len(l.cache))
		}
		for n, log := range got {
			if log != name(n) {
				t.Fatalf("entry %d is %.10q", n, log)
			}
		}
	}
}

func TestDroppedResultIsReplacedOnLoadToo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	l := open(t, path)
	accept(t, l, 0, 0, "old")
	accept(t, l, 1, 0, "other")
	l.Drop(task.ID{Step: 1})
	if l.Has(task.ID{Step: 1}) || !accept(t, l, 0, 0, "new") {
		t.Error("the dropped result is still there")
	}
	if got := load(t, path); !slices.Equal(got, []string{"new", "other"}) {
		t.Errorf("loaded %q", got)
	}
}

func load(t testing.TB, path string) []string {
	l := open(t, path)
	l.cached = cacheSize // All are read back by position.
	if err := l.Load(func(*Entry) {}); err != nil {
		t.Fatal(err)
	}
	return logs(t, l)
}

func journalOf(t testing.TB, index int, log string) []byte {
	path := filepath.Join(t.TempDir(), "journal")
	accept(t, open(t, path), index, 0, log)
	content, _ := os.ReadFile(path)
	return content
}

func loadBytes(t testing.TB, folder string, pieces ...[]byte) []string {
	path := filepath.Join(folder, "journal")
	if err := os.WriteFile(path, slices.Concat(pieces...), 0o666); err != nil {
		t.Fatal(err)
	}
	return load(t, path)
}

func TestTornOrFlippedEntryIsDroppedAlone(t *testing.T) {
	first, middle, last, folder := journalOf(t, 0, "first"), journalOf(t, 1, "two\nlines"), journalOf(t, 2, "last"), t.TempDir()
	for i := 1; i < len(middle); i++ {
		flipped := slices.Clone(middle)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{middle[:i], flipped} {
			if got := loadBytes(t, folder, first, damaged, last); !slices.Equal(got, []string{"first", "last"}) {
				t.Fatalf("around %q: %q", damaged, got)
			}
		}
	}
}

// Whatever a crash left, what is appended after it can be read.
func FuzzJournal(f *testing.F) {
	last := journalOf(f, 0, "last")
	f.Add(last[:12])
	f.Add([]byte("00000000 \n\x00\x00"))
	f.Fuzz(func(t *testing.T, left []byte) {
		if got := loadBytes(t, t.TempDir(), left, last); !slices.Equal(got, []string{"last"}) {
			t.Fatalf("%q", got)
		}
	})
}

func TestDigestIgnoresUnusedFieldsAndNothingElse(t *testing.T) {
	type inner struct{ Size int }
	type before struct {
		Name  string
		Inner *inner
	}
	type innerAfter struct {
		Level uint8
		Size  int64
	}
	type after struct {
		Columns []string
		Inner   *innerAfter
		Strict  bool
		Name    string
	}
	old := Digest(before{"a", &inner{3}})
	if now := Digest(after{Name: "a", Inner: &innerAfter{Size: 3}, Columns: []string{}}); now != old {
		t.Error("new fields that are left at zero changed the digest")
	}
	seen := map[string]bool{old: true}
	for _, other := range []after{
		{Name: "a"}, {Name: "a", Inner: &innerAfter{}}, {Name: "a", Inner: &innerAfter{Level: 3}}, {Name: "a", Inner: &innerAfter{Size: 3}, Strict: true},
		{Name: "\xff"}, {Name: "\xfe"}, {Columns: []string{"a,b"}}, {Columns: []string{"a", "b"}}, {Columns: []string{"", "a", "b"}},
	} {
		if seen[Digest(other)] {
			t.Errorf("%+v has the digest of another value", other)
		}
		seen[Digest(other)] = true
	}
}
