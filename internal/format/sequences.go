package format

import (
	"bytes"
	"regexp"
)

func startsWith(line []byte, c byte) bool { return len(line) > 0 && line[0] == c }

func fastaRule() *lineRule {
	rule := startRule(func(line []byte) bool { return startsWith(line, '>') }, 1)
	rule.byLines = true
	return rule
}

// A fastqRead follows a FASTQ file from its start: a title, bases, a line with +, and as many
// qualities as bases. Bases and qualities may be wrapped, and a quality may be @ or +.
type fastqRead struct {
	part             fastqPart
	bases, qualities int64
	baseLines        int
}

type fastqPart int

const (
	beforeTitle fastqPart = iota
	inBases
	inQualities
	afterRead
)

func fastqRule() *lineRule {
	return &lineRule{ends: new(fastqRead).ends, sight: 1, byLines: true}
}

func (r *fastqRead) ends(line lineShape, next []byte) bool {
	switch {
	case r.part == inQualities:
		// A read of four lines ends here even if its lengths differ, so that the fault goes no further.
		if r.qualities += line.length; r.qualities >= r.bases || r.baseLines == 1 {
			r.part = afterRead
		}
	case r.part == inBases && line.first == '+':
		r.part = inQualities
	case r.part == inBases:
		r.bases, r.baseLines = r.bases+line.length, r.baseLines+1
	case line.first == '@':
		*r = fastqRead{part: inBases}
	}
	return r.part == afterRead && startsWith(next, '@')
}

// fastqCutTest knows a read of four lines. A quality line that starts with @ fails it, since
// the second line after that holds bases, which never start with +.
var fastqCutTest = cutTest{lines: 5, sight: 256, passes: func(lines [][]byte) bool {
	title, bases, plus, next := lines[0], lines[1], lines[2], lines[4]
	return startsWith(title, '@') && !startsWith(bases, '@') && !startsWith(bases, '+') &&
		startsWith(plus, '+') && bytes.HasPrefix(title[1:], bytes.TrimSpace(plus[1:])) && (len(next) == 0 || next[0] == '@')
}}

// The tops of files, which a head may cut short anywhere after the first character.
var (
	fastqTop = regexp.MustCompile(`^\s*@.*(\n[\w.*~-]*[ \t\r]*)*(\n\+|$)`)
	fastaTop = regexp.MustCompile(`^(\s*;.*\n)*\s*>`)
	// Without a name to go by, it takes some bases to tell them from other text.
	sureSequence = regexp.MustCompile(`^\s*[@>].*\n[A-Za-z.*-]{12}`)
)

// isWrapped reports whether a FASTQ file has a read of more than four lines in its head.
// Only reading from the start can tell such a file's titles from its qualities.
func isWrapped(head []byte) bool {
	var read fastqRead
	for line := range bytes.Lines(head) {
		content, _ := lineTop(line, len(line))
		read.ends(shapeOf(content), nil)
		if read.baseLines > 1 {
			return true
		}
	}
	return false
}
