package check

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/order"
)

// checkSeparator finds a mapper whose fields are all taken for one key.
func (c *checker) checkSeparator(t *trial, reducerFailed bool) {
	if t.step.Shuffle == nil || !t.step.Reducer.In.IsText() {
		return
	}
	separator := t.step.Shuffle.Order.Separator
	for mapper, program := range t.step.Mappers {
		read, printed := t.traffic(mapper)
		if !program.IsProcess() || !printed.mostly(func(line string) bool { return !strings.Contains(line, separator) }) {
			continue
		}
		if typo := mistypedTab(read, printed); typo != "" && separator == "\t" {
			c.add(finding{
				title:   "the mapper prints the two characters " + typo + " in place of a tab, so each whole line is a key",
				command: program.Command, evidence: []row{{"prints", show(t.step, printed, shownEvidence)}},
				fix: `write "\t" with one backslash, and not in a raw string; in a shell script, use printf and not echo`,
			})
			continue
		}
		for _, mark := range []struct{ text, name string }{{"\t", "tabs"}, {",", "commas"}, {";", "semicolons"}, {"|", "bars"}, {" ", "spaces"}} {
			if t.meansFields(printed, mark.text, reducerFailed) {
				c.add(finding{
					title:   fmt.Sprintf("the mapper seems to separate fields with %s, so each whole line is a key", mark.name),
					command: program.Command, evidence: []row{{"prints", show(t.step, printed, shownEvidence)}},
					fix: fmt.Sprintf("print %q between the key and the value, or give --separator '%s'", separator, strings.Trim(strconv.Quote(mark.text), `"`)),
				})
				break
			}
		}
	}
}

// mistypedTab returns a misspelling of a tab that a mapper has put into most of its lines.
func mistypedTab(read, printed records) string {
	for _, typo := range []string{`\t`, "/t"} {
		has := func(line string) bool { return strings.Contains(line, typo) }
		inInput := func(line string) bool { return has(strings.ToLower(line)) }
		// Paths and the like have /t too, but not before a last number.
		isJoint := func(line string) bool {
			_, value, _ := strings.Cut(line, typo)
			return has(line) && (typo != "/t" || isNumber(value))
		}
		if printed.mostly(isJoint) && !slices.ContainsFunc(read, inInput) {
			return typo
		}
	}
	return ""
}

// meansFields tells a key and a value from a key that holds the mark, as a pair of words does.
func (t *trial) meansFields(printed records, mark string, reducerFailed bool) bool {
	fields := func(line string) []string { return strings.Split(strings.TrimSpace(line), mark) }
	last := func(line string) string { return strings.TrimSpace(line[strings.LastIndex(line, mark)+1:]) }
	if !printed.mostly(func(line string) bool { return len(fields(line)) > 1 }) {
		return false
	}
	spec := t.step.Shuffle.Order
	if slices.Max(spec.KeyFields()) > 1 || slices.ContainsFunc(spec.Sort, func(f order.Field) bool { return f.Number > 1 }) ||
		printed.mostly(func(line string) bool { return last(line) == "1" }) {
		return true
	}
	width := len(fields(printed[len(printed)/2]))
	isRegular := printed.mostly(func(line string) bool { return len(fields(line)) == width }) ||
		printed.mostly(func(line string) bool { return isNumber(last(line)) })
	if reducerFailed || !isRegular {
		return isRegular
	}
	// What is left is judged by the reducer's output. It is at ease if it prints the lines
	// themselves, with or without their counts, or nothing about their first fields.
	lines, firsts := t.reduced.input().counts(), map[string]bool{}
	for _, line := range printed {
		firsts[fields(line)[0]] = true
	}
	misread := t.reduced.result().where(func(line string) bool {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(mark+spec.Separator+"\t", r) })
		return len(words) > 1 && firsts[words[0]] && !isWholeLine(line, lines)
	})
	return len(misread) > 0
}

var (
	countFirst = regexp.MustCompile(`^\s*(\d+)\W(.*)$`)
	countLast  = regexp.MustCompile(`^(.*)\W(\d+)$`)
)

// isWholeLine reports whether a line is one of the counted ones, alone or with its count.
func isWholeLine(line string, counts map[string]int) bool {
	isCounted := func(line, count string) bool { return count != "0" && strconv.Itoa(counts[line+"\n"]) == count }
	first, last := countFirst.FindStringSubmatch(line), countLast.FindStringSubmatch(line)
	return counts[line+"\n"] > 0 || first != nil && isCounted(first[2], first[1]) || last != nil && isCounted(last[1], last[2])
}

func isNumber(field string) bool {
	_, rest, ok := order.ScanNumber([]byte(field))
	return ok && len(rest) == 0
}
