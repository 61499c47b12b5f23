package format

import (
	"bytes"

	"github.com/mrstream/mrstream/internal/format/record"
)

// RecordStarts returns a function that takes each line of a task's output in turn, with its LF, and
// reports whether it starts a record as it would in an input of that layout. A script may print
// something else than it reads, so if its first lines are no such record, each line is one.
func RecordStarts(m Multiline, layout Layout) func(line []byte) bool {
	rule := Options{Multiline: m}.newLineRule(File{Layout: layout})
	var previous lineShape
	var lines, seen int64 // of the open record, and of all
	isFASTQ := layout == FASTQ && !m.HasRecords()
	return func(line []byte) bool {
		if rule == nil {
			return true
		}
		content := record.WithoutLineEnd(line)
		top := content[:min(len(content), rule.sight)]
		seen++
		switch {
		case seen == 1 && rule.starts != nil && !rule.starts(top),
			seen == 1 && isFASTQ && !startsWith(top, '@'),
			seen == 2 && isFASTQ && (startsWith(top, '@') || bytes.IndexByte(content, '\t') >= 0):
			rule = nil
			return true
		}
		starts := lines == 0 || rule.ends(previous, top) || lines == rule.most
		if starts {
			lines = 0
		}
		previous, lines = shapeOf(content), lines+1
		return starts
	}
}
