package check

import (
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// show is showPlain with brackets around the fields that a step groups by.
func show(step *task.Step, all records, most int) (lines []string) {
	wire := step.Reducer.In
	if step.Shuffle == nil {
		return showPlain(wire, all, most)
	}
	for _, one := range all[:min(len(all), most)] {
		var fields []string
		if wire.IsText() {
			fields = strings.Split(asText(wire, one), wire.Separator)
		} else {
			key, value, _ := wire.Next([]byte(one))
			fields = []string{string(key.AppendText(nil)), string(value.AppendText(nil))}
		}
		for _, n := range step.Shuffle.Order.KeyFields() {
			if n <= len(fields) {
				fields[n-1] = "[" + fields[n-1] + "]"
			}
		}
		lines = append(lines, visible(strings.Join(fields, wire.Separator)))
	}
	return lines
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
