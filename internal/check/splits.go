package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// unevenly returns the bounds of up to three parts of n records. Equal parts would hide
// an average of averages, and bounds with a common factor a script that takes so many lines at a time.
func unevenly(n int) []int {
	first := n/7 | 1
	second := max(n/2, first+1)
	for haveCommonFactor(first, second) {
		second++
	}
	return slices.Compact([]int{0, min(first, n), min(second, n), n})
}

func haveCommonFactor(a, b int) bool {
	for b != 0 {
		a, b = b, a%b
	}
	return a > 1
}

// firstIndented returns the index of the first record that seems to continue the one before, as in a stack trace, or 0.
func firstIndented(all records) int {
	return 1 + slices.IndexFunc(all[1:], func(line string) bool { return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t") })
}

func (c *checker) checkSplits(t *trial) error {
	if how := c.job.Input.Splitting; t.step.Number == 1 && (how.WholeFiles || how.Lines > 0) {
		return nil // The user has said where the cuts fall.
	}
	for mapper, program := range t.step.Mappers {
		if i, ok := t.largest(mapper); ok && program.IsProcess() && t.pieces[i].nextCut(1) < len(t.pieces[i].records) && !c.unsteady[t.step] {
			if err := c.checkSplit(t, i); err != nil {
				return err
			}
		}
	}
	return nil
}

// firstProductive returns the index of the first record for which a mapper prints, or 0 if
// that is not known. Only a split that starts there shows that a filter skips its first line.
func (c *checker) firstProductive(t *trial, index int) (int, error) {
	p := t.pieces[index].joined()
	if len(t.withoutStray(t.mapped[index])) == 0 {
		return 0, nil
	}
	// The lengths of a start that prints nothing and of one that prints. Most mappers print for the first record.
	silent, printing := 0, len(p.records)
	for length := 1; printing-silent > 1; length = (silent + printing) / 2 {
		mapped, err := c.mapParts(t, p, []int{0, length})
		switch {
		case isScriptFailure(err) || isRowError(err):
			return length, nil // A cut here shows the failure.
		case err != nil:
			return 0, err
		case len(mapped) == 0:
			silent = length
		default:
			printing = length
		}
	}
	return silent, nil
}

// checkSplit maps a piece whole and in parts. The mapper may print other records for the
// parts, as one that counts does, if it loses none and the job's result stays the same.
func (c *checker) checkSplit(t *trial, index int) error {
	p := t.pieces[index].joined()
	productive, err := c.firstProductive(t, index)
	if err != nil {
		return err
	}
	bounds := slices.Compact(slices.Sorted(slices.Values(append(unevenly(len(p.records)), productive, firstIndented(p.records)))))
	whole := func() (records, error) { return c.mapParts(t, p, []int{0, len(p.records)}) }
	cut := func() (records, error) { return c.mapParts(t, p, bounds) }
	fault := finding{
		fault: true, command: t.step.Mappers[p.mapper].Command, fix: splitFix(t.step, p),
		evidence: []row{{"input", []string{p.file.Name + ", " + text.Count(len(p.records), "record") + ", whole and in " + text.Count(len(bounds)-1, "split")}}},
	}
	parts, err := cut()
	if isScriptFailure(err) || isRowError(err) {
		fault.title = "the mapper fails when its input is split"
		c.add(fault)
	}
	if err != nil {
		return err
	}
	mapped := t.withoutStray(t.mapped[index])
	d, wire := compare(mapped, parts), t.step.Reducer.Out
	if d.isNone() {
		return nil
	}
	fault.title = "the mapper loses records where its input is split"
	if len(d.gained) > 0 {
		fault.title = "the job's result depends on where the mapper's input is split"
		if len(d.lost) == 0 && len(d.gained.counts()) == 1 && slices.Contains(mapped, d.gained[0]) {
			fault.fix = "it prints " + text.Excerpt([]byte(strings.TrimSuffix(d.gained[0], "\n"))) + " for each split; send messages to stderr, leave totals to a reducer, and for a header add --keep-header"
		}
		if len(d.lost) == 0 && d.gained.mostly(func(line string) bool { return line == "" }) {
			fault.fix = "it prints an empty line at the start of a split, as tr -s does if that starts with a blank; add | grep . to the mapper"
		}
		whole, cut, wire = c.toEnd(t, index, whole), c.toEnd(t, index, cut), c.job.Steps[len(c.job.Steps)-1].Reducer.Out
		before, err := c.toEnd(t, index, func() (records, error) { return mapped, nil })()
		if err != nil {
			return err
		}
		after, err := c.toEnd(t, index, func() (records, error) { return parts, nil })()
		if err != nil {
			return err
		}
		if d = compare(before, after); d.isNone() {
			return nil
		}
	}
	proven, err := c.reproduces(t, wire, d, whole, cut)
	if proven {
		fault.evidence = append(fault.evidence, d.rows(wire, "whole", "split")...)
		c.add(fault)
	}
	return err
}

func (c *checker) mapParts(t *trial, p piece, bounds []int) (all records, err error) {
	for i := range bounds[1:] {
		mapped, err := c.mapPiece(t.step, p.part(bounds[i], bounds[i+1]))
		if err != nil {
			return nil, err
		}
		all = append(all, mapped...)
	}
	return t.withoutStray(all), nil
}

func (t *trial) withoutStray(mapped records) records {
	return slices.DeleteFunc(slices.Clone(mapped), func(line string) bool { return len(t.stray) > 0 && t.stray[skeleton(line)] })
}

// toEnd extends a way to map one piece to the job's final result.
func (c *checker) toEnd(t *trial, index int, mapPiece rerun) rerun {
	return func() (_ records, err error) {
		mapped := slices.Clone(t.mapped)
		if mapped[index], err = mapPiece(); err != nil {
			return nil, err
		}
		return c.finish(t.step, slices.Concat(mapped...))
	}
}

func splitFix(step *task.Step, p piece) string {
	const general = "treat each record by itself, and leave what spans records to a reducer"
	if step.Number > 1 {
		return general
	}
	input, advice := step.Input, p.file.Layout.Advice()
	takesFlags := cmp.Or(p.file.Format, format.Text) == format.Text && input.Delimiter == "" && p.file.Layout == ""
	var fixes string
	if advice.Harm != "" {
		fixes = "the input is " + advice.What + ", so add " + advice.Flag + "; "
	}
	if takesFlags && p.header == "" {
		fixes += "if it skips or reads a header, add --csv " + text.ShellWord(p.file.Path) + " or --header-match REGEX, which give every split one; "
	}
	if takesFlags && !input.Multiline.HasRecords() {
		fixes += "if it reads records of several lines, add --record-start REGEX or --record-lines N; "
	}
	if fixes != "" {
		fixes += "otherwise "
	}
	return fixes + general + ", or give --whole-files"
}
