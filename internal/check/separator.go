package check

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/task"
)

// checkSeparator finds a mapper whose fields are all taken for one key.
func (c *checker) checkSeparator(t *trial, reducerFailed bool) {
	v := c.view(t.step)
	isNumbered := func(ref fields.Ref) bool { return ref.Number > 0 }
	if v.picker == nil || v.picker.Syntax != fields.Numbered || !slices.ContainsFunc(v.picker.Refs, isNumbered) {
		return
	}
	separator := t.step.Shuffle.Order.Separator
	for mapper, program := range t.step.Mappers {
		read, printed := t.traffic(mapper)
		if !program.IsProcess() || !printed.mostly(func(line string) bool { return !strings.Contains(line, separator) }) {
			continue
		}
		if printed.mostly(isJSON) {
			continue // Its commas, spaces and \t are JSON's own.
		}
		if typo := mistypedTab(read, printed); typo != "" && separator == "\t" {
			c.add(finding{
				title:   "the mapper prints the two characters " + typo + " in place of a tab, so each whole line is a key",
				command: program.Command, evidence: []row{{"prints", c.view(t.step).show(printed, shownEvidence)}},
				fix: `write "\t" with one backslash, and not in a raw string; in a shell script, use printf and not echo`,
			})
			continue
		}
		for _, mark := range []struct{ text, name string }{{"\t", "tabs"}, {",", "commas"}, {";", "semicolons"}, {"|", "bars"}, {" ", "spaces"}} {
			if c.meansFields(t, printed, mark.text, reducerFailed) {
				c.add(finding{
					title:   fmt.Sprintf("the mapper seems to separate fields with %s, so each whole line is a key", mark.name),
					command: program.Command, evidence: []row{{"prints", c.view(t.step).show(printed, shownEvidence)}},
					fix: fmt.Sprintf("print %q between the key and the value, or give --separator '%s'", separator, strings.Trim(strconv.Quote(mark.text), `"`)),
				})
				break
			}
		}
	}
}

func isJSON(line string) bool { return strings.IndexAny(line, `{["`) == 0 && json.Valid([]byte(line)) }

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

// meansFields reports whether a job goes wrong because the mark in a mapper's lines is no separator.
// It doesn't if the mark is part of the key, as in a pair of words, or if the reducer cuts the lines there itself.
func (c *checker) meansFields(t *trial, printed records, mark string, reducerFailed bool) bool {
	split := func(line string) []string { return strings.Split(strings.TrimSpace(line), mark) }
	last := func(line string) string { return strings.TrimSpace(line[strings.LastIndex(line, mark)+1:]) }
	hasMark := func(line string) bool { return len(split(line)) > 1 }
	if !printed.mostly(hasMark) {
		return false
	}
	spec := t.step.Shuffle.Order
	if slices.ContainsFunc(c.view(t.step).picker.Refs, func(ref fields.Ref) bool { return ref.Number > 1 }) {
		return true
	}
	if spec.OneGroup {
		return false
	}
	endInOne := printed.mostly(func(line string) bool { return last(line) == "1" }) &&
		len(printed.where(func(line string) bool { return hasMark(line) && last(line) != "1" && isNumber(last(line)) })) == 0
	width := len(split(printed[len(printed)/2]))
	isRegular := printed.mostly(func(line string) bool { return len(split(line)) == width }) ||
		printed.mostly(func(line string) bool { return isNumber(last(line)) })
	if reducerFailed || !isRegular {
		return isRegular
	}

	// What is left is judged by the lines of the result that start with a first field.
	lines, firsts := t.reduced.input().counts(), map[string]bool{}
	for _, line := range printed {
		firsts[split(line)[0]] = true
	}
	breaks := mark + spec.Separator + "\t"
	words := func(line string) []string {
		return strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(breaks, r) })
	}
	result := t.reduced.result()
	keyed := result.where(func(line string) bool {
		all := words(line)
		return len(all) > 1 && firsts[all[0]] && !isWholeLine(line, lines)
	})
	if slices.ContainsFunc(keyed, func(line string) bool { return !startsWithOneOf(line, lines, breaks) }) {
		// The reducer finds the first fields, and all is well unless one is spread over partitions.
		together, err := c.reduceWith(t.step, task.Reducer, t.reduced.input())
		return err == nil && len(t.reduced.outputs) > 1 && !compare(result, together).isNone()
	}
	if len(keyed) == 0 && !endInOne {
		return false
	}
	// All is well if a real separator would change nothing but the mark in the reducer's output.
	var separated records
	for _, line := range slices.Concat(t.mapped...) {
		if at := strings.LastIndex(line, mark); at >= 0 && !strings.Contains(line, spec.Separator) {
			line = line[:at] + spec.Separator + line[at+len(mark):]
		}
		separated = append(separated, line)
	}
	other, err := c.reduce(t.step, separated)
	plain := func(all records) (plain records) {
		for _, line := range all {
			plain = append(plain, strings.Join(words(line), " "))
		}
		return plain
	}
	return err == nil && !compare(plain(result), plain(other.result())).isNone()
}

// startsWithOneOf reports whether a line is one of the counted ones, with more after a break.
func startsWithOneOf(line string, counts map[string]int, breaks string) bool {
	for end := len(line); end > 0; end = strings.LastIndexAny(line[:end], breaks) {
		if counts[line[:end]+"\n"] > 0 {
			return true
		}
	}
	return false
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
