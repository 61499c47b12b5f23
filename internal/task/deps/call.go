package deps

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/system/program"
)

// call follows one simple command.
func (s *scope) call(words []string) {
	if len(words) == 0 || s.builtin(words[0], words[1:]) {
		return
	}
	if isUnknown(words[0]) {
		s.report(words[0])
	}
	s.nested(func() {
		s.noteAccess(words)
		s.program(words[0], words[1:])
		if inner, ok := program.Unwrap(words); ok {
			s.wrapped(words, inner)
			return
		}
		s.interpreter(filepath.Base(words[0]), words[1:])
		if !s.inScript || !slices.Contains(runsNothing, words[0]) {
			s.arguments(words[1:])
		}
	})
}

// runsNothing lists common commands whose arguments are not worth a guess.
var runsNothing = strings.Fields("[ : cp echo mv printf rm test touch")

func (s *scope) wrapped(words []string, inner program.Wrapped) {
	if filepath.Base(words[0]) == "xargs" {
		s.arguments(words[1 : len(words)-len(inner.Words)])
		if len(inner.Words) > 0 {
			inner.Words = append(slices.Clone(inner.Words), unknown+"what xargs reads")
		}
	}
	if len(inner.Env) > 0 || inner.Dir != "" {
		s = s.child()
	}
	for _, pair := range inner.Env {
		name, value, _ := strings.Cut(pair, "=")
		s.vars[name] = value
		s.data(value)
		s.guess(value)
	}
	if inner.Dir != "" {
		s.enter(inner.Dir)
	}
	if inner.Line != "" {
		s.child().shell(inner.Line, words[0])
	}
	s.call(inner.Words)
}

// onPath searches the command's own PATH, which exec.LookPath cannot do.
func (s *scope) onPath(name string) string {
	for _, folder := range s.pathList("PATH") {
		path := under(folder, name)
		if !s.spend(1) {
			break
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

// program adds the file that a command's first word names. The system's own programs count
// only on the command line, and are not looked into.
func (s *scope) program(name string, args []string) {
	paths := s.paths(name)
	onPath := !strings.Contains(name, "/")
	if onPath {
		paths = []string{s.onPath(name)}
	} else {
		s.mayAppear(name)
	}
	for _, path := range paths {
		system := program.IsSystem(path)
		if !onPath {
			name = path
		}
		if system && (s.inScript || s.guessing) || !s.add(name, path, s.runs()) {
			continue
		}
		// A shim, as of pyenv, leads into the version manager's own scripts.
		if !system && filepath.Base(filepath.Dir(path)) != "shims" {
			s.executable(path, args)
		}
	}
}

// executable follows a script as its #! line has it run.
func (s *scope) executable(path string, args []string) {
	head, _ := program.Head(path, 256)
	if program.IsBinary(head) {
		return
	}
	interpreter := []string{"/bin/sh"}
	line, _, _ := bytes.Cut(head, []byte("\n"))
	if shebang, ok := strings.CutPrefix(string(line), "#!"); ok {
		interpreter = strings.Fields(shebang)
	}
	s.start(interpreter, path, args)
}

func (s *scope) start(interpreter []string, path string, args []string) {
	if len(interpreter) > 0 && s.isNew(slices.Concat([]string{"start", s.folder(), path}, interpreter, args)...) {
		c := s.child()
		c.inScript = true
		if !slices.Contains(c.folders, "") {
			path = under(s.cwd, path)
		}
		c.call(slices.Concat(interpreter, []string{path}, args))
	}
}

// arguments adds the files that a program's arguments may name.
func (s *scope) arguments(args []string) {
	for _, word := range args {
		if isUnknown(word) || !s.spend(1) {
			continue
		}
		for _, name := range namesIn(word) {
			s.data(name)
			s.guess(name)
		}
		if path := under(s.folder(), word); !s.inScript && strings.Trim(word, "./") != "" && !s.followed[path] && s.isFolder(path) {
			s.report("the folder " + path)
		}
	}
}

// guess follows a word in case the program that gets it runs it: a script, a program on PATH,
// or a quoted command. What it finds counts for a resumed job, but is never warned of.
func (s *scope) guess(word string) {
	if word == "" || word[0] == '-' || isUnknown(word) || !s.firstTime("word", s.folder(), word) {
		return
	}
	c := s.child()
	c.guessing = true
	c.nested(func() {
		if strings.Contains(word, " ") {
			c.shell(word, "")
		} else if !strings.Contains(word, "/") {
			c.program(word, nil)
		}
		for _, path := range c.paths(word) {
			if c.isFile(path) && !program.IsSystem(path) {
				c.maybeScript(path)
			}
		}
	})
}

func (s *scope) maybeScript(path string) {
	if file := s.file(path); file.script != nil || file.written {
		return
	}
	if head, _ := program.Head(path, 2); string(head) == "#!" {
		s.add(path, path, perhapsRun)
		s.executable(path, nil)
	} else if hasScriptExtension(path) {
		s.start(strings.Fields(byExtension[filepath.Ext(path)]), path, nil)
	}
}
