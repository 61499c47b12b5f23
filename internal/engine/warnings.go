package engine

import (
	"fmt"

	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
)

// describe words what tasks have counted.
func describe(w tally.Warning, step *task.Step) string {
	count := func(noun string) string { return text.Count(w.Count, noun) }
	number := func(one, several string) string {
		if w.Count == 1 {
			return one
		}
		return several
	}
	example := number(" (", " (such as ") + w.Example + ")"
	switch w.Kind {
	case tally.ShortLines:
		return fmt.Sprintf("%s had too few fields for --key or --sort, such as %s; the separator is %q, and a missing field counts as empty",
			count("line"), w.Example, step.Shuffle.Order.Separator)
	case tally.NotNumbers:
		return fmt.Sprintf("%s had no number in a numeric --sort field, such as %s; %s below all numbers",
			count("line"), w.Example, number("it sorts", "those sort"))
	case tally.PartNumbers:
		return fmt.Sprintf("%s had other text right after the number in a numeric --sort field, such as %s; only the number counts", count("line"), w.Example)
	case tally.MinusInfinity:
		return fmt.Sprintf(`%s had "-Infinity" in a sorted field%s; as a string it sorts above all numbers, and with :n below them`, count("record"), example)
	case tally.EmptyRows:
		return fmt.Sprintf("%s had only empty cells, and %s; if that is a spreadsheet's blank row, remove it", count("row"), number("counts as a record", "count as records"))
	case tally.RepeatedHeaders:
		return fmt.Sprintf("%s repeated the header, and %s; if files were joined with cat, give them as separate inputs",
			count("row"), number("counts as a record", "count as records"))
	case tally.DoubtfulSeparator:
		return w.Example
	case tally.RecordAsHeader:
		return fmt.Sprintf("--keep-header took %s for the header, and that is just the reducer's first record; a header is sorted with the records unless --key or --sort names a column", w.Example)
	case tally.SwallowedRows:
		return fmt.Sprintf("%s inside a quoted cell had as many tabs as a row%s; a quote at a cell's start opens it, so if quotes are plain text in this file, give fields by number",
			count("line"), example)
	case tally.TextAmongNumbers:
		return fmt.Sprintf("min or max met %s among numbers%s, and text ranks above them; if it stands for no value, name it with --na", count("text"), example)
	case tally.LongRecords:
		return fmt.Sprintf("skipped %s%s %s", count("long record"), number("", ", the first"), w.Example)
	case tally.ShortRecord:
		return fmt.Sprintf("%s%s ended with a record of fewer than %s; check --record-lines, and look for a line that is missing or extra",
			count("file"), example, text.Count(step.Input.Multiline.Lines, "line"))
	case tally.OnlyCR:
		return fmt.Sprintf(`%s%s had CRs and no LF, and so %s read as one line; if CR ends the lines, add --record-delimiter '\r'`,
			count("file"), example, number("was", "each was"))
	case tally.CutCSV:
		return plan.CutCSVWarning(w.Example, format.HasHeader)
	case tally.CutQuotes:
		return plan.CutCSVWarning(w.Example, format.HasQuotedLines)
	case tally.PackedCSV:
		return plan.PackedCSVWarning(w.Example)
	case tally.Scattered:
		return "--random-order took each line for a record, but " + w.Example
	case tally.NoEndMarker:
		return w.Example + " lacks the marker that ends a bgzip file, so it may be cut short; check that its writer finished"
	case tally.MaybeChanged:
		return w.Example + " was touched while the job was reading it. Its size, its modification time and a sample of its content are the same;" +
			" if it was edited all the same, run the job again"
	case tally.UnsortedCombiner:
		return fmt.Sprintf("the combiner printed %s out of key order; as in Hadoop, its output is not sorted again, so a key may reach the reducer in several groups", count("record"))
	case tally.UnreadInput:
		return fmt.Sprintf("%s exited without reading all of %s input%s; the unread records are not in the result",
			count("script"), number("its", "their"), example)
	case tally.Abandoned:
		return fmt.Sprintf("%s%s %s an idle background process holding its output; that was killed, so anything it had yet to print is missing (end the script with wait)",
			count("script"), example, number("left", "each left"))
	case tally.DroppedOutput:
		return fmt.Sprintf("%s printed output for %s%s; as in Hadoop, it was dropped",
			count("reducer"), number("an empty partition", "empty partitions"), example)
	case tally.DroppedSideFiles:
		return fmt.Sprintf("%s left in $mapreduce_task_output_dir%s had no output folder to go to; give one with -o", count("file"), example)
	}
	return fmt.Sprintf("%s: %d, such as %s", w.Kind, w.Count, w.Example)
}
