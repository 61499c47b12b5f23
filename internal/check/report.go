package check

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/text"
)

const (
	shownLines    = 4
	shownEvidence = 3
	shownWidth    = 120
	adviceWidth   = 64
)

// A finding is a proven fault, or else a suspicion.
type finding struct {
	fault          bool
	step           int
	title, command string
	evidence       []row
	fix            string
}

type row struct {
	label string
	lines []string
}

// A report prints each stage as it is run, and the findings at the end.
type report struct {
	out         io.Writer
	writeErr    error
	quiet       bool
	step, steps int
	findings    []finding
}

// printf prints one line. All of the report passes here, so no user text acts on a terminal.
func (r *report) printf(format string, args ...any) {
	if r.writeErr == nil {
		_, r.writeErr = fmt.Fprintln(r.out, text.Printable(fmt.Sprintf(format, args...)))
	}
}

func (r *report) beginStep(number int) {
	if r.step = number; r.steps > 1 && !r.quiet {
		r.printf("== step %d of %d ==", number, r.steps)
	}
}

func (r *report) stage(name, detail string, count int, lines, stderr []string) {
	if r.quiet {
		return
	}
	if detail != "" {
		detail = " (" + clip(detail) + ")"
	}
	r.printf("%s: %s%s", name, text.Count(count, "record"), detail)
	for _, line := range lines {
		r.printf("    %s", line)
	}
	for _, line := range stderr {
		r.printf("  stderr: %s", clip(line))
	}
}

func (r *report) note(words string) {
	if !r.quiet {
		r.printf("  note: %s", words)
	}
}

func (r *report) add(f finding) {
	f.step = r.step
	r.findings = append(r.findings, f)
}

// conclude prints the findings, and a verdict if the job ran to its end.
func (r *report) conclude(complete bool) (faults int) {
	for _, f := range r.findings {
		kind := "warning"
		if f.fault {
			kind = "fault"
			faults++
		}
		if r.steps > 1 && f.step > 0 {
			kind += fmt.Sprint(" in step ", f.step)
		}
		r.printf("")
		r.printf("%s: %s", kind, f.title)
		r.printRows(slices.Concat([]row{{"command", slices.Collect(strings.Lines(f.command))}}, f.evidence, []row{{"fix", text.Fill(f.fix, adviceWidth)}}))
	}
	if complete && !r.quiet {
		r.printf("")
		r.printf("%s, %s", text.Count(faults, "fault"), text.Count(len(r.findings)-faults, "warning"))
	}
	return faults
}

func (r *report) printRows(rows []row) {
	width := 0
	for _, row := range rows {
		width = max(width, len(row.label))
	}
	for _, row := range rows {
		for _, line := range row.lines {
			r.printf("  %-*s  %s", width, row.label, strings.TrimSuffix(line, "\n"))
			row.label = ""
		}
	}
}

// rows shows what only one side of a difference has.
func (d difference) rows(wire record.Wire, before, after string) []row {
	side := func(only records) []string {
		lines := showPlain(wire, only, shownEvidence)
		if more := len(only) - len(lines); more > 0 {
			return append(lines, "and "+text.Number(more)+" more")
		}
		if len(only) == 0 {
			return []string{"(no such records)"}
		}
		return lines
	}
	return []row{{before, side(d.lost)}, {after, side(d.gained)}}
}
