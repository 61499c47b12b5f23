// Package pipes runs a command with streamed input and output.
//
// Stdin, stdout and stderr are served together, so no pipe can block another. Each
// stage of a pipeline is judged by itself, and no process outlives its command.
// Stderr may carry Hadoop's reporter:counter: and reporter:status: lines.
package pipes

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/shlex"
	"mvdan.cc/sh/v3/syntax"
)

// A Command is a program or a pipeline, and the surroundings it runs in.
type Command struct {
	// Dir is the working folder; empty means the caller's.
	Dir string
	// Env holds NAME=value pairs that are added to the caller's environment.
	Env []string

	text   string
	stages []stage
	direct bool // made by Exec, so that no shell has a say
}

// A stage is one process: plain words run directly, and all else in a shell.
type stage struct {
	text  string
	words []string // its leading words, as far as they are literal
	plain bool
	// wordsAt is where the words start in text, after any assignments and redirections.
	wordsAt int
}

// plainWords matches the text that shlex splits exactly as a shell would.
var plainWords = regexp.MustCompile("^([\\w./:,@%+= -]|'[^']*'|\"[^\"\\\\$`]*\")*$")

// shellOnly lists the builtins that mean nothing, or something else, as programs.
var shellOnly = strings.Fields(`. : [ alias bg bind break builtin caller cd command compgen complete compopt continue
	declare dirs disown echo enable eval exec exit export false fc fg getopts hash help history jobs kill let local
	logout mapfile popd printf pushd pwd read readarray readonly return set shift shopt source suspend test times
	trap true type typeset ulimit umask unalias unset wait`)

// Parse reads a command line, which means what it would mean in a shell.
func Parse(line string) (Command, error) {
	file, err := parseShell(line)
	if err != nil {
		// A plain quote that is left open needs no second opinion.
		certain := syntax.IsIncomplete(err) && !strings.ContainsAny(line, "$`(<[")
		if !certain && shellAccepts(line) {
			return Command{text: line, stages: []stage{{text: line}}}, nil
		}
		return Command{}, fmt.Errorf("not a valid shell command: %w", err)
	}
	if len(file.Stmts) == 0 {
		return Command{}, errors.New("the command is empty")
	}
	command := Command{text: line}
	if len(file.Stmts) > 1 || hasHereDocument(file) {
		command.stages = []stage{{text: line}}
		return command, nil
	}
	for _, statement := range pipelineStages(file.Stmts[0]) {
		command.stages = append(command.stages, newStage(line, statement))
	}
	return command, nil
}

func parseShell(text string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(forParser(text)), "")
}

// shellAccepts asks the shell itself, whose grammar is looser than the parser's. With -n it runs nothing.
func shellAccepts(line string) bool {
	path, args := Command{}.shell(line)
	check := exec.Cmd{Path: path, Args: slices.Insert(args, 1, "-n")}
	return check.Run() == nil
}

// forParser masks, in place, what is part of a word to a shell but not to the parser:
// CR, and bytes that are not UTF-8.
func forParser(line string) string {
	masked := []byte(line)
	for i, r := range line {
		if r == '\r' || r == utf8.RuneError && !strings.HasPrefix(line[i:], string(utf8.RuneError)) {
			masked[i] = '%'
		}
	}
	return string(masked)
}

// Exec returns the command that runs a program with exactly these arguments.
func Exec(program string, args ...string) Command {
	words := append([]string{program}, args...)
	text := strings.Join(words, " ")
	return Command{text: text, direct: true, stages: []stage{{text: text, words: words, plain: true}}}
}

// String returns the command line.
func (c Command) String() string { return c.text }

// Processes returns the number of processes that Run starts.
func (c Command) Processes() int { return len(c.stages) }

// hasHereDocument reports whether some text lies outside the statement it belongs to.
func hasHereDocument(file *syntax.File) (found bool) {
	syntax.Walk(file, func(node syntax.Node) bool {
		if redirect, ok := node.(*syntax.Redirect); ok && (redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc) {
			found = true
		}
		return !found
	})
	return found
}

func isBare(statement *syntax.Stmt) bool {
	return !statement.Negated && !statement.Background && !statement.Coprocess
}

func pipelineStages(statement *syntax.Stmt) []*syntax.Stmt {
	pipe, ok := statement.Cmd.(*syntax.BinaryCmd)
	if !ok || pipe.Op != syntax.Pipe || !isBare(statement) || len(statement.Redirs) > 0 {
		return []*syntax.Stmt{statement}
	}
	return append(pipelineStages(pipe.X), pipelineStages(pipe.Y)...)
}

func newStage(line string, statement *syntax.Stmt) stage {
	text := line[statement.Pos().Offset():statement.End().Offset()]
	s := stage{text: text}
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || !isBare(statement) {
		return s
	}
	for _, assignment := range call.Assigns {
		if assignment.Name != nil && assignment.Name.Value == "PATH" {
			return s // Only the shell can tell which program that finds.
		}
	}
	if s.words = literalWords(line, call); len(s.words) > 0 {
		s.wordsAt = int(call.Args[0].Pos().Offset() - statement.Pos().Offset())
	}
	s.plain = len(call.Assigns) == 0 && len(s.words) == len(call.Args) && plainWords.MatchString(text) && !s.isBuiltin()
	return s
}

// literalWords returns the leading words of a call in text, up to the first that needs a shell.
func literalWords(text string, call *syntax.CallExpr) (words []string) {
	for _, word := range call.Args {
		source := text[word.Pos().Offset():word.End().Offset()]
		split, err := shlex.Split(source)
		if err != nil || len(split) != 1 || !utf8.ValidString(source) || !plainWords.MatchString(source) {
			break
		}
		words = append(words, split[0])
	}
	return words
}

func (s stage) isBuiltin() bool {
	return !s.plain && len(s.words) > 0 && slices.Contains(shellOnly, s.words[0])
}
