package plan

import (
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/text"
)

// worthALook returns only a few files of a format, and only where decoding is cheap,
// so that a warning does not hold up the job.
func worthALook(inputs []input, formatName string) (few []input) {
	for _, in := range inputs {
		if in.Format == formatName && !in.Pipe && in.Memory <= 16<<20 && len(few) < 8 {
			few = append(few, in)
		}
	}
	return few
}

// unmarkedXML warns if the begin mark seems to be mistyped, as no record would be read.
// That it comes late in a large input is no sign of that.
func unmarkedXML(reader format.Reader, inputs []input) []string {
	const within = 1 << 20
	few := worthALook(inputs, format.XML)
	if len(few) == 0 || reader.RecordIsKey || reader.MarksAreRegexps {
		return nil
	}
	sawAll, nearMiss := len(few) == len(inputs), false
	for _, in := range few {
		head, err := reader.ReadXMLHead(in.File, within)
		if head.HasBegin || err != nil { // A task reports any error.
			return nil
		}
		sawAll, nearMiss = sawAll && head.IsAll, nearMiss || head.NearMiss
	}
	if !sawAll && !nearMiss {
		return nil
	}
	return []string{fmt.Sprintf("--xml-begin %s is not in the first %s of %s; the mark is literal text, so for a tag with attributes end it with a space, not >",
		text.ShellWord(reader.Begin), text.Size(within), few[0].Name)}
}

// titledCSV warns if a title would be taken for a header.
func titledCSV(reader format.Reader, inputs []input) []string {
	if reader.TitleLines > 0 || reader.CSVSeparator != "" {
		return nil
	}
	for _, in := range worthALook(inputs, format.CSV) {
		// A task reports any error.
		if head, err := reader.ReadCSVHead(in.File); err == nil && head.LooksLikeTitle {
			return []string{fmt.Sprintf("the header of %s looks like a title: %s; skip title lines with --csv-skip-lines, or confirm the header by giving --csv-separator",
				in.Name, text.Excerpt(head.Header))}
		}
	}
	return nil
}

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

// shadowedMappers warns of patterns that come too late to get any input. A pattern that is
// wider than those that took its files is a fallback, and may well have nothing to do.
func shadowedMappers(patterns, names []string, inputs []input) (warnings []string) {
	for i, pattern := range patterns {
		used, shadowed := false, false
		for n, in := range inputs {
			used = used || in.mapper == i
			if in.mapper < i && !shadowed && Matches(pattern, names[n]) {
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
