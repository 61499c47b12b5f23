package deps

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// project has scripts that reach each other in the usual ways.
var project = map[string]string{
	"bin/mymap":          "#!/bin/sh\ncat\n",
	"bin/pymap":          "#!/usr/bin/env python3\nimport beside\n",
	"bin/beside.py":      "",
	"bin/awkmap":         "#!/usr/bin/awk -f\n@include \"inc\"\n",
	"pkgdir/__main__.py": "import inner\n",
	"pkgdir/inner.py":    "",
	"pm.py":              "import os, helper as h # import unused\n",
	"helper.py":          "try: from deep import (\n  one, # a)\n  two as t,\n)\nexcept ImportError: pass\n",
	"deep/__init__.py":   "",
	"deep/one.py":        "from . import three\nfrom .four import x\nimport helper\n",
	"deep/two.py":        "",
	"deep/three.py":      "import os\nos.environ['mapreduce_map_input_file']\n",
	"deep/four.py":       "",
	"deep/unused.py":     "",
	"unused.py":          "",
	"far.py":             "import elsewhere\n",
	"lib/elsewhere.py":   "",
	"moved.py":           "import sys\nsys.path.insert(0, 'lib')\nimport elsewhere\n",
	"dynamic.py":         "import importlib\nimportlib.import_module('unused')\nimportlib.import_module(name)\n",
	"main.awk":           "@include \"inc.awk\"\n",
	"inc.awk":            "",
	"main.pl":            "use strict;\nuse Mod;\n",
	"Mod.pm":             "",
	"sh/main.sh":         "here=$(cd \"$(dirname \"${BASH_SOURCE[0]}\")\" && pwd)\n. \"$here/lib.sh\"\nrun \"${0%/*}/next\" >>log\n[ -e table ]\n",
	"sh/lib.sh":          "run() { \"$@\" | mymap; }\n. \"$here/lib.sh\"\n",
	"sh/next":            "cat\n",
	"branch.sh":          "if x; then s=far.py; else s=unused.py; fi\npython3 $s\n",
	"computed.sh":        "read -r name\n\"./$name\"\n",
	"rules/a.txt":        "",
	"which":              "mymap",
	"table":              "",
	"log":                "",
}

func enterProject(t testing.TB) (dir string, env []string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for name, content := range project {
		must(t, os.MkdirAll(filepath.Dir(name), 0o777))
		must(t, os.WriteFile(name, []byte(content), 0o777))
	}
	must(t, syscall.Mkfifo("fifo", 0o777))
	return dir, []string{"PATH=" + dir + "/bin", "PYTHONPATH=", "AWKPATH=", "BASH_FUNC_f%%=() { mymap\n}"}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTake(t *testing.T) {
	dir, env := enterProject(t)
	const pm = "deep/__init__.py deep/four.py deep/one.py deep/three.py deep/two.py helper.py pm.py"
	type want struct{ code, other, unchecked string }
	cases := map[string]want{
		"python3 pkgdir":                      {code: "pkgdir/__main__.py pkgdir/inner.py"},
		"python3 -mpm":                        {code: pm},
		"python3 -W ignore -um pm":            {code: pm},
		"python3.12 -X utf8 pm.py":            {code: pm},
		"python3 -c 'import sys; import pm'":  {code: pm},
		"python3 far.py":                      {code: "far.py"},
		"PYTHONPATH=lib python3 far.py":       {code: "far.py lib/elsewhere.py"},
		"env PYTHONPATH=lib python3 far.py":   {code: "far.py lib/elsewhere.py"},
		"python3 moved.py":                    {code: "lib/elsewhere.py moved.py", unchecked: "what moved.py adds to sys.path"},
		"python3 dynamic.py":                  {code: "dynamic.py unused.py", unchecked: "modules that dynamic.py imports by a computed name"},
		"python3 -m installed":                {unchecked: "the module installed"},
		"pymap":                               {code: "bin/beside.py bin/pymap"},
		"awkmap":                              {code: "bin/awkmap inc.awk"},
		"awk -F, -f main.awk":                 {code: "inc.awk main.awk"},
		`gawk '@include "inc"; {print $1*2}'`: {code: "inc.awk"},
		"sed -nf table":                       {code: "table"},
		"perl -w main.pl":                     {code: "Mod.pm main.pl", unchecked: "some of what main.pl loads"},
		"bash -eo pipefail sh/main.sh":        {code: "bin/mymap sh/lib.sh sh/main.sh sh/next"},
		"cd sh && ./main.sh":                  {code: "bin/mymap sh/lib.sh sh/main.sh sh/next"},
		"sh branch.sh":                        {code: "branch.sh unused.py", other: "far.py"},
		"sh computed.sh":                      {code: "computed.sh", unchecked: `"./$name"`},
		"f":                                   {code: "bin/mymap", other: "$BASH_FUNC_f%%"},
		"strange-runner -x mymap":             {other: "mymap"},
		"$(cat which)":                        {other: "which", unchecked: "$(cat which)"},
		"x rules":                             {unchecked: "the folder rules"},
		"x rules/*.txt none/*":                {other: "none/* rules/*.txt rules/a.txt"},
		"cut -f${FIELD_NUMBER:-1}":            {other: "$FIELD_NUMBER"},
		"read k; echo $k $mapreduce_task_id":  {},
		"join - <(sort table)":                {other: "table"},
		"x --db table --log log":              {other: "table"},
		"tee -a log | x 2>>table; wc table":   {},
		"echo >inc.awk; awk -f inc.awk":       {},
		"sh fifo <fifo; ./fifo /dev/zero":     {},
		"x $((echo a); (mymap))":              {other: "mymap", unchecked: "parts of the command"},
	}
	for _, line := range []string{
		"nice mymap", "nice -n 5 env -u B A=1 mymap", "timeout -k 1 60 mymap", "exec mymap", "sh -c 'mymap | cat'", "bash -ec mymap",
		"xargs -n 1 -I {} mymap {}", "stdbuf -oL -e 0 mymap", "command mymap", "time mymap", "flock log -c mymap", "env -S 'A=1 mymap'",
		"env -C bin ./mymap", `"$(pwd)/bin/mymap"`, "$PWD/bin/mymap", "$(which mymap)", "m=mymap; $m", "eval mymap", `sh -c '"$0"' mymap`,
		"for m in mymap; do $m; done", "cat > >(mymap)", ". mymap",
	} {
		cases[line] = want{code: "bin/mymap"}
	}
	for line, want := range cases {
		s := Take(line, nil, env)
		var code []string
		other := maps.Clone(s.Digests)
		for _, script := range s.scripts {
			code = append(code, strings.TrimPrefix(filepath.Clean(script.path), dir+"/"))
			maps.DeleteFunc(other, func(name, _ string) bool { return name == script.name || under(dir, name) == script.path })
		}
		delete(other, "$PWD")
		slices.Sort(code)
		got := fmt.Sprint([]string{strings.Join(code, " "), strings.Join(slices.Sorted(maps.Keys(other)), " "), strings.Join(s.Unchecked, "; ")})
		if want := fmt.Sprint([]string{want.code, want.other, want.unchecked}); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestGlobThatGainsAFile(t *testing.T) {
	_, env := enterProject(t)
	for _, pattern := range []string{"rules/*.txt", "rules/b*"} {
		before := Take("cat "+pattern, nil, env).Digests[pattern]
		must(t, os.WriteFile("rules/b.txt", nil, 0o666))
		if after := Take("cat "+pattern, nil, env).Digests[pattern]; before == "" || after == before {
			t.Errorf("%s has the digest %q, and then %q", pattern, before, after)
		}
		must(t, os.Remove("rules/b.txt"))
	}
}

func TestMentions(t *testing.T) {
	_, env := enterProject(t)
	for line, want := range map[string]bool{
		"echo $mapreduce_map_input_file": true, "nice python3 pm.py": true, "python3 far.py": false, "strange-runner pm.py": true,
	} {
		if got := Take(line, nil, env).Mentions("other", "mapreduce_map_input_file"); got != want {
			t.Errorf("%s: %v", line, got)
		}
	}
}

func TestChanged(t *testing.T) {
	const name = "far.py"
	write := func(text string) error { return os.WriteFile(name, []byte(text), 0o777) }
	for title, c := range map[string]struct {
		change  func(t *testing.T, was time.Time)
		changed bool
	}{
		"edit":   {func(t *testing.T, _ time.Time) { must(t, write("new")) }, true},
		"delete": {func(t *testing.T, _ time.Time) { must(t, os.Remove(name)) }, true},
		"edit, undone with its time": {func(t *testing.T, was time.Time) {
			must(t, write("new"))
			must(t, write(project[name]))
			must(t, os.Chtimes(name, was, was))
		}, true},
		"edit behind a chmod": {func(t *testing.T, was time.Time) {
			must(t, write(strings.ToUpper(project[name])))
			must(t, os.Chtimes(name, was, was))
			must(t, os.Chmod(name, 0o600))
		}, true},
		"chmod": {func(t *testing.T, _ time.Time) { must(t, os.Chmod(name, 0o600)) }, false},
		"link":  {func(t *testing.T, _ time.Time) { must(t, os.Link(name, "link")) }, false},
		"the command's own doing": {func(t *testing.T, _ time.Time) {
			must(t, os.Chmod("bin/mymap", 0o700))
			must(t, os.WriteFile("log", []byte("line"), 0o666))
		}, false},
	} {
		t.Run(title, func(t *testing.T) {
			_, env := enterProject(t)
			must(t, os.Chmod("bin/mymap", 0o700))
			info, err := os.Stat(name)
			must(t, err)
			s := Take("chmod 700 bin/mymap; python3 far.py table | mymap | tee -a log", nil, env)
			time.Sleep(20 * time.Millisecond) // File times move in ticks.
			c.change(t, info.ModTime())
			var callers sync.WaitGroup
			for range 3 {
				callers.Go(func() {
					if got := s.Changed(); c.changed && (len(got) != 1 || got[0].Name != name) || !c.changed && got != nil {
						t.Errorf("changed: %v", got)
					}
				})
			}
			callers.Wait()
		})
	}
}

func TestWhatIsTooMuchIsReported(t *testing.T) {
	_, env := enterProject(t)
	for i := range maxFiles + 1 {
		must(t, os.WriteFile(fmt.Sprint("rules/", i), nil, 0o666))
	}
	for _, line := range []string{"cat rules/*", strings.Repeat("nice ", 100) + "mymap", strings.Repeat("for a in {1..60}; do ", 9) + "x" + strings.Repeat("; done", 9)} {
		if s := Take(line, nil, env); len(s.Unchecked) == 0 || len(s.Digests) > maxFiles+1 {
			t.Errorf("%.30s: %d digests, unchecked %q", line, len(s.Digests), s.Unchecked)
		}
	}
}

// The text serves as a command, as its words, and as a script in each language.
func FuzzTake(f *testing.F) {
	for _, text := range []string{
		"join - <(sort a)", "sed -E 's/<(b|i)>/ /g'", "awk '$1 >(3)'", "x 'p ${1@k$*a}'", "x {1..999999999}{1..99999}", "a=$a$a; f() { f; f; }; f",
		"from .. import (a,\nb)", "env -S", `. "$(dirname "$0")/text"`, "#!./text", "@include \"text\"", "perl '' -e", "cd ..; x */*/*/*",
	} {
		f.Add(text)
	}
	_, env := enterProject(f)
	f.Fuzz(func(t *testing.T, text string) {
		must(t, os.WriteFile("text", []byte(text), 0o777))
		for _, s := range []Snapshot{
			Take(text, nil, env), Take("", strings.Split(text, " "), env),
			Take("./text; sh text; python3 text; awk -f text; perl text", nil, env),
		} {
			if changed := s.Changed(); len(changed) > 0 || len(s.Unchecked) > maxUnchecked+1 {
				t.Errorf("changed %v, unchecked %q", changed, s.Unchecked)
			}
		}
	})
}
