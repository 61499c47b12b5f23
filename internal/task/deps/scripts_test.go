package deps

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("bin", 0o777); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a.py", "b.awk", "my file", "log", "bin/tool", "bin/job.py"} {
		if err := os.WriteFile(name, []byte(name), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	for line, want := range map[string]string{
		"python3 a.py | awk -fb.awk":   "a.py,b.awk",
		"./a.py --words='my file'":     "./a.py,my file",
		"x <a.py >log 2>>log":          "a.py",
		"sh -c 'python3 a.py $SCRIPT'": "$SCRIPT,a.py,b.awk",
		`awk -f "$SCRIPT" $UNSET`:      "$SCRIPT,b.awk",
		"x *.py $(y b.awk)":            "a.py,b.awk",
		"tool /dev/null bin":           "tool",
		"cd bin && sh tool":            "bin/tool",
		"echo tool":                    "",
		"python3 -m a":                 "a.py",
		"python3 -um bin.job":          "bin/job.py",
		"grep \xe9 | python3 a.py":     "a.py",
	} {
		found := Named(line, nil, []string{"PATH=bin", "SCRIPT=b.awk"})
		if got := strings.Join(slices.Sorted(maps.Keys(found)), ","); got != want {
			t.Errorf("%q names %q, want %q", line, got, want)
		}
	}
}
