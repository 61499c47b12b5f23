// Package scripts finds the files that a command names, so that work done with an
// older script is not mistaken for work done with this one.
package scripts

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A Snapshot is what a command depended on at one moment.
type Snapshot struct {
	// Digests are by file name, "$VARIABLE", or glob pattern.
	Digests map[string]string
	// Unchecked has a short phrase for each thing that could not be followed.
	Unchecked []string

	code  map[string]fs.FileInfo
	texts []string
}

// Take looks at what a command depends on, without running anything. The command is words
// if there are any, and a shell command line otherwise.
func Take(line string, words, env []string) Snapshot {
	f := &finder{env: expand.ListEnviron(slices.Concat(os.Environ(), env)...), found: map[string]string{}}
	if len(words) > 0 {
		f.call(words, 0)
	} else {
		f.line(line, 0)
	}
	s := Snapshot{Digests: f.found, code: map[string]fs.FileInfo{}, texts: append([]string{line}, words...)}
	for name := range f.found {
		info, err := os.Stat(name)
		if err == nil && info.Size() <= maxHashed && (info.Mode()&0o111 != 0 || slices.Contains([]string{".py", ".sh", ".awk"}, filepath.Ext(name))) {
			text, _ := os.ReadFile(name)
			s.code[name], s.texts = info, append(s.texts, string(text))
		}
	}
	return s
}

// Named returns the digests that Take finds.
func Named(line string, words, env []string) map[string]string { return Take(line, words, env).Digests }

// Changed returns the scripts that are no longer as Take saw them.
func (s Snapshot) Changed() (names []string) {
	for name, was := range s.code {
		if now, err := os.Stat(name); err != nil || !now.ModTime().Equal(was.ModTime()) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Mentions reports whether the command, or a script that it runs, has one of these words in its text.
func (s Snapshot) Mentions(words ...string) bool {
	return slices.ContainsFunc(s.texts, func(text string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	})
}

type finder struct {
	env   expand.Environ
	found map[string]string
	// folders are those that the command has entered with cd.
	folders []string
}

// maxDepth is how far quoted commands, as in sh -c '...', are followed.
const maxDepth = 3

// line leaves out the files that the command's output is redirected to.
func (f *finder) line(line string, depth int) {
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ToValidUTF8(line, "%")), "")
	if err != nil || depth > maxDepth {
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			f.call(f.expand(node.Args...), depth)
		case *syntax.ParamExp:
			if node.Param != nil && depth == 0 {
				if value := f.env.Get(node.Param.Value); value.IsSet() {
					f.found["$"+node.Param.Value] = fmt.Sprintf("%016x", xxhash.Sum64String(value.String()))
				}
			}
		case *syntax.Redirect:
			if node.Op == syntax.RdrIn {
				for _, name := range f.expand(node.Word) {
					f.file(name)
				}
			}
		}
		return true
	})
}

// expand does what the shell would, short of running anything.
func (f *finder) expand(words ...*syntax.Word) (fields []string) {
	defer func() { _ = recover() }() // The library panics on what it does not support.
	for _, word := range words {
		more, _ := expand.Fields(&expand.Config{Env: f.env, ReadDir2: os.ReadDir}, word) // A word that needs a command run names nothing.
		fields = append(fields, more...)
	}
	return fields
}

func (f *finder) call(words []string, depth int) {
	if len(words) == 2 && words[0] == "cd" {
		f.folders = append(f.folders, words[1])
	}
	for i, word := range words {
		if i == 0 && !strings.Contains(word, "/") {
			if depth == 0 {
				f.program(word)
			}
			continue
		}
		f.file(word)
		if i > 0 && moduleFlag.MatchString(words[i-1]) {
			f.module(word)
		}
		if _, value, ok := strings.Cut(word, "="); ok {
			f.file(value)
		} else if len(word) > 2 && word[0] == '-' {
			f.file(word[2:])
		}
		if strings.Contains(word, " ") {
			f.line(word, depth+1)
		}
	}
}

func (f *finder) file(name string) {
	f.add(name, name)
	for _, folder := range f.folders {
		f.add(filepath.Join(folder, name), filepath.Join(folder, name))
	}
}

var moduleFlag = regexp.MustCompile(`^-[A-Za-z]*m$`)

// module adds the script that python3 -m runs.
func (f *finder) module(name string) {
	path := strings.ReplaceAll(name, ".", "/")
	for _, folder := range append(filepath.SplitList(f.env.Get("PYTHONPATH").String()), "") {
		f.file(filepath.Join(folder, path+".py"))
		f.file(filepath.Join(folder, path, "__main__.py"))
	}
}

// program searches the command's own PATH, which exec.LookPath cannot do.
func (f *finder) program(name string) {
	for _, folder := range filepath.SplitList(f.env.Get("PATH").String()) {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			f.add(name, filepath.Join(folder, name))
			return
		}
	}
}

func (f *finder) add(name, path string) {
	if digest := Digest(path); digest != "" {
		f.found[name] = digest
	}
}

// maxHashed is the size above which a file is known by its size and time alone.
const maxHashed = 1 << 20

// Digest stands for a regular file's content, and is "" for anything else.
func Digest(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/") {
		return ""
	}
	if info.Size() <= maxHashed {
		if content, err := os.ReadFile(path); err == nil {
			return fmt.Sprintf("%016x", xxhash.Sum64(content))
		}
	}
	return fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano())
}
