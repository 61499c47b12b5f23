package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// isLastScript reports whether no other script comes between a step's program and the job's output.
func (r *runner) isLastScript(step *task.Step, role task.Role) bool {
	reducer := r.job.Steps[step.Number-1].Reducer // A stage may have the combiner in its place.
	if role == task.Mapper && reducer.IsProcess() || role == task.Reducer && (!reducer.IsProcess() || reducer.Command != step.Reducer.Command) {
		return false
	}
	return !slices.ContainsFunc(r.job.Steps[step.Number:], func(later *task.Step) bool {
		return later.Mappers[0].IsProcess() || later.Reducer.IsProcess()
	})
}

// peelHeader returns what one process printed without the header of --keep-header, and refuses
// a header that is not that of the others. It is for output that is not known to be CSV.
func (r *runner) peelHeader(step *task.Step, role task.Role, printed records) (records, error) {
	rule := r.job.Steps[len(r.job.Steps)-1].Output.Header
	if !rule.Keep || len(printed) == 0 || !r.isLastScript(step, role) {
		return printed, nil
	}
	var header string
	peeler := output.NewPeeler(rule, func(found []byte) { header = string(found) }, func([]byte) error { return nil })
	if err := cmp.Or(peeler.Add([]byte(strings.Join(printed, ""))), peeler.Finish()); err != nil {
		return nil, &printedError{role, rowError{err}}
	}
	r.keptHeader = cmp.Or(r.keptHeader, header)
	if header != r.keptHeader {
		shown := func(header string) string { return text.Excerpt([]byte(strings.TrimSuffix(header, "\n"))) }
		return nil, &printedError{role, rowError{fmt.Errorf(
			"the header is %s for one task, but %s for another; with --keep-header, every task must print the same header before its records",
			shown(r.keptHeader), shown(header))}}
	}
	return printed[peeler.Lines:], nil
}

// headerOf returns the header to show above what a program printed, given that of CSV, if any.
func (r *runner) headerOf(step *task.Step, role task.Role, ofCSV []byte) string {
	if ofCSV == nil && r.isLastScript(step, role) {
		return r.keptHeader
	}
	return string(ofCSV)
}
