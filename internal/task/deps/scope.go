package deps

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknown starts a word whose value only running the command would tell. The rest of the word
// is its source. No real word can hold a NUL.
const unknown = "\x00"

func isUnknown(word string) bool { return strings.Contains(word, unknown) }

// A scope is the state of one shell or other process, as far as it can be foreseen.
type scope struct {
	*finder
	environ   map[string]string // what the job starts with
	vars      map[string]string // what has been assigned since
	functions map[string]*syntax.Stmt
	args      []string // from $0
	// folders are all that it may be in: the job's own, and those entered with cd, the latest last.
	folders []string
	depth   int

	// inScript is set inside a file, where only code is looked for. The data that a script names
	// is too often its own log or marker.
	inScript bool
	// guessing is set in text that may not be run at all, such as another program's argument.
	guessing bool
}

func newScope(f *finder, env []string) *scope {
	s := &scope{finder: f, environ: map[string]string{}, vars: map[string]string{}, functions: map[string]*syntax.Stmt{}, args: []string{"bash"}, folders: []string{""}}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		s.environ[name] = value
	}
	return s
}

// child returns a scope whose changes are its own.
func (s *scope) child() *scope {
	s.spend(1 + (len(s.vars)+len(s.functions))/16)
	c := *s
	c.vars, c.functions, c.folders = maps.Clone(s.vars), maps.Clone(s.functions), slices.Clone(s.folders)
	return &c
}

// nested runs follow one level deeper, if the limits allow.
func (s *scope) nested(follow func()) {
	if s.depth >= maxDepth {
		s.report("commands nested too deeply")
	} else if s.spend(1) {
		s.depth++
		follow()
		s.depth--
	}
}

func (s *scope) report(phrase string) {
	if !s.guessing {
		s.cannotFollow(phrase)
	}
}

func (s *scope) lookup(name string) (value string, ok bool) {
	if value, ok = s.vars[name]; !ok {
		value, ok = s.environ[name]
	}
	return value, ok
}

// pathList returns the folders in a variable such as PATH.
func (s *scope) pathList(name string) (folders []string) {
	value, _ := s.lookup(name)
	if isUnknown(value) {
		s.report("the new " + name)
		value = s.environ[name]
	}
	home, _ := s.lookup("HOME")
	for _, folder := range filepath.SplitList(value) {
		if rest, ok := strings.CutPrefix(folder, "~/"); ok {
			folder = under(home, rest)
		}
		folders = append(folders, s.paths(folder)...)
	}
	return folders
}

func (s *scope) folder() string { return s.folders[len(s.folders)-1] }

// maxFolders is how many of the folders entered with cd are remembered.
const maxFolders = 8

func (s *scope) enter(folder string) {
	if isUnknown(folder) {
		s.report("cd " + folder)
		return
	}
	for _, path := range s.paths(folder) {
		if s.isFolder(path) {
			s.folders = append(slices.DeleteFunc(s.folders, func(known string) bool { return known == path }), path)
		}
	}
	s.folders = s.folders[max(0, len(s.folders)-maxFolders):]
}

// paths returns what name may mean. A cd may have been in a branch that was not taken.
func (s *scope) paths(name string) (paths []string) {
	for _, folder := range s.folders {
		if path := under(folder, name); !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// data adds a file that the command line names.
func (s *scope) data(name string) {
	if s.inScript || isUnknown(name) {
		return
	}
	for _, path := range s.paths(name) {
		s.add(path, path, named)
	}
	s.mayAppear(name)
}

func (s *scope) runs() use {
	if s.guessing {
		return perhapsRun
	}
	return run
}

// addCode adds the file that name stands for in each of the folders, and returns their paths.
func (s *scope) addCode(name string, folders []string) (paths []string) {
	if isUnknown(name) {
		s.report(name)
		return nil
	}
	for _, folder := range folders {
		if path := under(folder, name); !slices.Contains(paths, path) && s.add(path, path, s.runs()) {
			paths = append(paths, path)
		}
	}
	return paths
}

// isNew reports whether this scope has yet to follow what the keys stand for. A guess doesn't
// count for a certainty, which finds more.
func (s *scope) isNew(keys ...string) bool {
	if s.guessing {
		keys = append([]string{"guess"}, keys...)
	}
	return s.firstTime(keys...)
}
