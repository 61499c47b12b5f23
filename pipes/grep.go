package pipes

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/mrstream/mrstream/internal/system/program"
)

// Status 1 from grep means only that nothing matched, and from anything else that records may be
// lost. So it is forgiven only if the stage names a grep, the file of that name is one, and the
// shell got as far as starting it.

var grepFamily = regexp.MustCompile(`^((g|z|bz|xz|lz|zstd)?[ef]?grep|pcre2?grep|rgrep|ugrep|rg|ag|ack)$`)

// faithfulWrappers pass a program's status on, and have others than 1 for failures of their own.
var faithfulWrappers = strings.Fields("command env exec nice nohup stdbuf timeout")

// unwrap returns the wrappers that words start with, and the program that they run, or "".
func unwrap(words []string) (wrappers []string, name string) {
	for len(words) > 0 {
		if !slices.Contains(faithfulWrappers, filepath.Base(words[0])) {
			return wrappers, words[0]
		}
		inner, _ := program.Unwrap(words)
		if inner.Dir != "" || slices.ContainsFunc(inner.Env, func(pair string) bool { return strings.HasPrefix(pair, "PATH=") }) {
			break // The name may mean another file there.
		}
		wrappers, words = append(wrappers, words[0]), inner.Words
	}
	return nil, ""
}

func namesGrep(words []string) bool {
	_, name := unwrap(words)
	return grepFamily.MatchString(filepath.Base(name))
}

// neverStarted is a status that no grep, wrapper or shell has a use for.
const neverStarted = 113

// watchedText is the stage's text, changed so that a redirection or an expansion that fails
// ends the shell with neverStarted, not 1. The function is called only once those have succeeded.
func (s stage) watchedText() string {
	const watch = `trap '[ $? != 1 ] || exit %d' EXIT; mrstream_start() { trap - EXIT; "$@"; }; `
	return fmt.Sprintf(watch, neverStarted) + s.text[:s.wordsAt] + "mrstream_start " + s.text[s.wordsAt:]
}

const (
	maxWrapperDepth  = 4
	maxWrapperScript = 16 << 10
	maxGrepSize      = 64 << 20
)

// runsGrep reports whether the status of these words is that of a real grep.
func (c Command) runsGrep(words []string, depth int) bool {
	wrappers, name := unwrap(words)
	if !namesGrep(words) || depth > maxWrapperDepth {
		return false
	}
	for _, wrapper := range wrappers {
		if c.function(wrapper) != "" || !slices.Contains(shellOnly, wrapper) && !c.isCompiled(wrapper) {
			return false
		}
	}
	if body := c.function(name); body != "" && len(wrappers) == 0 {
		return c.endsWithGrep(body, depth)
	}
	path, err := c.find(name)
	return err == nil && c.isGrep(c.fromCaller(path), depth)
}

func (c Command) isCompiled(name string) bool {
	path, err := c.find(name)
	head, _ := program.Head(c.fromCaller(path), 128)
	return err == nil && program.IsBinary(head)
}

var (
	// These are programs that become the one that they are called as.
	multiCall   = []string{"busybox", "toybox", "snap", "mise"}
	shellScript = regexp.MustCompile(`^#![^\n]*[/ ](ba|da|k|z)?sh *(\n|-)`)
)

// isGrep judges a file by its place or its content. To ask it would be to run a user's script again.
func (c Command) isGrep(path string, depth int) bool {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	if name := filepath.Base(target); program.IsSystem(target) && grepFamily.MatchString(name) || slices.Contains(multiCall, name) {
		return true
	}
	head, _ := program.Head(path, maxWrapperScript)
	if program.IsBinary(head) {
		// Every full grep has this option, and the small ones name themselves.
		return program.Contains(path, maxGrepSize, "files-with-matches", "BusyBox v")
	}
	// These are in the greps for compressed files, in zstdgrep, and in ack.
	if program.Contains(path, maxGrepSize, "grep -- a wrapper around a grep program", "grep wrapped for bzip2", "${ZCAT:-zstdcat}", "App::Ack") {
		return true
	}
	isShell := shellScript.Match(head) || !bytes.HasPrefix(head, []byte("#!"))
	return isShell && len(head) < maxWrapperScript && c.endsWithGrep(string(head), depth)
}

// endsWithGrep reports whether shell code can get status 1 only from a real grep that it ends
// with, as egrep and a user's own wrapper do.
func (c Command) endsWithGrep(text string, depth int) bool {
	file, err := parseShell(text)
	if err != nil || len(file.Stmts) == 0 {
		return false
	}
	last := lastCommand(file.Stmts[len(file.Stmts)-1])
	if last == nil || !c.runsGrep(literalWords(text, last), depth+1) {
		return false
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	strict := strings.HasPrefix(text, "#!") && strings.Contains(firstLine, " -") // as with set -e
	mayFail, endsEarly := false, false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if node == last || len(node.Args) == 0 {
				break
			}
			switch node.Args[0].Lit() {
			case "set":
				strict = true
			case "echo", "printf", ":":
			case "exit", "return":
				endsEarly = endsEarly || len(node.Args) < 2 || slices.Contains([]string{"", "1"}, node.Args[1].Lit())
			case "", ".", "source", "eval", "exec", "trap", "cd":
				endsEarly = true
			default:
				mayFail = true
			}
		case *syntax.Redirect:
			mayFail = mayFail || !cannotFail(node)
		case *syntax.Assign:
			endsEarly = endsEarly || node.Name != nil && node.Name.Value == "PATH"
		case *syntax.ParamExp:
			endsEarly = endsEarly || node.Exp != nil && strings.Contains(node.Exp.Op.String(), "?")
		case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
			mayFail = true
		case *syntax.FuncDecl:
			endsEarly = true
		}
		return true
	})
	unsetFails := strict && unsetIsError.MatchString(text) && namedVariable.MatchString(text)
	return !endsEarly && !unsetFails && (!strict || !mayFail)
}

var (
	unsetIsError  = regexp.MustCompile(`(?m)^(#!|\s*set\b).* (-\w*u|nounset)`)
	namedVariable = regexp.MustCompile(`\$\{?\w`)
)

// lastCommand returns the simple command whose status a statement has, or nil.
func lastCommand(statement *syntax.Stmt) *syntax.CallExpr {
	if !isBare(statement) || slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool { return !cannotFail(r) }) {
		return nil
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return command
	case *syntax.Block:
		if n := len(command.Stmts); n > 0 {
			return lastCommand(command.Stmts[n-1])
		}
	case *syntax.BinaryCmd:
		if command.Op == syntax.Pipe {
			return lastCommand(command.Y)
		}
	}
	return nil
}

func cannotFail(redirect *syntax.Redirect) bool {
	target := redirect.Word.Lit()
	return target == "/dev/null" || redirect.Op == syntax.DplOut && (target == "1" || target == "2")
}
