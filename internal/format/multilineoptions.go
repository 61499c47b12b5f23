package format

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/text"
)

// Multiline says how the lines of text files belong together.
type Multiline struct {
	// Start matches the first line of each record, and Lines is the number that each has. At most one is set.
	Start string `json:",omitempty"`
	Lines int    `json:",omitempty"`
	// Header matches the lines at a file's top that every mapper gets.
	Header string `json:",omitempty"`
	// KeepsHeader passes those lines on even without a mapper.
	KeepsHeader bool `json:",omitempty"`
}

// HasRecords reports whether the user has said what a record is.
func (m Multiline) HasRecords() bool { return m.Start != "" || m.Lines > 0 }

func checkMultiline(o Options, chosen bool) error {
	m := o.Multiline
	switch {
	case m == Multiline{}:
		return nil
	case m.Lines < 0:
		return errors.New("--record-lines cannot be negative")
	case m.Start != "" && m.Lines > 0:
		return errors.New("--record-start and --record-lines both say where a record ends; give only one")
	case o.PicksColumns():
		return errors.New("a column's name means that the inputs are CSV, so leave out --record-start, --record-lines and --header-match, or give fields by number")
	case !chosen:
		return fmt.Errorf("--record-start, --record-lines and --header-match apply to lines of text, and not to --input-format %s", o.Format)
	case o.Delimiter != "":
		return errors.New("--record-start, --record-lines and --header-match apply to lines that end in LF or CRLF; leave out --record-delimiter")
	}
	if err := checkLinePattern("--record-start", m.Start); err != nil {
		return err
	}
	return checkLinePattern("--header-match", m.Header)
}

func checkLinePattern(flag, pattern string) error {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return fmt.Errorf("%s %s is no regular expression in Go's syntax: %s",
			flag, text.ShellWord(pattern), strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	if needsLF(parsed) {
		return fmt.Errorf("%s %s can never match, as it sees one line at a time, without its end; use ^ and $", flag, text.ShellWord(pattern))
	}
	return nil
}

func needsLF(pattern *syntax.Regexp) bool {
	if pattern.Op == syntax.OpConcat || pattern.Op == syntax.OpCapture || pattern.Op == syntax.OpPlus {
		for _, part := range pattern.Sub {
			if needsLF(part) {
				return true
			}
		}
	}
	return pattern.Op == syntax.OpLiteral && strings.ContainsRune(string(pattern.Rune), '\n')
}

// suspectMultiline warns of a pattern that matches nothing where it was looked for.
func suspectMultiline(r Reader, few []File, all bool) string {
	const mostRead = 1 << 20
	if r.Multiline.Start == "" && r.Multiline.Header == "" {
		return ""
	}
	start := regexp.MustCompile(r.Multiline.Start)
	var hasLines, hasStart, hasHeader bool
	for _, file := range few {
		split, top, err := r.readTop(file, r.passHeader, mostRead)
		if err != nil {
			return "" // A task reports it.
		}
		hasLines, hasHeader = hasLines || len(top) > 0, hasHeader || split.Header != nil
		for line := range bytes.Lines(bytes.TrimPrefix(top, []byte(record.ByteOrderMark))) {
			if line, _ = lineTop(line, record.PatternSight); hasStart || start.Match(line) {
				hasStart = true
				break
			}
		}
		if hasStart && (hasHeader || r.Multiline.Header == "") {
			return ""
		}
	}
	which := few[0].Name
	if len(few) > 1 {
		which += " or of " + text.Count(len(few)-1, "other file")
	}
	switch {
	case hasLines && !hasStart:
		return fmt.Sprintf("--record-start %s matches no line in the first %s of %s, so all those lines are one record",
			text.ShellWord(r.Multiline.Start), text.Size(mostRead), which)
	case hasLines && all:
		return fmt.Sprintf("--header-match %s does not match the first line of %s, so there is no header", text.ShellWord(r.Multiline.Header), which)
	}
	return ""
}
