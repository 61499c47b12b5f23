package fsshell

import (
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/hadoop/namespace"
)

// change acts on what the patterns match, and under -R on all that it holds.
func (s *shell) change(patterns []string, act func(namespace.File) error) error {
	return s.each(patterns, func(file namespace.File) error {
		if s.options["-R"] {
			return s.walk(file, act)
		}
		return act(file)
	})
}

var ownersPattern = regexp.MustCompile(`^\s*([-\w./@]*)(?::([-\w./@]*))?\s*$`)

func (s *shell) chown(operands []string) error {
	match := ownersPattern.FindStringSubmatch(operands[0])
	switch {
	case match == nil:
		return usageError(fmt.Sprintf("'%s' does not match expected pattern for [owner][:group].", operands[0]))
	case match[1] == "" && match[2] == "":
		return usageError(fmt.Sprintf("'%s' does not specify owner or group.", operands[0]))
	}
	return s.change(operands[1:], func(file namespace.File) error { return s.names.Chown(file.Path, match[1], match[2]) })
}

func (s *shell) chgrp(operands []string) error {
	if operands[0] == "" || !ownersPattern.MatchString(":"+operands[0]) {
		return usageError(fmt.Sprintf("'%s' does not match expected pattern for group", operands[0]))
	}
	return s.chown(append([]string{":" + operands[0]}, operands[1:]...))
}

var (
	octalMode  = regexp.MustCompile(`^\+?[01]?[0-7]{3}$`)
	modeClause = regexp.MustCompile(`^([ugoa]*)([-+=])([rwxXt]*)$`)
)

func (s *shell) chmod(operands []string) error {
	mode := strings.TrimSpace(operands[0])
	if _, ok := applyMode(mode, 0); !ok {
		return usageError(fmt.Sprintf("chmod : mode '%s' does not match the expected pattern.", operands[0]))
	}
	return s.change(operands[1:], func(file namespace.File) error {
		changed, _ := applyMode(mode, file.Attributes.Mode)
		return s.names.Chmod(file.Path, changed)
	})
}

// applyMode returns the permissions that a mode such as 755 or u+x,go-w makes of a file's.
func applyMode(mode string, old fs.FileMode) (_ fs.FileMode, valid bool) {
	if octalMode.MatchString(mode) {
		number, _ := strconv.ParseInt(mode, 8, 32)
		return fs.FileMode(number).Perm() | fs.FileMode(number>>9)*fs.ModeSticky, true
	}
	letters := map[rune]fs.FileMode{'r': 0o444, 'w': 0o222, 'x': 0o111, 't': fs.ModeSticky, 'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777}
	if old.IsDir() || old&0o111 != 0 {
		letters['X'] = 0o111
	}
	union := func(word string) (bits fs.FileMode) {
		for _, letter := range word {
			bits |= letters[letter]
		}
		return bits
	}
	changed := old & (fs.ModePerm | fs.ModeSticky)
	for clause := range strings.SplitSeq(mode, ",") {
		match := modeClause.FindStringSubmatch(strings.TrimSpace(clause))
		if match == nil {
			return 0, false
		}
		who := union(match[1])
		if who == 0 {
			who = fs.ModePerm
		}
		switch bits := union(match[3]) & (who | fs.ModeSticky); match[2] {
		case "+":
			changed |= bits
		case "-":
			changed &^= bits
		default:
			changed = changed&^who | bits
		}
	}
	return changed, true
}
