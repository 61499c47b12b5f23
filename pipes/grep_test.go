package pipes

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func install(t *testing.T, path, content string) {
	t.Helper()
	// A shell writes it: a descriptor of ours could leak into a fork, and make the file busy.
	write := exec.Command("sh", "-c", `mkdir -p "${0%/*}" && cat >"$0" && chmod +x "$0"`, path)
	write.Stdin = strings.NewReader(content)
	if err := write.Run(); err != nil {
		t.Fatal(err)
	}
}

func contentOf(t *testing.T, name string) (path, content string) {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, string(data)
}

// expectStatus runs a command on two lines of input. Status 0 stands for success.
func expectStatus(t *testing.T, command Command, want int) {
	t.Helper()
	_, err := Run(t.Context(), command, Options{Feed: func(stdin io.Writer) error {
		_, err := io.WriteString(stdin, "a\nb\n")
		return err
	}})
	if failure, ok := errors.AsType[*Error](err); want == 0 && err != nil || want != 0 && (!ok || failure.Status != want) {
		t.Errorf("%s: error %v, want status %d", command, err, want)
	}
}

func TestNoMatchNeedsAGrepThatStarted(t *testing.T) {
	for line, want := range map[string]int{
		"grep none 2>err":               0,
		"2>err A=1 grep none":           0,
		"grep -f <(echo none)":          0,
		"grep -c none | cat":            0,
		"nice -n 1 env A=1 grep none":   0,
		"exec grep none":                0,
		"command grep none # a comment": 0,
		"grep . 2>logs/err":             1,
		"2>logs/err grep .":             1,
		"grep . <missing | cat":         1,
		"grep . >&7":                    1,
		"grep . >$UNSET_NAME":           1,
		"grep $((1/0))":                 1,
		"A=$((1/0)) grep .":             1,
		"env grep . 2>logs/err":         1,
		"exec grep . 2>logs/err":        1,
		"sh -c 'exit 1' grep":           1,
		"env PATH=. grep none":          127,
		"grep . missing 2>err":          2,
	} {
		expectStatus(t, mustParse(t, line), want)
	}
}

func TestNoMatchNeedsARealGrep(t *testing.T) {
	grep, grepContent := contentOf(t, "grep")
	_, falseContent := contentOf(t, "false")
	scripts := map[string]int{
		grepContent:  0,
		falseContent: 1,

		"#!/bin/sh\nexec " + grep + " -E \"$@\"\n":                                0,
		"#!/bin/bash\nset -euo pipefail\nLC_ALL=C " + grep + " \"$@\"\n":          0,
		"[ $# = 0 ] && exit 2\ncat | " + grep + " \"$@\" 2>/dev/null\n":           0,
		"#!/bin/sh\nhead -2\nexit 1\n":                                            1,
		"#!/bin/sh\n" + grep + " .\nfalse\n":                                      1,
		"#!/bin/sh\ntrue && exit 1\n" + grep + " .\n":                             1,
		"#!/bin/sh -e\nfalse\n" + grep + " .\n":                                   1,
		"#!/bin/bash\nset -o pipefail\nfalse | " + grep + " .\n":                  1,
		"#!/bin/bash\nset -u\n" + grep + " $UNSET_NAME\n":                         1,
		"#!/bin/bash\n" + grep + " . 2>logs/err\n":                                1,
		"#!/usr/bin/env python3\n# as grep --files-with-matches\nraise OSError\n": 1,
	}
	for script, want := range scripts {
		dir := t.TempDir()
		install(t, dir+"/bin/grep", script)
		for _, line := range []string{"bin/grep none", "nice ./bin/grep none", "grep none 2>err"} {
			command := mustParse(t, line)
			command.Dir, command.Env = dir, []string{"PATH=bin:" + os.Getenv("PATH")}
			t.Run(script[:min(len(script), 20)], func(t *testing.T) { expectStatus(t, command, want) })
		}
	}
}

func TestEachNameIsJudgedByItsFile(t *testing.T) {
	for name := range strings.FieldsSeq("grep egrep fgrep ggrep zgrep zegrep bzgrep xzgrep lzgrep zstdgrep pcregrep pcre2grep rgrep ugrep rg ag ack") {
		command := mustParse(t, "./"+name+" none /dev/null")
		install(t, filepath.Join(command.Dir, name), "#!/bin/sh\necho one\nexit 1\n")
		expectStatus(t, command, 1)
		if _, err := exec.LookPath(name); err == nil {
			_, content := contentOf(t, name)
			install(t, filepath.Join(command.Dir, name), content)
			expectStatus(t, command, 0)
		}
	}
}

func TestFunctionNamedGrep(t *testing.T) {
	for body, want := range map[string]int{`command grep -i "$@"`: 0, "head -1; return 1": 1} {
		command := mustParse(t, "grep none")
		command.Env = []string{"BASH_FUNC_grep%%=() { " + body + "\n}"}
		expectStatus(t, command, want)
	}
}
