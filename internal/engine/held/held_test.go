package held

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/faulty"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// A fixture is a holder in front of an empty current folder.
type fixture struct {
	*testing.T
	*Holder
	files stores.Set
}

func newFixture(t *testing.T, disk stores.Set, limit int64) fixture {
	t.Chdir(t.TempDir())
	h := &Holder{}
	t.Cleanup(h.Release)
	h.Admit(limit, isRun)
	return fixture{t, h, disk.WrapLocal(h.Wrap)}
}

func isRun(name string) bool { return strings.HasSuffix(name, ".run") }

func noise(seed byte, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content) // Never fails.
	return content
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) begin(name string, content []byte) *stores.Writer {
	w, err := f.files.Create(name)
	f.must(err)
	for piece := range slices.Chunk(content, 300_001) {
		_, err := w.Write(piece)
		f.must(err)
	}
	return w
}

func (f fixture) write(name string, content []byte) { f.must(f.begin(name, content).Commit()) }

// expect checks a file's content through the holder, and whether the disk has it too.
func (f fixture) expect(name string, want []byte, onDisk bool) {
	f.Helper()
	got, err := f.files.ReadFile(name)
	if info, _ := f.files.Stat(name); err != nil || !bytes.Equal(got, want) || info.Size != int64(len(want)) {
		f.Errorf("%s has %d bytes and the size %d, want %d; error %v", name, len(got), info.Size, len(want), err)
	}
	stored, err := os.ReadFile(name)
	if (err == nil) != onDisk || onDisk && !bytes.Equal(stored, want) || f.IsUnsaved(name) == onDisk {
		f.Errorf("%s has %d bytes on disk, error %v, unsaved %t; want it there: %t", name, len(stored), err, f.IsUnsaved(name), onDisk)
	}
}

func (f fixture) expectGone(name string) {
	f.Helper()
	if _, err := f.files.Open(name); !errors.Is(err, fs.ErrNotExist) {
		f.Errorf("opening %s gives the error %v", name, err)
	}
}

func TestHoldsWhatFits(t *testing.T) {
	const limit = 2*slabSize + 10*fileMemory
	f := newFixture(t, stores.Set{}, limit)
	content := noise(1, slabSize+1000)
	f.write("empty.run", nil)
	f.write("part", content[:10])
	f.write("fits.run", content)
	f.write("overflows.run", content)
	f.write("late.run", content[:10])
	f.expect("empty.run", nil, false)
	f.expect("part", content[:10], true)
	f.expect("fits.run", content, false)
	f.expect("overflows.run", content, true)
	f.expect("late.run", content[:10], true)
	if size := f.Size(); size < 2*slabSize || size > limit {
		t.Errorf("it takes %d bytes of %d", size, limit)
	}
	f.Release()
	f.expectGone("fits.run")
	f.write("released.run", content[:10])
	f.expect("released.run", content[:10], true)
	if f.Size() != 0 {
		t.Errorf("%d bytes are left", f.Size())
	}
}

func TestTinyFilesCountAgainstTheLimit(t *testing.T) {
	f := newFixture(t, stores.Set{}, slabSize+3*fileMemory)
	for i := range 5 {
		f.write(fmt.Sprint(i, ".run"), []byte("x"))
		f.expect(fmt.Sprint(i, ".run"), []byte("x"), i >= 3)
	}
}

func TestReadsAndLendsAnyRange(t *testing.T) {
	f := newFixture(t, stores.Set{}, 3*slabSize)
	const before = slabSize - 50
	content := noise(2, 100)
	f.write("before.run", make([]byte, before))
	f.write("a.run", content)
	file, err := f.files.Open("a.run")
	f.must(err)
	f.must(f.files.Remove("a.run")) // An open file outlives its name.
	for from := range 101 {
		for to := from + 1; to < 103; to++ {
			got, want := make([]byte, to-from), content[from:min(to, 100)]
			if n, err := file.ReadAt(got, int64(from)); !bytes.Equal(got[:n], want) || errors.Is(err, io.EOF) != (to > 100) {
				t.Fatalf("[%d, %d): read %d bytes, error %v", from, to, n, err)
			}
			if to > 100 || from < 50 && to > 50 {
				want = nil
			}
			if lent := file.(store.Lender).Lend(int64(from), to-from); !bytes.Equal(lent, want) || cap(lent) != len(want) {
				t.Fatalf("[%d, %d): lent %d bytes, want %d", from, to, len(lent), len(want))
			}
		}
	}
}

func TestSettlesOnceWhenOverdue(t *testing.T) {
	f := newFixture(t, stores.Set{}, 0)
	now, content := time.Unix(1, 0), []byte("content")
	f.Now = func() time.Time { return now }
	for range 2 { // Each step has a clock of its own.
		f.Release()
		f.must(f.files.RemoveEach([]string{"early.run", "open.run", "late.run"}))
		now = now.Add(time.Hour)
		if f.IsOverdue(time.Minute) {
			t.Error("overdue with nothing admitted")
		}
		f.Admit(3*slabSize, isRun)
		f.write("early.run", content)
		open := f.begin("open.run", content)
		now = now.Add(time.Minute - 1)
		if f.IsOverdue(time.Minute) {
			t.Error("overdue too soon")
		}
		now = now.Add(1)
		if !f.IsOverdue(time.Minute) {
			t.Error("not overdue")
		}
		f.must(f.Settle(t.Context()))
		f.must(open.Commit())
		f.write("late.run", content)
		for _, name := range []string{"early.run", "open.run", "late.run"} {
			f.expect(name, content, true)
		}
		if f.IsOverdue(time.Minute) {
			t.Error("overdue once settled")
		}
	}
}

func TestRemoveAndAbortLeaveNothing(t *testing.T) {
	f := newFixture(t, stores.Set{}, slabSize+10*fileMemory)
	f.write("saved.run", []byte("a"))
	f.write("unsaved.run", []byte("b"))
	f.must(f.Save(t.Context(), []string{"saved.run", "unknown.run"}))
	f.expect("saved.run", []byte("a"), true)
	f.expect("unsaved.run", []byte("b"), false)
	f.must(f.files.RemoveEach([]string{"saved.run", "unsaved.run"}))
	f.begin("small.run", []byte("c")).Abort()
	f.begin("large.run", make([]byte, slabSize)).Abort()
	f.must(f.Settle(t.Context()))
	for _, name := range []string{"saved.run", "unsaved.run", "small.run", "large.run"} {
		f.expectGone(name)
	}
}

func TestFileThatIsRemovedWhileItIsSavedStaysGone(t *testing.T) {
	var f fixture
	f = newFixture(t, faulty.Stores(func(op, name string) error {
		if op == "write" {
			return f.files.Remove(name)
		}
		return nil
	}), 2*slabSize)
	f.write("a.run", []byte("a"))
	f.must(f.Settle(t.Context()))
	f.expectGone("a.run")
}

func TestFullDiskLosesNothingThatIsHeld(t *testing.T) {
	for _, failing := range []string{"create", "write", "close"} {
		full := true
		f := newFixture(t, faulty.Stores(func(op, _ string) error {
			if full && op == failing {
				return syscall.ENOSPC
			}
			return nil
		}), slabSize+10*fileMemory)
		f.write("a.run", []byte("content"))
		w := f.begin("large.run", nil)
		_, err := w.Write(make([]byte, slabSize))
		if err := errors.Join(err, w.Commit()); !errors.Is(err, syscall.ENOSPC) || f.IsUnsaved("large.run") {
			t.Errorf("%s: a file that fits nowhere has the error %v", failing, err)
		}
		if err := f.Settle(t.Context()); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("%s: error %v", failing, err)
		}
		full = false
		f.expect("a.run", []byte("content"), false)
		f.must(f.Settle(t.Context()))
		f.expect("a.run", []byte("content"), true)
	}
}

func TestWritersAndReadersBesideSettle(t *testing.T) {
	const writers, each, limit = 4, 20, 3*slabSize + 100*fileMemory
	f := newFixture(t, stores.Set{}, limit)
	content := func(writer, i int) []byte { return noise(byte(writer*each+i), 1+i*i*1000) }
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for i := range each {
				name := fmt.Sprintf("%d-%d.run", writer, i)
				f.write(name, content(writer, i))
				if got, err := f.files.ReadFile(name); err != nil || !bytes.Equal(got, content(writer, i)) || f.Size() > limit {
					t.Errorf("%s has %d bytes, error %v; %d are held", name, len(got), err, f.Size())
				}
				if writer < 2 && i == each/2 {
					f.must(f.Settle(t.Context()))
				}
			}
		})
	}
	group.Wait()
	for n := range writers * each {
		f.expect(fmt.Sprintf("%d-%d.run", n/each, n%each), content(n/each, n%each), true)
	}
}
