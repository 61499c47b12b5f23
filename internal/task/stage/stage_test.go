package stage

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

const taskFolder = ".out.work/task"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
}

func expect(t *testing.T, path, content string, isExecutable bool) {
	t.Helper()
	got, err := os.ReadFile(path)
	check(t, err)
	info, err := os.Stat(path)
	check(t, err)
	if string(got) != content || info.Mode()&0o100 != 0 != isExecutable {
		t.Errorf("%s holds %q with mode %v", path, got, info.Mode())
	}
}

// tarOf gives each regular file the content "new".
func tarOf(headers ...tar.Header) string {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, header := range headers {
		if header.Typeflag == 0 {
			header.Size = 3
		}
		if w.WriteHeader(&header) == nil {
			_, _ = w.Write([]byte("new")[:header.Size])
		}
	}
	_ = w.Close()
	return archive.String()
}

func zipOf(name string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	file, _ := w.Create(name)
	_, _ = file.Write([]byte("new"))
	_ = w.Close()
	return archive.String()
}

func gzipOf(content string) string {
	var stored bytes.Buffer
	w := gzip.NewWriter(&stored)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return stored.String()
}

func TestCopiesAndLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"lib/m.sh", "lib/helper", "table", "other/table", "seen"} {
		write(t, name, name)
	}
	check(t, os.Symlink("..", "lib/up"))
	check(t, os.Symlink("nowhere", "lib/broken"))
	items := []Item{{Source: "lib/m.sh", Name: "lib/m.sh"}, {Source: "other/table", Name: "table"}, {Source: ".", Name: "all"}}
	before := Digests(items)
	for range 2 {
		check(t, Build(taskFolder, items, false))
	}
	expect(t, taskFolder+"/lib/m.sh", "lib/m.sh", true)
	expect(t, taskFolder+"/lib/helper", "lib/helper", false)
	expect(t, taskFolder+"/table", "other/table", true)
	expect(t, taskFolder+"/seen", "seen", false)
	expect(t, taskFolder+"/all/lib/helper", "lib/helper", true)
	expect(t, "lib/m.sh", "lib/m.sh", false)
	expect(t, "table", "table", false)

	if !maps.Equal(before, Digests(items)) {
		t.Error("staging changed the digests")
	}
	write(t, "lib/helper", "edited")
	if Digests(items)["all/lib/helper"] == before["all/lib/helper"] {
		t.Error("an edit inside a shipped folder went unseen")
	}
}

func TestUnpacks(t *testing.T) {
	t.Chdir(t.TempDir())
	plain := tarOf(tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "./bin/first"},
		tar.Header{Name: "bin/second", Typeflag: tar.TypeLink, Linkname: "./bin/first"},
		tar.Header{Name: "bin/run", Typeflag: tar.TypeSymlink, Linkname: "second"})
	for name, content := range map[string]string{
		"a.tar": plain, "a.tgz": gzipOf(plain), "a b.TAR.GZ": gzipOf(plain), "a.zip": zipOf("bin/run"), "a.jar": zipOf("bin/run"),
	} {
		write(t, name, content)
		check(t, Build(taskFolder, []Item{{Source: name, Name: name, Unpack: true}}, false))
		expect(t, filepath.Join(taskFolder, name, "bin/run"), "new", true)

		write(t, name, content[:min(len(content)-5, 600)])
		if Build(taskFolder, []Item{{Source: name, Name: name, Unpack: true}}, false) == nil {
			t.Errorf("%s was accepted though cut short", name)
		}
	}
}

// expectUntouched fails if the caller's folder holds more than the archive and its copy, an unchanged
// file "own" and the archive's own folder.
func expectUntouched(t *testing.T, archive string) {
	t.Helper()
	expect(t, "own", "old", false)
	check(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if path == taskFolder+"/a" {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() && path != "own" && path != archive && path != taskFolder+"/"+archive {
			t.Errorf("%s was written", path)
		}
		return err
	}))
}

func TestArchiveStaysInItsFolder(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	write(t, "own", "old")
	link := func(kind byte, target string) tar.Header {
		return tar.Header{Name: "link", Typeflag: kind, Linkname: target}
	}
	for _, c := range []struct {
		name, content string
		refused       bool
	}{
		{"dots.tar", tarOf(tar.Header{Name: "../../../own"}), true},
		{"dots.zip", zipOf("x/../../beside"), true},
		{"absolute.tar", tarOf(tar.Header{Name: home + "/own"}), true},
		{"absolute.zip", zipOf(home + "/own"), true},
		{"folder-link.tar", tarOf(link(tar.TypeSymlink, home), tar.Header{Name: "link/own"}), true},
		{"relative-link.tar", tarOf(link(tar.TypeSymlink, ".."), tar.Header{Name: "link/beside"}), true},
		{"hard-link.tar", tarOf(link(tar.TypeLink, "../../../own"), tar.Header{Name: "link"}), true},
		{"replaced-link.tar", tarOf(link(tar.TypeSymlink, home+"/own"), tar.Header{Name: "link"}), false},
	} {
		write(t, c.name, c.content)
		if err := Build(taskFolder, []Item{{Source: c.name, Name: "a", Unpack: true}}, false); (err != nil) != c.refused {
			t.Errorf("%s: %v", c.name, err)
		}
		expectUntouched(t, c.name)
		check(t, os.Remove(c.name))
	}
}
