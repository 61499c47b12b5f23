// Package program tells what a program is without running it.
package program

import (
	"path/filepath"
	"slices"
	"strings"
)

// A wrapper is a program that runs the rest of its arguments.
type wrapper struct {
	verb     string // the subcommand that does so, if it has several
	valued   string // the options that take a value
	operands int    // how many words come between the options and the command
}

var (
	conda = wrapper{verb: "run", valued: "-n --name -p --prefix --cwd"}

	wrappers = map[string]wrapper{
		"builtin": {}, "busybox": {}, "command": {}, "nohup": {}, "setsid": {}, "unbuffer": {},
		"chrt":    {operands: 1},
		"env":     {valued: "-u --unset -C --chdir -S --split-string -a --argv0"},
		"exec":    {valued: "-a"},
		"flock":   {valued: "-w --wait --timeout -E --conflict-exit-code -c --command", operands: 1},
		"ionice":  {valued: "-c --class -n --classdata"},
		"nice":    {valued: "-n --adjustment"},
		"stdbuf":  {valued: "-i --input -o --output -e --error"},
		"sudo":    {valued: "-u --user -g --group"},
		"taskset": {operands: 1},
		"time":    {valued: "-f --format -o --output"},
		"timeout": {valued: "-k --kill-after -s --signal", operands: 1},
		"xargs":   {valued: "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars"},

		"conda": conda, "mamba": conda, "micromamba": conda,
		"pipenv": {verb: "run"}, "poetry": {verb: "run"},
		"uv": {verb: "run", valued: "--with -p --python --project"},
	}
)

// A Wrapped is the command that a wrapper runs.
type Wrapped struct {
	// Words is the command, unless the wrapper is given it as one Line.
	Words []string
	Line  string
	// Env holds NAME=value pairs that the wrapper adds, and Dir the folder that it enters.
	Env []string
	Dir string
}

// Unwrap returns what words run, if they start with a wrapper such as nice, env or timeout.
func Unwrap(words []string) (inner Wrapped, ok bool) {
	name := filepath.Base(words[0])
	w, ok := wrappers[name]
	rest := words[1:]
	if w.verb != "" {
		if len(rest) == 0 || rest[0] != w.verb {
			return inner, false
		}
		rest = rest[1:]
	}
	if !ok {
		return inner, false
	}
	for ; len(rest) > 0; rest = rest[1:] {
		switch word := rest[0]; {
		case strings.HasPrefix(word, "-"):
			option, value, attached := w.option(word)
			if option != "" && !attached && len(rest) > 1 {
				rest = rest[1:]
				value = rest[0]
			}
			switch name + " " + option {
			case "env -C", "env --chdir":
				inner.Dir = value
			case "env -S", "env --split-string", "flock -c", "flock --command":
				inner.Line = strings.Join(append([]string{value}, rest[1:]...), " ")
				return inner, true
			}
			if name == "command" && strings.ContainsAny(word, "vV") {
				return inner, true // It only looks the program up.
			}
		case (name == "env" || name == "sudo") && strings.Contains(word, "="):
			inner.Env = append(inner.Env, word)
		case w.operands > 0:
			w.operands--
		default:
			inner.Words = rest
			return inner, true
		}
	}
	return inner, true
}

// option returns the option in word that takes a value, or "" if there is none.
func (w wrapper) option(word string) (option, value string, attached bool) {
	valued := strings.Fields(w.valued)
	if option, value, attached = strings.Cut(word, "="); slices.Contains(valued, option) {
		return option, value, attached
	}
	for i := 1; i < len(word) && word[1] != '-'; i++ {
		if option = "-" + word[i:i+1]; slices.Contains(valued, option) {
			return option, word[i+1:], i+1 < len(word)
		}
	}
	return "", "", false
}
