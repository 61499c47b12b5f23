package stage

import (
	"archive/tar"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// describe returns the mode and the content or target of all that a folder holds.
func describe(t *testing.T, folder string) map[string]string {
	t.Helper()
	all := map[string]string{}
	check(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		check(t, err)
		info, err := os.Lstat(path)
		check(t, err)
		content, _ := os.ReadFile(path)
		target, _ := os.Readlink(path)
		all[path[len(folder):]] = fmt.Sprint(info.Mode(), string(content), target)
		return nil
	}))
	return all
}

func TestCopyIsPutBackAfterAnyChange(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"lib/a", "lib/deep/b", "big", "unshipped"} {
		write(t, name, "old")
	}
	check(t, Build(taskFolder, []Item{{Source: "lib", Name: "lib"}, {Source: "big", Name: "big"}}, false))
	want, folder := describe(t, taskFolder), NewCopy(taskFolder)
	for i, change := range []string{
		"true", "printf new >lib/a", "printf new >x; mv x lib/a", "chmod 600 lib/a", "rm lib/a", "mv lib/deep lib/moved",
		"rm -r lib; touch lib", "rm -r lib; ln -s ../../lib lib", "ln -sf big unshipped", "chmod 0 lib/deep",
		"mkdir -p x/y; touch x/y/z; chmod 500 x/y x", "mkfifo lib/pipe", "chmod 500 .", `rm -r "$PWD"`, "true",
	} {
		path := fmt.Sprint(".out.work/", i)
		check(t, folder.Lend(t.Context(), path))
		if got := describe(t, path); !maps.Equal(got, want) {
			t.Fatalf("before %q: %v, want %v", change, got, want)
		}
		script := exec.Command("sh", "-c", change)
		script.Dir = path
		check(t, script.Run())
		folder.Clean()
	}
	folder.Remove()
	if left, _ := os.ReadDir(".out.work"); len(left) != 1 {
		t.Errorf("left %v", left)
	}
	expect(t, "lib/a", "old", false)
}

func TestUnchangedFileIsCopiedOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "original/big", "old")
	write(t, "original/small", "old")
	folder := NewCopy("original")
	check(t, folder.Lend(t.Context(), "first"))
	write(t, "first/small", "new")
	folder.Clean()
	write(t, "original/big", "copied again")
	check(t, folder.Lend(t.Context(), "second"))
	expect(t, "second/big", "old", true)
	expect(t, "second/small", "old", true)
}

func TestCopiesKeepTheirTime(t *testing.T) {
	t.Chdir(t.TempDir())
	then := time.Unix(1e9, 0)
	write(t, "a.tar", tarOf(tar.Header{Name: "m.py", ModTime: then}))
	write(t, "m.py", "")
	check(t, os.Chtimes("m.py", then, then))
	check(t, Build(taskFolder, []Item{{Source: "a.tar", Name: "a", Unpack: true}, {Source: "m.py", Name: "m.py"}}, false))
	check(t, NewCopy(taskFolder).Lend(t.Context(), "copy"))
	for _, path := range []string{"copy/a/m.py", "copy/m.py"} {
		info, err := os.Stat(path)
		check(t, err)
		if !info.ModTime().Equal(then) {
			t.Errorf("%s is from %v", path, info.ModTime())
		}
	}
}

func TestFreshCopyRunsWhileOthersStart(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "original/run", "#!/bin/sh\n")
	var workers sync.WaitGroup
	for worker := range 8 {
		workers.Go(func() {
			folder, path := NewCopy("original"), fmt.Sprint("copy", worker)
			for range 25 {
				err := folder.Lend(t.Context(), path)
				if err == nil {
					err = exec.Command(path + "/run").Run()
				}
				if err != nil {
					t.Error(err)
				}
				folder.Remove()
			}
		})
	}
	workers.Wait()
}
