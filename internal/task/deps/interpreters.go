package deps

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// byExtension has the command that runs each kind of script.
var byExtension = map[string]string{
	".py": "/usr/bin/python3", ".sh": "/bin/sh", ".bash": "/bin/sh", ".awk": "/usr/bin/awk -f", ".pl": "/usr/bin/perl",
	".rb": "/usr/bin/ruby", ".js": "/usr/bin/node", ".R": "/usr/bin/Rscript", ".php": "/usr/bin/php", ".lua": "/usr/bin/lua",
}

func hasScriptExtension(path string) bool { return byExtension[filepath.Ext(path)] != "" }

// A language is one whose interpreter takes its script as its first operand.
type language struct {
	inline     string // the options that give the code itself
	valued     string // other options that take a value
	extensions string // of the files that a script may load
}

var languages = map[string]language{
	"perl":    {"-e -E", "-I", ".pl .pm"},
	"ruby":    {"-e", "-I -r", ".rb"},
	"node":    {"-e -p --eval --print", "-r --require", ".js .mjs .cjs .ts"},
	"Rscript": {"-e", "", ".R .r"},
	"php":     {"-r -R", "-d -c", ".php"},
	"lua":     {"-e", "-l", ".lua"},
	"julia":   {"-e -E", "-t", ".jl"},
	"tclsh":   {"", "", ".tcl"},
}

// interpreter follows the script that a program of this name is given, if it is one that runs scripts.
func (s *scope) interpreter(name string, args []string) {
	switch name = strings.TrimRight(name, "0123456789."); name {
	case "sh", "bash", "dash", "ash", "ksh", "zsh":
		s.startShell(args)
	case "python", "pypy":
		s.startPython(args)
	case "awk", "gawk", "mawk", "nawk", "goawk":
		s.startAwk(args)
	case "sed", "gsed", "jq":
		for _, script := range optionValues(args, "f", "--file", "--from-file") {
			s.addCode(script, s.folders)
		}
	case "java":
		for _, arg := range args {
			if strings.HasSuffix(arg, ".jar") || strings.HasSuffix(arg, ".java") {
				s.addCode(arg, s.folders)
			}
		}
		if !slices.Contains(args, "-jar") {
			s.report("Java's classes")
		}
	default:
		if language, ok := languages[name]; ok {
			s.startOther(language, args)
		}
	}
}

// optionValues returns the values of a short option, which may end a group as in -nf, and its long forms.
func optionValues(args []string, letter string, long ...string) (values []string) {
	for i, arg := range args {
		option, value, attached := strings.Cut(arg, "=")
		if !slices.Contains(long, option) {
			var found bool
			option, value, found = strings.Cut(arg, letter)
			attached = value != ""
			if !found || strings.TrimRight(option, "Ecnrsuz") != "-" {
				continue
			}
		}
		if attached {
			values = append(values, value)
		} else if i+1 < len(args) {
			values = append(values, args[i+1])
		}
	}
	return values
}

var (
	awkInclude = regexp.MustCompile(`@include\s*"([^"]+)"`)
	awkStarts  = regexp.MustCompile(`\bsystem\s*\(|\|&?\s*getline|\bprintf?\b.*[^|]\|&?\s*"`)
)

func (s *scope) startAwk(args []string) {
	for _, name := range slices.Concat(optionValues(args, "f", "--file"), optionValues(args, "i", "--include"), optionValues(args, "E", "--exec")) {
		s.awkFile(name)
	}
	for _, arg := range args {
		s.awkText(arg, "awk")
	}
}

func (s *scope) awkFile(name string) {
	folders := slices.Concat(s.folders, s.pathList("AWKPATH"))
	paths := s.addCode(name, folders)
	if paths == nil && !isUnknown(name) {
		paths = s.addCode(name+".awk", folders)
	}
	for _, path := range paths {
		if s.isNew("awk", path) {
			s.awkText(s.source(path), path)
		}
	}
}

func (s *scope) awkText(text, what string) {
	for _, match := range awkInclude.FindAllStringSubmatch(text, -1) {
		s.awkFile(match[1])
	}
	if awkStarts.MatchString(text) {
		s.report("programs that " + what + " starts")
	}
}

func (s *scope) startOther(l language, args []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		grouped := "-" + arg[max(0, len(arg)-1):] // as in perl -ne
		switch inline := strings.Fields(l.inline); {
		case !strings.HasPrefix(arg, "-"):
			s.otherFile(l, arg, s.folders)
			return
		case slices.Contains(inline, arg) || slices.Contains(inline, grouped) && len(arg) <= 6 && !strings.ContainsAny(arg[1:], "-IM"):
			s.otherText(l, strings.Join(args[i+1:], "\n"), "the command", s.folders)
			return
		case slices.Contains(strings.Fields(l.valued), arg):
			i++
		}
	}
}

func (s *scope) otherFile(l language, name string, folders []string) {
	for _, path := range s.addCode(name, folders) {
		if s.isNew("script", under(s.cwd, filepath.Clean(path))) {
			s.nested(func() { s.otherText(l, s.source(path), path, append(slices.Clone(s.folders), filepath.Dir(path))) })
		}
	}
}

var (
	loadWords  = []string{"require", "include", "source", "import", "use ", "load", "dofile"}
	loadedName = regexp.MustCompile(`[\w./:-]+`)
)

// otherText tries each word on a line that seems to load something as the name of a module.
func (s *scope) otherText(l language, text, what string, folders []string) {
	for line := range strings.Lines(text) {
		if !slices.ContainsFunc(loadWords, func(word string) bool { return strings.Contains(line, word) }) {
			continue
		}
		s.report("some of what " + what + " loads")
		for _, name := range loadedName.FindAllString(line, 16) {
			name = strings.TrimLeft(strings.ReplaceAll(name, "::", "/"), "/")
			for extension := range strings.FieldsSeq(l.extensions) {
				s.otherFile(l, strings.TrimSuffix(name, extension)+extension, folders)
			}
		}
	}
}
