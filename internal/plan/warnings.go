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
func unmarkedXML(reader format.Reader, inputs []input) []string {
	const within = 1 << 20
	few := worthALook(inputs, format.XML)
	if len(few) == 0 || reader.RecordIsKey || reader.MarksAreRegexps {
		return nil
	}
	for _, in := range few {
		// A task reports any error.
		if found, err := reader.HasBeginMark(in.File, within); found || err != nil {
			return nil
		}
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

// cutCSV warns of files that are named as CSV, and cut at any line end.
func cutCSV(options format.Options, sources []Source) []string {
	var names []string
	for _, source := range sources {
		if file := source.File(); source.Splits[0].Start > 0 && options.MayBeCSV(file) {
			names = append(names, file.Name)
		}
	}
	if names = slices.Compact(names); len(names) == 0 {
		return nil
	}
	which := names[0]
	if len(names) > 1 {
		which += ", like " + text.Count(len(names)-1, "other file") + ","
	}
	return []string{CutCSVWarning(which)}
}

// CutCSVWarning words the warning for a file that is named as CSV but cut as text.
func CutCSVWarning(name string) string {
	return name + " is cut into several tasks as plain text, so only the first gets its header, and a cut may fall inside a quoted field;" +
		" name it with --csv, or give --input-format text if that is what you want"
}

// packedCSV warns of files that are named as CSV, and follow others in a task.
func packedCSV(options format.Options, sources []Source) []string {
	for _, source := range sources {
		for _, split := range source.Splits[1:] {
			if options.MayBeCSV(split.File) {
				return []string{split.File.Name + " is packed after other files as plain text, so its header looks like a row;" +
					" name it with --csv, or give --input-format text if that is what you want"}
			}
		}
	}
	return nil
}
