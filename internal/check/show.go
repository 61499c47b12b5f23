package check

import (
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// show is showPlain with brackets around the fields that a step groups by.
func (v view) show(all records, most int) (lines []string) {
	for _, one := range all[:min(len(all), most)] {
		lines = append(lines, visible(v.bracketed(one)))
	}
	return lines
}

// showMapped shows the first records of a step's map output, under any header.
func (r *runner) showMapped(step *task.Step, all records) []string {
	return headed(r.headerOf(step, task.Mapper, r.headers[step.Number].Line), r.view(step).show(all, shownLines))
}

func headed(header string, lines []string) []string {
	if header == "" {
		return lines
	}
	return append([]string{visible(strings.TrimSuffix(header, "\n")) + "   (header)"}, lines...)
}

func showPlain(wire record.Wire, all records, most int) (lines []string) {
	for _, one := range all[:min(len(all), most)] {
		lines = append(lines, visible(asText(wire, one)))
	}
	return lines
}

func asText(wire record.Wire, one string) string {
	if !wire.IsText() {
		key, value, _ := wire.Next([]byte(one))
		one = string(record.Wire{Separator: wire.Separator}.Append(nil, key, value))
	}
	return strings.TrimSuffix(one, "\n")
}

func visible(line string) string {
	if line == "" {
		return "(empty line)"
	}
	return strings.ReplaceAll(clip(line), "\t", "→")
}

func clip(line string) string {
	if head := text.Head(line, shownWidth); head != line {
		return head + "..."
	}
	return line
}
