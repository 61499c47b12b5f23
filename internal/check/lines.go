package check

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/order"
	"github.com/mrstream/mrstream/internal/tally"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

func (r records) where(keep func(line string) bool) (kept records) {
	for _, line := range r {
		if keep(strings.TrimSuffix(line, "\n")) {
			kept = append(kept, line)
		}
	}
	return kept
}

// mostly reports whether nine in ten lines pass a test.
func (r records) mostly(test func(line string) bool) bool {
	return len(r) > 0 && 10*len(r.where(test)) >= 9*len(r)
}

// checkPrinted looks at the form of a script's lines, and returns those that seem to be no records.
func (c *checker) checkPrinted(step *task.Step, role task.Role, program task.Program, read, printed records) records {
	if !program.Out.IsText() {
		return nil
	}
	count := func(lines records) string { return text.Number(len(lines)) + " of " + text.Number(len(printed)) }
	endsInCR := func(line string) bool { return strings.HasSuffix(line, "\r") }
	if crlf := printed.where(endsInCR); len(crlf) > 0 && len(read.where(func(line string) bool { return strings.Contains(line, "\r") })) == 0 {
		c.add(finding{
			title: "the " + string(role) + " ends lines with CRLF, and the CR becomes part of the last field", command: program.Command,
			evidence: []row{{count(crlf), showPlain(program.Out, crlf, shownEvidence)}},
			fix:      `end lines with \n alone; in Python, csv.writer(sys.stdout, lineterminator="\n")`,
		})
	}
	isFinal := step.Number == len(c.job.Steps) && (role == task.Reducer || step.Shuffle == nil)
	stray := strayLines(program.Out.Separator, read, printed, isFinal)
	if len(stray) > 0 {
		f := finding{
			title: "the " + string(role) + " prints stray lines among its records", command: program.Command,
			evidence: []row{{count(stray), showPlain(program.Out, stray, shownEvidence)}},
			fix:      `stdout is for records; send messages to stderr: print(..., file=sys.stderr), or print ... > "/dev/stderr" in awk`,
		}
		if stray[0] == "\n" {
			f.fix = `strip the line end from what the script reads before it prints it again: line.rstrip("\n")`
		}
		c.add(f)
	}
	return stray
}

var message = regexp.MustCompile(`(?i)^(?:\W*(debug|dbg|trace)(?:[:\]>]| \D)|(reporter):(?:counter|status):)`)

// strayLines returns the lines that look like messages, or else those that lack the
// separator that the records have. What the script only passes on is not its doing.
func strayLines(separator string, read, printed records, isFinal bool) records {
	input := strings.ToLower(strings.Join(read, ""))
	isNew, balance := map[string]bool{}, 0
	madeUp := func(s string) bool {
		const searches = 200 // Each goes through all the input, so later lines go with the majority.
		if verdict, known := isNew[s]; known || len(isNew) == searches {
			return verdict || !known && balance > 0
		}
		if isNew[s] = !strings.Contains(input, strings.ToLower(s)); isNew[s] {
			balance++
		} else {
			balance--
		}
		return isNew[s]
	}
	if messages := printed.where(func(line string) bool {
		match := message.FindStringSubmatch(line)
		return match != nil && madeUp(match[1]+match[2])
	}); len(messages) > 0 {
		return messages
	}
	isBare := func(line string) bool { return !strings.Contains(line, separator) }
	bare := printed.where(isBare)
	if given := len(read.where(isBare)); given >= len(bare) && 4*given <= 3*len(read) {
		return nil // The input is just as ragged.
	}
	// A message for each record makes half the lines, and one for each input line may make more.
	if separated := len(printed) - len(bare); 3*separated < len(printed) {
		return nil
	}
	readBlank := slices.Contains(read, "\n")
	stray := bare.where(func(line string) bool { return line == "" && !readBlank || line != "" && madeUp(line) })
	if isFinal && len(stray) == 1 {
		return nil // A title or a total.
	}
	return stray
}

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

// checkOddities passes on what the sort noticed.
func (c *checker) checkOddities(step *task.Step, oddities tally.Oddities) {
	for _, odd := range oddities {
		f := finding{evidence: []row{{text.Count(odd.Count, "line"), []string{"such as " + odd.Example}}}}
		switch odd.Kind {
		case tally.ShortLines:
			f.title = "lines have too few fields for --key or --sort, and a missing field counts as empty"
			f.fix = fmt.Sprintf("count the fields from 1, or give --separator if it is not %q", step.Shuffle.Order.Separator)
		case tally.NotNumbers:
			f.title = "lines have no number in a numeric --sort field, and sort below all numbers"
			f.fix = "count the fields from 1, and leave out headers and messages"
		case tally.PartNumbers:
			f.title = "lines have text right after the number in a numeric --sort field, and only the number counts"
			f.fix = "print plain numbers, without units or thousands separators; sort dates without the n"
		default:
			continue
		}
		c.add(f)
	}
}
