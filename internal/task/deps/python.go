package deps

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A python follows the imports of one interpreter.
type python struct {
	*scope
	roots []string // sys.path, without the installed libraries
}

// startPython follows python3 ARGS.
func (s *scope) startPython(args []string) {
	p := &python{s, s.pathList("PYTHONPATH")}
	switch option, value := pythonTarget(args); {
	case isUnknown(value):
		s.report(value)
	case option == 'c':
		p.roots = slices.Concat(s.folders, p.roots)
		p.text(value, "python -c", s.folder())
	case option == 'm':
		p.roots = slices.Concat(s.folders, p.roots)
		if !p.module(value+".__main__", p.roots) {
			s.report("the module " + value)
		}
	case value != "":
		for _, path := range s.paths(value) {
			p.script(path)
		}
	}
}

// pythonTarget returns what Python runs: the value of -c or -m, or else the first operand.
func pythonTarget(args []string) (option byte, value string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if !strings.HasPrefix(arg, "-") {
			return 0, arg
		}
		at := strings.IndexAny(arg, "cmWX")
		if at < 0 || strings.HasPrefix(arg, "--") {
			continue
		}
		if value = arg[at+1:]; value == "" && i+1 < len(args) {
			i++
			value = args[i]
		}
		if arg[at] == 'c' || arg[at] == 'm' {
			return arg[at], value
		}
	}
	return 0, ""
}

func (p *python) script(path string) {
	if p.isFolder(path) {
		p.followed[path] = true
		path = under(path, "__main__.py")
	}
	// Python looks for modules beside the file that a link points to.
	folder := filepath.Dir(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		folder = filepath.Dir(target)
	}
	p.roots = append([]string{folder}, p.roots...)
	p.file(path)
}

// file adds a module, and reports whether it exists.
func (p *python) file(path string) bool {
	if p.addCode(path, []string{""}) == nil {
		return false
	}
	installed := strings.Contains(path, "site-packages/") || strings.Contains(path, "dist-packages/")
	if installed {
		p.report("installed Python packages")
	} else if p.isNew("python", p.roots[0], path) {
		p.text(p.source(path), path, filepath.Dir(path))
	}
	return true
}

// module adds a.b.c and the packages above it. The last part may be no module, but a name in one.
func (p *python) module(name string, roots []string) (found bool) {
	for _, path := range roots {
		for part := range strings.SplitSeq(name, ".") {
			path = under(path, part)
			found = p.file(path+".py") || found
			if !p.isFolder(path) {
				break
			}
			found = p.file(under(path, "__init__.py")) || found
		}
	}
	return found
}

var (
	pythonImport = regexp.MustCompile(`(?:^|[;:])\s*(?:from\s*(\.*)\s*([\pL\w.]*)\s+)?import\b\s*([^;#]*)`)
	pythonLoad   = regexp.MustCompile(`\b(?:import_module|__import__|run_module)\(\s*(?:['"]([\w.]+)['"]\s*[,)])?`)
	pythonString = regexp.MustCompile(`['"]([^'"]+)['"]`)

	// What a line with one of these runs is beyond us.
	pythonRuns = []string{"subprocess", "os.system(", "os.popen(", "os.exec", "exec(open(", "run_path(", "spec_from_file_location(", "CDLL("}
)

// text follows the code in a module, which lies in folder.
func (p *python) text(text, what, folder string) {
	text = strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)
	for text != "" && p.steps <= maxSteps {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		if strings.Contains(line, "sys.path") || strings.Contains(line, "addsitedir(") {
			p.report("what " + what + " adds to sys.path")
			p.addRoots(line, folder)
		}
		if slices.ContainsFunc(pythonRuns, func(word string) bool { return strings.Contains(line, word) }) {
			p.report("programs that " + what + " starts")
		}
		if !strings.Contains(line, "import") && !strings.Contains(line, "run_module") {
			continue
		}
		p.spend(1 + len(line)/64)
		for _, match := range pythonImport.FindAllStringSubmatch(line, -1) {
			names := match[3]
			if strings.HasPrefix(names, "(") && !strings.Contains(names, ")") {
				names, text = continuedNames(names, text)
			}
			p.imports(match[1], match[2], names, folder)
		}
		for _, match := range pythonLoad.FindAllStringSubmatch(line, -1) {
			if match[1] == "" || match[1][0] == '.' {
				p.report("modules that " + what + " imports by a computed name")
			} else {
				p.module(match[1], p.roots)
			}
		}
	}
}

// continuedNames takes the rest of a bracketed list from text.
func continuedNames(names, text string) (all, rest string) {
	var list strings.Builder
	list.WriteString(names)
	for line := ""; text != "" && !strings.Contains(line, ")"); {
		line, text, _ = strings.Cut(text, "\n")
		line, _, _ = strings.Cut(line, "#")
		list.WriteString(" " + line)
	}
	return list.String(), text
}

// imports follows [from DOTS FROM] import NAMES.
func (p *python) imports(dots, from, names, folder string) {
	roots := p.roots
	if dots != "" {
		roots = []string{filepath.Join(folder, strings.Repeat("../", len(dots)-1))}
		p.file(under(roots[0], "__init__.py"))
	}
	for item := range strings.SplitSeq(strings.Trim(names, "() \t\r"), ",") {
		words := strings.Fields(item) // NAME, or NAME as OTHER
		if len(words) == 0 {
			continue
		}
		name := strings.TrimPrefix(from+"."+words[0], ".")
		if p.isNew(append([]string{"import", name}, roots...)...) {
			p.module(name, roots)
		}
		if path := under(roots[0], strings.ReplaceAll(from, ".", "/")); words[0] == "*" && p.isFolder(path) {
			p.wholePackage(path)
		}
	}
}

// wholePackage adds the modules that a package's __all__ may name.
func (p *python) wholePackage(folder string) {
	entries, _ := p.readDir(folder) // Python cannot read it either, or the limit is reported.
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".py") {
			p.file(under(folder, entry.Name()))
		}
	}
}

// maxRoots bounds the folders that each import is looked for in.
const maxRoots = 32

// addRoots guesses at the folders that a line adds to sys.path.
func (p *python) addRoots(line, folder string) {
	var parts []string
	for _, match := range pythonString.FindAllStringSubmatch(line, 8) {
		parts = append(parts, match[1])
	}
	name := filepath.Join(parts...)
	for _, base := range []string{p.folder(), folder, filepath.Join(folder, "..")} {
		if root := filepath.Clean(under(base, name)); len(p.roots) < maxRoots && !slices.Contains(p.roots, root) && p.isFolder(root) {
			p.roots = append(p.roots, root)
		}
	}
}
