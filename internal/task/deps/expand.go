package deps

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxValue is the length above which a word counts as unknown.
const maxValue = 64 << 10

// setLater matches the variables that a task or its shell sets.
var setLater = regexp.MustCompile(`^(mapred(uce)?_.*|map_input_.*|MRSTREAM_.*|BASH.*|RANDOM|SECONDS|LINENO|PPID|REPLY|OPTARG|OPTIND|PIPESTATUS|_|[$!?-])$`)

// variable adds one that the command line takes from the job's environment. One without a
// value counts too, since it may have one next time.
func (s *scope) variable(node *syntax.ParamExp) {
	if node.Param == nil || s.inScript || s.guessing {
		return
	}
	name := node.Param.Value
	if _, assigned := s.vars[name]; assigned || !syntax.ValidName(name) {
		return
	}
	if value, ok := s.environ[name]; ok {
		s.Digests["$"+name] = digestText(value)
		s.texts = append(s.texts, value)
	} else if !setLater.MatchString(name) {
		s.Digests["$"+name] = unset
	}
}

// Get and Each make a scope an [expand.Environ].
func (s *scope) Get(name string) expand.Variable {
	value, ok := s.lookup(name)
	switch number, err := strconv.Atoi(name); {
	case name == "@" || name == "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: s.args[1:]}
	case name == "#":
		value, ok = strconv.Itoa(len(s.args)-1), true
	case name == "PWD":
		value, ok = filepath.Clean(under(s.cwd, s.folder())), true
	case name == "IFS":
		ok = false // Which commands an assignment to it covers is not followed.
	case err == nil && number >= 0 && number < len(s.args):
		value, ok = s.args[number], true
	case !ok && setLater.MatchString(name):
		value, ok = unknown, true
	}
	if !ok {
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (s *scope) Each(func(string, expand.Variable) bool) {}

// canExpand reports whether a word can be expanded here, and in bounded time and space.
func (s *scope) canExpand(word *syntax.Word) bool {
	ok, size := true, 0
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			return false // It has limits of its own.
		case *syntax.ProcSubst, *syntax.ArithmExp, *syntax.ExtGlob:
			ok = false
		case *syntax.ParamExp:
			index, isWord := node.Index.(*syntax.Word)
			first := node.Index == nil || isWord && index.Lit() == "0"
			if node.Param == nil || node.Excl || node.Slice != nil || node.Repl != nil || !first {
				ok = false
				break
			}
			value := s.Get(node.Param.Value)
			size += len(value.Str) + len(strings.Join(value.List, " "))
			ok = ok && !isUnknown(value.Str)
		}
		return ok
	})
	return ok && size <= maxValue && s.spend(1+size/256)
}

func source(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter(syntax.SingleLine(true)).Print(&text, node) // A Builder takes anything.
	return text.String()
}

// literal expands a word as in an assignment, without splitting or globs.
func (s *scope) literal(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	if s.canExpand(word) {
		if value, err := expand.Literal(&expand.Config{Env: s, CmdSubst: s.substitute}, word); err == nil {
			return value
		}
	}
	return unknown + source(word)
}

// fields does what the shell would, short of running anything.
func (s *scope) fields(words ...*syntax.Word) (fields []string) {
	for _, word := range words {
		more, ok := s.expandWord(word)
		if !ok {
			more = []string{unknown + source(word)}
		}
		fields = append(fields, more...)
	}
	return fields
}

func (s *scope) expandWord(word *syntax.Word) (fields []string, ok bool) {
	if !s.canExpand(word) {
		return nil, false
	}
	isGlob, whole := false, true
	config := &expand.Config{Env: s, CmdSubst: s.substitute, ReadDir2: func(path string) ([]fs.DirEntry, error) {
		if s.guessing {
			return nil, nil
		}
		entries, err := s.readDir(path)
		isGlob, whole = true, whole && !errors.Is(err, errTooMuch)
		return entries, err
	}}
	for field, err := range expand.FieldsSeq(config, word) {
		if err != nil || !s.spend(1+len(field)/256) {
			whole = false
			break
		}
		fields = append(fields, field)
	}
	if isGlob && !whole && !s.inScript {
		s.report(source(word))
	}
	if isGlob && whole && (!s.inScript || slices.ContainsFunc(fields, hasScriptExtension)) {
		s.addGlob(under(s.folder(), s.literal(word)), fields)
	}
	return fields, whole
}

func (s *scope) addGlob(pattern string, matches []string) {
	// A pattern that is also a file's name matches nothing new, and its key is that file's.
	if !s.isFile(pattern) {
		s.Digests[pattern] = globPrefix + digestText(strings.Join(matches, "\x00"))
		if s.firstTime("glob", pattern) {
			s.globs = append(s.globs, globListing(pattern))
		}
	}
}

var errMustRun = errors.New("only running it would tell")

// substitute works out the kinds of $(...) with which scripts find each other.
func (s *scope) substitute(out io.Writer, node *syntax.CmdSubst) error {
	subshell := s.child()
	var text string
	ok := false
	subshell.nested(func() { text, ok = subshell.output(node.Stmts...) })
	if !ok || isUnknown(text) || len(text) > maxValue {
		if !s.inScript {
			s.report(source(&syntax.Word{Parts: []syntax.WordPart{node}}))
		}
		return errMustRun
	}
	_, err := io.WriteString(out, text)
	return err
}

func (s *scope) output(statements ...*syntax.Stmt) (text string, ok bool) {
	for _, statement := range statements {
		more := ""
		switch command := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
			if ok = command.Op == syntax.AndStmt; ok {
				more, ok = s.output(command.X, command.Y)
			}
		case *syntax.CallExpr:
			more, ok = s.outputOf(s.fields(command.Args...))
		default:
			ok = false
		}
		if !ok {
			return "", false
		}
		text += more
	}
	return text, true
}

func (s *scope) outputOf(words []string) (text string, ok bool) {
	words = withoutOptions(words)
	if len(words) == 1 && words[0] == "pwd" {
		return s.Get("PWD").Str, true
	}
	if len(words) != 2 || isUnknown(words[1]) {
		return "", false
	}
	switch operand := words[1]; words[0] {
	case "cd":
		s.enter(operand)
		return "", true
	case "echo":
		return operand, true
	case "dirname":
		return filepath.Dir(strings.TrimSuffix(operand, "/")), true
	case "basename":
		return filepath.Base(operand), true
	case "realpath", "readlink":
		path, err := filepath.EvalSymlinks(under(s.Get("PWD").Str, operand))
		return path, err == nil
	case "which", "command", "type":
		path := s.onPath(operand)
		return under(s.cwd, path), path != ""
	}
	return "", false
}
