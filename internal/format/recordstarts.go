package format

import "bytes"

// RecordStarts returns a function that takes each line of a task's output in turn, with its LF, and
// reports whether it starts a record as it would in an input of that layout. A script may print
// something else than it reads, so if the first line starts no record, all lines do.
func RecordStarts(m Multiline, layout Layout) func(line []byte) bool {
	rule := Options{Multiline: m}.newLineRule(File{Layout: layout})
	var previous lineShape
	var lines int64 // of the open record
	return func(line []byte) bool {
		if rule == nil {
			return true
		}
		content := bytes.TrimSuffix(line[:len(line)-1], []byte{'\r'})
		top := content[:min(len(content), rule.sight)]
		if lines == 0 && (rule.starts != nil && !rule.starts(top) || rule.starts == nil && rule.most == 0 && !startsWith(top, '@')) {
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
