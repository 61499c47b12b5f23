// Package storetest has the tests that every store passes.
package storetest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// Run tests the store that an empty folder belongs to: what every store does, and what this one's
// traits and optional interfaces promise.
func Run(t *testing.T, files stores.Set, folder string) {
	tests := map[string]func(suite){
		"content": suite.content, "missing": suite.missing, "abort": suite.abort, "versions": suite.versions,
		"list": suite.list, "remove": suite.remove, "link": suite.link,
	}
	if stores.TraitsOf(folder).HasFolders {
		tests["rename"] = suite.rename
	}
	if _, ok := store.As[store.Claimer](files.For(folder)); ok {
		tests["claim"] = suite.claim
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := suite{t, files, folder + "/" + name + "/"}
			s.must(files.MkdirAll(s.in))
			test(s)
		})
	}
}

type suite struct {
	*testing.T
	files stores.Set
	in    string // the test's own folder, with a final slash
}

func (s suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) wantError(what string, got, want error) {
	s.Helper()
	if !errors.Is(got, want) {
		s.Errorf("%s: error %v, want %v", what, got, want)
	}
}

func (s suite) begin(name, content string) *stores.Writer {
	s.Helper()
	if stores.TraitsOf(s.in).OnThisMachine {
		s.must(s.files.MkdirAll(filepath.Dir(s.in + name)))
	}
	file, err := s.files.Create(s.in + name)
	s.must(err)
	_, err = io.WriteString(file, content)
	s.must(err)
	file.StartSync()
	return file
}

// put writes files that hold their own names.
func (s suite) put(names ...string) {
	s.Helper()
	for _, name := range names {
		s.must(s.begin(name, name).Commit())
	}
}

// holds checks the names and sizes of the files that start with prefix.
func (s suite) holds(prefix, want string) {
	s.Helper()
	var got []string
	for entry, err := range s.files.Scan(s.in + prefix) {
		s.must(err)
		got = append(got, fmt.Sprint(entry.Name, ":", entry.Size))
	}
	if strings.Join(got, " ") != want {
		s.Errorf("under %q are %q, want %q", prefix, got, want)
	}
}

func (s suite) content() {
	// The sizes go down, so that each file replaces a longer one. The first overflows a writer's buffer.
	for _, size := range []int64{stores.TraitsOf(s.in).WriterMemory + 70_000, 100, 1, 0} {
		content, name := make([]byte, size), s.in+"a %41 é+?"
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		s.must(s.begin(name[len(s.in):], string(content)).Commit())
		s.must(s.files.Sync(name))
		info, err := s.files.Stat(name)
		if err != nil || info.Size != size || !info.Mode.IsRegular() {
			s.Fatalf("%d bytes: %+v, error %v", size, info, err)
		}
		file, err := s.files.OpenVersion(name, info.Version)
		s.must(err)
		file.Expect(size/2, size)
		tail := make([]byte, size+1)
		if n, err := file.ReadAt(tail, size/2); !errors.Is(err, io.EOF) || string(tail[:n]) != string(content[size/2:]) {
			s.Errorf("%d bytes: read %d from the middle, error %v", size, n, err)
		}
		file.Uncache(0, size)
		if size <= 100 {
			s.must(iotest.TestReader(file, content))
		} else if got, err := io.ReadAll(file); err != nil || string(got) != string(content) {
			s.Errorf("%d bytes: read %d, error %v", size, len(got), err)
		}
		if (file.Local() != nil) != stores.TraitsOf(name).OnThisMachine {
			s.Errorf("Local returns %v", file.Local())
		}
		s.must(file.Close())
	}
}

func (s suite) missing() {
	_, err := s.files.Stat(s.in + "none")
	s.wantError("Stat", err, fs.ErrNotExist)
	_, err = s.files.ReadFile(s.in + "none")
	s.wantError("ReadFile", err, fs.ErrNotExist)
	s.wantError("Link", s.files.Link(s.in+"none", s.in+"link"), fs.ErrNotExist)
	s.must(errors.Join(s.files.Remove(s.in+"none"), s.files.RemoveFolder(s.in+"none")))
	s.holds("none/", "")
	s.holds("", "")
}

func (s suite) abort() {
	file := s.begin("a", strings.Repeat("x", int(stores.TraitsOf(s.in).WriterMemory)+1))
	if !stores.TraitsOf(s.in).OnThisMachine {
		s.holds("", "") // WriteFile relies on this.
	}
	file.Abort()
	s.holds("", "")
}

func (s suite) versions() {
	version := func() string {
		info, err := s.files.Stat(s.in + "a")
		s.must(err)
		return info.Version
	}
	s.put("a")
	first := version()
	if version() != first {
		s.Error("the version of an untouched file changed")
	}
	// A file system's clock may take a while to tick.
	for tries := 0; version() == first; tries++ {
		if tries == 100_000 {
			s.Fatal("a rewrite of the same size keeps the version")
		}
		s.must(s.files.WriteFile(s.in+"a", []byte("b")))
	}
	if stores.TraitsOf(s.in).PinsVersions {
		file, err := s.files.OpenVersion(s.in+"a", first)
		if err == nil {
			defer file.Close()
			_, err = io.ReadAll(file)
		}
		s.wantError("reading an old version", err, store.ErrReplaced)
	}
}

func (s suite) list() {
	s.put("b", "é", "ab/c/d", "ab/_e", "aa")
	want := "aa ab/_e ab/c/d b é"
	if stores.TraitsOf(s.in).HasFolders {
		want = "aa ab/ b é"
	}
	entries, err := s.files.List(s.in)
	var got []string
	for _, entry := range entries {
		if entry.Type.IsDir() {
			entry.Name += "/"
		}
		got = append(got, entry.Name)
	}
	if err != nil || strings.Join(got, " ") != want {
		s.Errorf("listed %q, want %q; error %v", got, want, err)
	}
	s.holds("a", "a:2 b/_e:5 b/c/d:6")
	s.holds("ab/", "_e:5 c/d:6")
	for range s.files.Scan(s.in) {
		break // A listing that goes on panics.
	}
	if isFile, err := s.files.IsFile(s.in + "ab"); isFile || err != nil {
		s.Errorf("a folder counts as a file: %t, error %v", isFile, err)
	}
}

func (s suite) remove() {
	s.put("a", "aa", "b", "c/d/e", "cc", "f/keep", "f/g/h")
	s.must(s.files.RemoveEach([]string{s.in + "a", s.in + "none", s.in + "b"}))
	s.must(s.files.RemoveFolder(s.in + "c"))
	s.must(s.files.Cleanup(s.in).Prune(s.in+"f", func(name string) bool { return name == "keep" }))
	s.holds("", "aa:2 cc:2 f/keep:6")
}

func (s suite) link() {
	s.put("a")
	local := s.TempDir() + "/local"
	s.must(errors.Join(s.files.Link(s.in+"a", s.in+"b"), s.files.Link(s.in+"b", local), s.files.Link(local, s.in+"c")))
	if got, err := s.files.ReadFile(s.in + "c"); string(got) != "a" {
		s.Errorf("read %q, error %v", got, err)
	}
}

func (s suite) rename() {
	s.put("a/x", "b/y")
	if s.files.Rename(s.in+"a", s.in+"b") == nil {
		s.Error("a folder was renamed onto one that holds a file")
	}
	s.must(s.files.Rename(s.in+"a", s.in+"c"))
	s.holds("", "b/y:3 c/x:3")
	if !stores.TraitsOf(s.in).OnThisMachine {
		s.must(s.files.MkdirAll(s.in + "empty"))
		s.wantError("renaming onto an empty folder", s.files.Rename(s.in+"c", s.in+"empty"), fs.ErrExist)
		s.wantError("renaming onto a file", s.files.Rename(s.in+"c/x", s.in+"b/y"), fs.ErrExist)
	}
}

func (s suite) claim() {
	claimer, _ := store.As[store.Claimer](s.files.For(s.in))
	take := func(owner string, takeOver bool) (store.Claim, error) {
		return claimer.Claim(s.Context(), s.in+"claim", store.Claimant{Owner: owner, TakeOver: takeOver, Lost: func() {}})
	}
	first, err := take("one", false)
	s.must(err)
	_, err = take("two", false)
	if held, ok := errors.AsType[*store.HeldError](err); !ok || held.Dead {
		s.Errorf("a second claim: error %v", err)
	}
	s.must(errors.Join(first.Check(s.Context()), first.Confirm(s.Context())))
	if _, err := s.files.Stat(s.in + "claim"); err != nil {
		s.Errorf("a claim must be a file that Stat sees: %v", err)
	}
	heir, err := take("one", true)
	if err != nil {
		s.Fatalf("a claim with the same Owner and TakeOver must replace the one before: %v", err)
	}
	s.wantError("Confirm after a takeover", first.Confirm(s.Context()), store.ErrLost)
	s.wantError("Release after a takeover", first.Release(), store.ErrLost)
	s.must(heir.Release())
	s.holds("", "")

	s.must(claimer.WriteLabelled(s.Context(), s.in+"done", "label"))
	if info, err := s.files.Stat(s.in + "done"); info.Label != "label" {
		s.Errorf("label %q, error %v", info.Label, err)
	}
}
