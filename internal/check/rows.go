package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/internal/task"
)

// Between stages, CSV is held as rows without their header, so that they can be divided,
// joined and compared like any records. A task gets the header back.

func withHeader(header fields.Header, rows records) records {
	if !header.IsSet() {
		return rows
	}
	return slices.Concat(records{string(header.Line)}, rows)
}

// under returns a spec that need not guess the separator of a known header.
func under(header fields.Header, spec fields.Spec) fields.Spec {
	if header.IsSet() {
		spec.Separator = string([]byte{header.Separator})
	}
	return spec
}

// mappedFields returns how a step's map output is cut, or the zero spec if it stays plain lines.
func (r *runner) mappedFields(step *task.Step) fields.Spec {
	if step.Shuffle != nil {
		return step.Shuffle.Fields
	}
	return r.resultFields(step)
}

// resultFields is mappedFields for a step's result. Its syntax is CSV if that starts with a header.
func (r *runner) resultFields(step *task.Step) fields.Spec {
	switch {
	case step.Output.Fields.Syntax != fields.Numbered:
		return step.Output.Fields
	case step.Shuffle != nil && !step.Reducer.IsProcess():
		return fields.Spec{Syntax: step.Shuffle.Fields.Syntax}
	case step.Number == len(r.job.Steps):
		return fields.Spec{}
	}
	switch next := r.job.Steps[step.Number]; {
	case next.Input.Format == format.CSV:
		return fields.Spec{Syntax: fields.CSV, Separator: next.Input.Columns.Separator, Refs: next.Input.Columns.Refs}
	case !next.Mappers[0].IsProcess() && r.mappedFields(next).Syntax == fields.JSON:
		return fields.Spec{Syntax: fields.JSON}
	}
	return fields.Spec{}
}

// A rowError is a header or a record that would fail the job.
type rowError struct{ error }

func (e rowError) Unwrap() error { return e.error }

func otherHeader(known, other fields.Header) error {
	return rowError{fmt.Errorf("the header is %s for one task, but %s for another; all must have the same columns in the same order", known, other)}
}

// A printedError is a rowError that a script is to blame for.
type printedError struct {
	role task.Role
	err  error
}

func (e *printedError) Error() string {
	return fmt.Sprintf("in what the %s printed: %v", e.role, e.err)
}
func (e *printedError) Unwrap() error { return e.err }

func isRowError(err error) bool {
	_, ok := errors.AsType[rowError](err)
	return ok
}

func isBadRecord(err error) bool {
	_, ok := errors.AsType[fields.BadRecord](err)
	return ok
}

// A table is what a fields.Reader finds in some lines.
type table struct {
	header fields.Header
	// rows include the bad ones, and fault is the first complaint.
	rows  records
	fault error

	picker  *fields.Picker
	tallier *fold.Tallier
	taken   bool
}

func (t *table) Begin(picker *fields.Picker) error {
	t.header, t.picker, t.taken = picker.Header, picker, true
	return nil
}

func (t *table) Record(line []byte) (err error) {
	if t.tallier != nil {
		_, err = t.tallier.AppendTally(nil, t.picker, line)
	}
	if err == nil {
		t.rows, t.taken = append(t.rows, string(line)), true
	}
	return err
}

func (t *table) Flush() error { return nil }

// cut finds the header and the records in lines. It also tries them on a summary, if one is set.
func (r *runner) cut(step *task.Step, spec fields.Spec, summary fold.Summary, lines records) *table {
	t := &table{}
	if summary.IsSet() {
		t.tallier = summary.NewTallier()
	}
	open := func() *fields.Reader { return fields.NewReader(spec, step.Limits, r.reader(step).Room, t) }
	reader, start := open(), 0
	defer func() { reader.Free() }()
	for i, line := range lines {
		t.taken = false
		err := reader.Add([]byte(line))
		if i == len(lines)-1 && err == nil {
			err = reader.Finish()
		}
		if err != nil {
			t.fault = cmp.Or(t.fault, error(rowError{err}))
			if !isBadRecord(err) || t.picker == nil {
				break
			}
			t.rows, t.taken = append(t.rows, strings.Join(lines[start:i+1], "")), true
			reader.Free()
			reader = open()
			_ = reader.Add(t.header.Line) // It has been read before.
		}
		if t.taken {
			start = i + 1
		}
	}
	return t
}

// takeMapped returns the records in a map task's output, and refuses what a real one would.
func (r *runner) takeMapped(step *task.Step, lines records) (records, error) {
	spec := r.mappedFields(step)
	var summary fold.Summary
	switch {
	case step.Shuffle != nil && step.Shuffle.Picks():
		summary = step.Shuffle.Summary
	case step.Shuffle != nil:
		return lines, checkValues(step.Reducer.Fold, lines)
	case spec.Syntax == fields.Numbered:
		return lines, nil
	}
	spec.Separator = cmp.Or(step.Input.Columns.Separator, spec.Separator)
	t := r.cut(step, spec, summary, lines)
	// A step that only maps leaves bad records to the next, unless it routes them.
	if t.fault != nil && (step.Shuffle != nil || step.Output.Routes() || t.picker == nil) {
		return nil, t.fault
	}
	switch known := r.headers[step.Number]; {
	case !known.IsSet():
		r.headers[step.Number] = t.header
	case t.header.IsSet() && !t.header.Equal(known) && (step.Shuffle != nil || step.Output.Header.Keep):
		return nil, otherHeader(known, t.header)
	}
	return t.rows, nil
}

// checkValues refuses the first plain line that a built-in reducer would.
func checkValues(builtin fold.Spec, lines records) error {
	check := builtin.NewCheck()
	if check == nil {
		return nil
	}
	for _, line := range lines {
		if err := check([]byte(line)); err != nil {
			return rowError{err}
		}
	}
	return nil
}

// takeResult adds what one reduce task printed to a reduction.
func (r *runner) takeResult(step *task.Step, reduced *reduction, lines records) error {
	spec := r.resultFields(step)
	if spec.Syntax != fields.CSV {
		lines, err := r.peelHeader(step, task.Reducer, lines)
		reduced.outputs = append(reduced.outputs, lines)
		return err
	}
	if !step.Reducer.IsProcess() {
		spec = under(r.headers[step.Number], spec)
	}
	t := r.cut(step, spec, fold.Summary{}, lines)
	if t.fault != nil && t.picker == nil {
		return &printedError{task.Reducer, t.fault}
	}
	if !reduced.header.IsSet() {
		reduced.header = t.header
	} else if t.header.IsSet() && !t.header.Equal(reduced.header) {
		return &printedError{task.Reducer, otherHeader(reduced.header, t.header)}
	}
	reduced.outputs = append(reduced.outputs, t.rows)
	return nil
}
