package format

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/mrstream/mrstream/internal/text"
)

func checkXML(o Options, chosen bool) error {
	switch {
	case chosen && (o.Begin == "" || o.End == ""):
		return errors.New("--input-format xml needs the marks of a record, such as --xml-begin '<page>' --xml-end '</page>'")
	case !chosen && o.Begin+o.End != "":
		return errors.New("--xml-begin and --xml-end need --input-format xml")
	case !o.MarksAreRegexps:
		return nil
	}
	for _, mark := range []string{o.Begin, o.End} {
		pattern, err := regexp.Compile(mark)
		if err != nil {
			return fmt.Errorf("the XML mark %q is not a regular expression: %w", mark, err)
		}
		if pattern.MatchString("") {
			return fmt.Errorf("the XML mark %q matches empty text", mark)
		}
	}
	return nil
}

// suspectXML warns if the begin mark seems to be mistyped, as no record would be read.
// That it comes late in a large input is no sign of that.
func suspectXML(r Reader, few []File, sawAll bool) string {
	const within = 1 << 20
	if r.RecordIsKey || r.MarksAreRegexps {
		return ""
	}
	// A near miss is the begin mark's tag in another form, or a record's closing tag.
	tag := regexp.MustCompile(`(?i)` + regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimRight(r.Begin, "> "), "")) + `[\s/>]`)
	nearMiss := false
	for _, file := range few {
		split, top, err := r.readTop(file, nil, within)
		has := func(mark string) bool { return bytes.Contains(top, []byte(r.asStored(split.File, mark))) }
		if err != nil || has(r.Begin) { // A task reports any error.
			return ""
		}
		sawAll = sawAll && len(top) < within
		nearMiss = nearMiss || tag.Match(top) || strings.HasPrefix(r.End, "</") && has(r.End)
	}
	if !sawAll && !nearMiss {
		return ""
	}
	return fmt.Sprintf("--xml-begin %s is not in the first %s of %s; the mark is literal text, so for a tag with attributes end it with a space, not >",
		text.ShellWord(r.Begin), text.Size(within), few[0].Name)
}
