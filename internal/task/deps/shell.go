package deps

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxShellText bounds the parser's stack.
const maxShellText = 128 << 10

// shell follows shell code, which what names for the user.
func (s *scope) shell(text, what string) {
	if isUnknown(text) {
		s.report(text)
		return
	}
	if s.spend(len(text)/64) && !s.parseAndWalk(text) {
		s.report("parts of " + what)
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n;|&()<>'\"`", r) }) {
			if !s.guessing {
				s.data(word)
				s.guess(word)
			}
		}
	}
}

func (s *scope) parseAndWalk(text string) (ok bool) {
	if len(text) > maxShellText {
		return false
	}
	defer func() { _ = recover() }() // The library panics on some of what it does not support.
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ToValidUTF8(text, "%")), "")
	if err != nil {
		return false
	}
	s.nested(func() { s.walk(file) })
	return true
}

// walk takes every branch, in the order of the text.
func (s *scope) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			return s.spend(1)
		case *syntax.CallExpr:
			s.simpleCommand(node)
			return false
		case *syntax.Assign:
			s.assign(node)
			return false
		case *syntax.ParamExp:
			s.variable(node)
		case *syntax.Redirect:
			s.redirect(node)
		case *syntax.ForClause:
			return !s.loop(node)
		case *syntax.FuncDecl:
			// It may be called in a way that we miss, as by trap.
			uncalled := s.child()
			uncalled.args = s.args[:1]
			uncalled.walk(node.Body)
			s.functions[node.Name.Value] = node.Body
			return false
		case *syntax.Subshell:
			s.child().walkAll(node.Stmts)
			return false
		case *syntax.CmdSubst:
			s.child().walkAll(node.Stmts)
			return false
		case *syntax.ProcSubst:
			s.child().walkAll(node.Stmts)
			return false
		}
		return true
	})
}

func (s *scope) walkAll(statements []*syntax.Stmt) {
	for _, statement := range statements {
		s.walk(statement)
	}
}

func (s *scope) redirect(node *syntax.Redirect) {
	if node.Op == syntax.RdrIn {
		for _, name := range s.fields(node.Word) {
			s.data(name)
			s.reads(name)
		}
	} else if strings.Contains(node.Op.String(), ">") {
		s.writes(s.literal(node.Word), node.Op == syntax.RdrOut || node.Op == syntax.RdrAll || node.Op.String() == ">|")
	}
}

func (s *scope) assign(node *syntax.Assign) {
	if node.Array != nil {
		s.walk(node.Array)
		for _, element := range node.Array.Elems {
			s.guess(s.literal(element.Value))
		}
	}
	if node.Value != nil {
		s.walk(node.Value)
	}
	if node.Name == nil || node.Naked {
		return
	}
	value := s.literal(node.Value)
	s.guess(value) // Another branch may assign another script.
	if node.Append {
		before, _ := s.lookup(node.Name.Value)
		value = before + value
	}
	if node.Array != nil || node.Index != nil || len(value) > maxValue {
		value = unknown
	}
	s.vars[node.Name.Value] = value
}

// maxRounds is how many of a loop's words are tried.
const maxRounds = 64

// loop follows for NAME in WORDS, and reports whether it was one.
func (s *scope) loop(node *syntax.ForClause) bool {
	over, ok := node.Loop.(*syntax.WordIter)
	if !ok {
		return false
	}
	values := s.args[1:]
	if over.InPos.IsValid() {
		s.walk(over)
		values = s.fields(over.Items...)
	}
	s.arguments(values)
	if len(values) == 0 || len(values) > maxRounds {
		values = []string{unknown}
	}
	for _, value := range values {
		s.vars[over.Name.Value] = value
		s.walkAll(node.Do)
	}
	return true
}

func (s *scope) simpleCommand(node *syntax.CallExpr) {
	for _, word := range node.Args {
		s.walk(word)
	}
	words := s.fields(node.Args...)
	if len(node.Args) > 0 && len(node.Assigns) > 0 {
		s = s.child()
	}
	for _, assignment := range node.Assigns {
		s.assign(assignment)
		if assignment.Name != nil {
			s.data(s.vars[assignment.Name.Value])
		}
	}
	if len(words) == 0 {
		return
	}
	if body := s.functions[words[0]]; body != nil {
		s.arguments(words[1:])
		delete(s.functions, words[0]) // Recursion finds nothing new.
		s.withArgs(words[1:], func() { s.walk(body) })
		s.functions[words[0]] = body
		return
	}
	s.exportedFunction(words)
	s.call(words)
}

func (s *scope) withArgs(args []string, follow func()) {
	before := s.args
	s.args = append(before[:1:1], args...)
	s.nested(follow)
	s.args = before
}

// exportedFunction follows a function that the caller has passed on with export -f.
func (s *scope) exportedFunction(words []string) {
	for _, name := range []string{"BASH_FUNC_" + words[0] + "%%", "BASH_FUNC_" + words[0] + "()"} {
		if body, ok := s.environ[name]; ok && s.isNew(words...) {
			s.Digests["$"+name] = digestText(body)
			s.texts = append(s.texts, body)
			s.withArgs(words[1:], func() { s.shell(strings.TrimPrefix(body, "()"), "the function "+words[0]) })
		}
	}
}

// builtin follows a command of the shell's own, and reports whether it was one.
func (s *scope) builtin(name string, args []string) bool {
	operands := withoutOptions(args)
	switch name {
	case "cd", "pushd":
		if len(operands) > 0 {
			s.enter(operands[0])
		}
	case ".", "source":
		if len(operands) > 0 {
			s.sourceFile(operands[0], operands[1:])
		}
	case "eval":
		s.shell(strings.Join(args, " "), "eval")
	case "read", "mapfile", "readarray", "getopts":
		for _, variable := range operands {
			s.vars[variable] = unknown
		}
	case "shift":
		if len(s.args) > 1 {
			s.args = append(s.args[:1:1], s.args[2:]...)
		}
	default:
		return false
	}
	return true
}

func withoutOptions(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// sourceFile follows a file that runs in this very shell.
func (s *scope) sourceFile(name string, args []string) {
	s.arguments(args)
	if len(args) == 0 {
		args = s.args[1:]
	}
	for _, path := range s.shellScripts(name) {
		if key := "sourcing " + path; s.vars[key] == "" {
			inScript, source := s.inScript, s.vars["BASH_SOURCE"]
			s.inScript, s.vars["BASH_SOURCE"], s.vars[key] = true, under(s.cwd, path), "yes"
			s.withArgs(args, func() { s.shell(s.source(path), path) })
			s.inScript, s.vars["BASH_SOURCE"], s.vars[key] = inScript, source, ""
		}
	}
}

// shellScripts adds a script that a shell is given, which it also looks for on PATH.
func (s *scope) shellScripts(name string) []string {
	s.mayAppear(name)
	if strings.Contains(name, "/") {
		return s.addCode(name, s.folders)
	}
	paths := s.addCode(name, s.folders)
	for _, folder := range s.pathList("PATH") {
		if found := s.addCode(name, []string{folder}); found != nil {
			return append(paths, found...)
		}
	}
	return paths
}

// startShell follows sh ARGS.
func (s *scope) startShell(args []string) {
	inline := false
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		option := args[0]
		args = args[1:]
		if !strings.HasPrefix(option, "--") {
			inline = inline || strings.Contains(option, "c")
			if strings.ContainsAny(option, "oO") && len(args) > 0 {
				args = args[1:]
			}
		}
	}
	if len(args) == 0 {
		return
	}
	if inline {
		shell := s.child()
		if shell.args = args[1:]; len(shell.args) == 0 {
			shell.args = []string{"sh"}
		}
		shell.shell(args[0], "sh -c")
		return
	}
	for _, path := range s.shellScripts(args[0]) {
		if s.isNew(append([]string{"sh", s.folder(), path}, args...)...) {
			shell := s.child()
			shell.inScript, shell.functions = true, map[string]*syntax.Stmt{}
			shell.args = append([]string{under(s.cwd, path)}, args[1:]...)
			shell.vars["BASH_SOURCE"] = shell.args[0]
			shell.shell(s.source(path), path)
		}
	}
}
