package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/text"
)

// cutCSV warns of files that show signs of being CSV, and are cut at any line end.
func cutCSV(sources []Source) []string {
	var files []format.File
	for _, source := range sources {
		if file := source.File(); source.Splits[0].Start > 0 && file.CSVSign != "" {
			files = append(files, file)
		}
	}
	if files = slices.Compact(files); len(files) == 0 {
		return nil
	}
	which := files[0].Name
	if len(files) > 1 {
		which += ", like " + text.Count(len(files)-1, "other file") + ","
	}
	return []string{CutCSVWarning(which, files[0].CSVSign)}
}

const csvAdvice = "; name it with --csv, or give --input-format text if that is what you want"

// CutCSVWarning words the warning for a CSV file that is cut as text.
func CutCSVWarning(name string, sign format.CSVSign) string {
	harm := "so only the first gets its header"
	if sign == format.HasQuotedLines {
		harm = "and has line breaks in quoted fields, so a row may be cut in two"
	}
	return name + " is cut into several tasks as plain text, " + harm + csvAdvice
}

// packedCSV warns of files that seem to have a header, and follow others in a task.
func packedCSV(sources []Source) []string {
	for _, source := range sources {
		for _, split := range source.Splits[1:] {
			if split.File.CSVSign == format.HasHeader {
				return []string{PackedCSVWarning(split.File.Name)}
			}
		}
	}
	return nil
}

// PackedCSVWarning words the warning for a CSV file that is packed as text.
func PackedCSVWarning(name string) string {
	return name + " is packed after other files as plain text, so its header looks like a row" + csvAdvice
}

// missedCSV warns of a compressed file that a pattern of --csv would match but for its codec's suffix.
func missedCSV(patterns []string, inputs []input) []string {
	for _, in := range inputs {
		for _, pattern := range patterns {
			if in.Codec != "" && in.Format != format.CSV && Matches(pattern, strings.TrimSuffix(in.Path, path.Ext(in.Path))) {
				return []string{fmt.Sprintf("%s is read as plain text, header and all, since --csv %s does not match its last suffix; give --csv %s", in.Name, text.ShellWord(pattern), text.ShellWord(pattern+"*"))}
			}
		}
	}
	return nil
}

// shadowedMappers warns of patterns that come too late to get any input. A pattern that is
// wider than those that took its files is a fallback, and may well have nothing to do.
func shadowedMappers(patterns []string, inputs []input) (warnings []string) {
	for i, pattern := range patterns {
		used, shadowed := false, false
		for _, in := range inputs {
			used = used || in.mapper == i
			if in.mapper < i && !shadowed && Matches(pattern, in.Path) {
				earlier := patterns[in.mapper]
				shadowed = !Matches(pattern, earlier) || Matches(earlier, pattern)
			}
		}
		if shadowed && !used {
			warnings = append(warnings, fmt.Sprintf("--map-for %s gets no input, because earlier patterns take all that it matches", text.ShellWord(pattern)))
		}
	}
	return warnings
}
