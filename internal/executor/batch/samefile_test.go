package batch

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mrstream/mrstream/internal/task"
)

func TestTimesThatAMountHasCutAreTheSame(t *testing.T) {
	const exact = 1_700_000_000_123_456_789
	for other, want := range map[int64]bool{
		exact: true, 1_700_000_000_123_456_700: true, 1_700_000_000_123_000_000: true, 1_700_000_000_000_000_000: true,
		exact + 1: false, 1_700_000_000_127_456_789: false, 1_699_999_999_000_000_000: false,
	} {
		if sameTime(exact, other) != want || sameTime(other, exact) != want {
			t.Errorf("%d: want %v", other, want)
		}
	}
}

func TestOnlyTheUsersOwnScriptsAreCompared(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"map.awk", "reduce.awk", "mymap"} {
		if err := os.WriteFile(name, []byte("#!/bin/sh\n"), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Mkdir("bin", 0o777); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.Rename("mymap", "bin/mymap"), os.Symlink("/bin/sh", "shell")); err != nil {
		t.Fatal(err)
	}
	step := &task.Step{
		Mappers: []task.Program{{Command: `mymap | awk -f map.awk /etc/passwd "$HOME" | ./shell`}},
		Reducer: task.Program{Command: "awk -f reduce.awk"},
		Scripts: task.Scripts{Env: []string{"PATH=" + filepath.Join(dir, "bin") + ":/usr/bin:/bin", "HOME=/none"}},
	}
	var got []string
	for _, file := range usedScripts(task.Spec{Step: step}) {
		got = append(got, filepath.Base(file.Path))
	}
	if slices.Sort(got); !slices.Equal(slices.Compact(got), []string{"map.awk", "mymap"}) {
		t.Errorf("got %q", got)
	}
}
