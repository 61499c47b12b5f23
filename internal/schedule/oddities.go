package schedule

import (
	"fmt"

	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/tally"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// describe words the warning for an oddity.
func describe(odd tally.Oddity, step *task.Step) string {
	count := func(noun string) string { return text.Count(odd.Count, noun) }
	switch odd.Kind {
	case tally.ShortLines:
		return fmt.Sprintf("%s had too few fields for --key or --sort, such as %s; the separator is %q, and a missing field counts as empty",
			count("line"), odd.Example, step.Shuffle.Order.Separator)
	case tally.NotNumbers:
		return fmt.Sprintf("%s had no number in a numeric --sort field, such as %s; those sort below all numbers", count("line"), odd.Example)
	case tally.PartNumbers:
		return fmt.Sprintf("%s had other text right after the number in a numeric --sort field, such as %s; only the number counts", count("line"), odd.Example)
	case tally.LongRecords:
		return fmt.Sprintf("skipped %s, the first %s", count("long record"), odd.Example)
	case tally.OnlyCR:
		return fmt.Sprintf(`%s had CRs and no LF, and so read as one line, such as %s; if CR ends the lines, add --record-delimiter '\r'`, count("file"), odd.Example)
	case tally.CutCSV:
		return plan.CutCSVWarning(odd.Example)
	case tally.UnreadInput:
		return fmt.Sprintf("%s exited without reading all of its input, such as %s; the unread records are not in the result", count("script"), odd.Example)
	case tally.Abandoned:
		return fmt.Sprintf("%s left an idle background process holding its output, such as %s; it was killed, so anything it had yet to print is missing (end the script with wait)",
			count("script"), odd.Example)
	case tally.DroppedOutput:
		return fmt.Sprintf("%s printed output for an empty partition, such as %s; as in Hadoop, it was dropped", count("reducer"), odd.Example)
	case tally.DroppedSideFiles:
		return fmt.Sprintf("%s left in $mapreduce_task_output_dir, such as %s, had no output folder to go to; give one with -o", count("file"), odd.Example)
	}
	return fmt.Sprintf("%s: %d, such as %s", odd.Kind, odd.Count, odd.Example)
}
