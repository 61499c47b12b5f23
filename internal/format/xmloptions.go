package format

import (
	"errors"
	"fmt"
	"regexp"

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
	nearMiss := false
	for _, file := range few {
		head, err := r.readXMLHead(file, within)
		if head.HasBegin || err != nil { // A task reports any error.
			return ""
		}
		sawAll, nearMiss = sawAll && head.IsAll, nearMiss || head.NearMiss
	}
	if !sawAll && !nearMiss {
		return ""
	}
	return fmt.Sprintf("--xml-begin %s is not in the first %s of %s; the mark is literal text, so for a tag with attributes end it with a space, not >",
		text.ShellWord(r.Begin), text.Size(within), few[0].Name)
}
