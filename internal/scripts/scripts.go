// Package scripts finds the files that a command names, so that work done with an
// older script is not mistaken for work done with this one.
package scripts

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Named returns a digest for each existing file that a command names, by that name. The
// command is words if there are any, and a shell command line otherwise.
func Named(line string, words, env []string) map[string]string {
	f := finder{env: expand.ListEnviron(slices.Concat(os.Environ(), env)...), found: map[string]string{}}
	if len(words) > 0 {
		f.call(words, 0)
	} else {
		f.line(line, 0)
	}
	return f.found
}

type finder struct {
	env   expand.Environ
	found map[string]string
}

// maxDepth is how far quoted commands, as in sh -c '...', are followed.
const maxDepth = 3

// line leaves out the files that the command's output is redirected to.
func (f finder) line(line string, depth int) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || depth > maxDepth {
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			f.call(f.expand(node.Args...), depth)
		case *syntax.Redirect:
			if node.Op == syntax.RdrIn {
				for _, name := range f.expand(node.Word) {
					f.file(name, name)
				}
			}
		}
		return true
	})
}

// expand does what the shell would, short of running anything.
func (f finder) expand(words ...*syntax.Word) (fields []string) {
	for _, word := range words {
		more, _ := expand.Fields(&expand.Config{Env: f.env, ReadDir2: os.ReadDir}, word) // A word that needs a command run names nothing.
		fields = append(fields, more...)
	}
	return fields
}

func (f finder) call(words []string, depth int) {
	for i, word := range words {
		if i == 0 && !strings.Contains(word, "/") {
			if path, err := exec.LookPath(word); err == nil && depth == 0 {
				f.file(word, path)
			}
			continue
		}
		f.file(word, word)
		if _, value, ok := strings.Cut(word, "="); ok {
			f.file(value, value)
		} else if len(word) > 2 && word[0] == '-' {
			f.file(word[2:], word[2:])
		}
		if strings.Contains(word, " ") {
			f.line(word, depth+1)
		}
	}
}

// maxHashed is the size above which a file is known by its size and time alone.
const maxHashed = 1 << 20

func (f finder) file(name, path string) {
	if digest := Digest(path); digest != "" {
		f.found[name] = digest
	}
}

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
