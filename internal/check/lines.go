package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// checkPrinted looks at the form of the lines that a script's processes printed, and returns
// those that seem to be no records.
func (c *checker) checkPrinted(step *task.Step, role task.Role, program task.Program, read records, outputs ...records) records {
	if !program.Out.IsText() {
		return nil
	}
	printed := slices.Concat(outputs...)
	isFinal := step.Number == len(c.job.Steps) && (role == task.Reducer || step.Shuffle == nil)
	count := func(lines records) string { return text.Number(len(lines)) + " of " + text.Number(len(printed)) }
	crlf := printed.where(func(line string) bool { return strings.HasSuffix(line, "\r") })
	readCR := slices.ContainsFunc(read, func(line string) bool { return strings.Contains(line, "\r") })
	// CRLF is the standard line end of a CSV file.
	isCSVFile := isFinal && printed.mostly(func(line string) bool { return strings.Contains(line, ",") && !strings.Contains(line, "\t") })
	syntax := c.mappedFields(step).Syntax
	if role == task.Reducer && (syntax != fields.CSV || !isFinal) {
		syntax = c.resultFields(step).Syntax
	}
	// Where fields have names, a CR is no part of them, and tabs say nothing of what is a record.
	isPlain := syntax == fields.Numbered
	if len(crlf) > 0 && !readCR && !isCSVFile && isPlain {
		c.add(finding{
			title: "the " + string(role) + " ends lines with CRLF, and the CR becomes part of the last field", command: program.Command,
			evidence: []row{{count(crlf), showPlain(program.Out, crlf, shownEvidence)}},
			fix:      `end lines with \n alone; in Python, csv.writer(sys.stdout, lineterminator="\n")`,
		})
	}
	stray := messages(read, printed)
	if len(stray) == 0 && isPlain {
		stray = bareLines(program.Out.Separator, read, printed)
		if isFinal {
			stray = withoutLayout(program.Out.Separator, stray, outputs)
		}
	}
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

// messages returns the lines that are worded like messages. What a script only passes on is not its doing.
func messages(read, printed records) records {
	madeUp := absentFrom(read)
	return printed.where(func(line string) bool {
		match := message.FindStringSubmatch(line)
		return match != nil && madeUp(match[1]+match[2])
	})
}

// bareLines returns the lines of a script's own making that lack the separator that its records have.
func bareLines(separator string, read, printed records) records {
	isBare := func(line string) bool { return !strings.Contains(line, separator) }
	bare := printed.where(isBare)
	if given := len(read.where(isBare)); given >= len(bare) && 4*given <= 3*len(read) {
		return nil // The input is just as ragged.
	}
	// A message for each record makes half the lines, and one for each input line may make more.
	if separated := len(printed) - len(bare); 3*separated < len(printed) {
		return nil
	}
	keys := map[string]bool{}
	for _, line := range printed {
		if key, _, ok := strings.Cut(line, separator); ok && key != "" {
			keys[key] = true
		}
	}
	if 2*len(bare.where(func(line string) bool { return keys[line] })) > len(bare) {
		return nil // They are keys without a value.
	}
	madeUp, readBlank := absentFrom(read), slices.Contains(read, "\n")
	return bare.where(func(line string) bool { return line == "" && !readBlank || line != "" && madeUp(line) })
}

// withoutLayout leaves out the bare lines that lay out a final result for its reader: titles and
// totals, headings over indented lines, and gaps between groups of lines.
func withoutLayout(separator string, bare records, outputs []records) records {
	hasSeparator := func(line string) bool { return strings.Contains(line, separator) }
	separated := slices.Concat(outputs...).where(hasSeparator)
	if len(bare) == 1 || separated.mostly(func(line string) bool { return strings.TrimLeft(line, " \t") != line }) {
		return nil
	}
	var inside records
	for _, output := range outputs {
		if first := slices.IndexFunc(output, hasSeparator); first >= 0 {
			end := len(output)
			for !hasSeparator(output[end-1]) {
				end--
			}
			inside = append(inside, output[first:end]...)
		}
	}
	counts := inside.counts()
	// A line end that is printed twice leaves a gap after every record.
	if counts["\n"] < len(separated)-len(outputs) {
		delete(counts, "\n")
	}
	if len(bare.where(func(line string) bool { return counts[line+"\n"] > 0 })) == 0 {
		return nil
	}
	return bare
}

// absentFrom returns a test of whether some text, in any case, is nowhere in the records.
// Each search goes through them all, so after the first few it sides with the majority.
func absentFrom(all records) func(string) bool {
	const searches = 200
	joined := strings.ToLower(strings.Join(all, ""))
	verdicts, absences := map[string]bool{}, 0
	return func(s string) bool {
		if absent, known := verdicts[s]; known {
			return absent
		}
		if len(verdicts) == searches {
			return 2*absences > searches
		}
		absent := !strings.Contains(joined, strings.ToLower(s))
		verdicts[s] = absent
		if absent {
			absences++
		}
		return absent
	}
}
