package task

import (
	"cmp"

	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// shuffleSpec returns the step's, with what the attempt knows of the CSV that it sorts.
func (a *attempt) shuffleSpec() shuffle.Spec {
	spec := *a.Step.Shuffle
	spec.Header, spec.Fields = a.Header, a.withSeparator(spec.Fields)
	return spec
}

// outputSpec returns the step's, with the separator of CSV that no script has printed.
func (a *attempt) outputSpec() output.Spec {
	spec := a.Step.Output
	if !a.Step.Reducer.IsProcess() {
		spec.Fields = a.withSeparator(spec.Fields)
	}
	return spec
}

// withSeparator spares a second guess at a separator that has been found already.
func (a *attempt) withSeparator(spec fields.Spec) fields.Spec {
	switch {
	case spec.Syntax != fields.CSV:
	case a.Header.IsSet():
		spec.Separator = string([]byte{a.Header.Separator})
	default:
		spec.Separator = cmp.Or(a.Step.Input.Columns.Separator, spec.Separator)
	}
	return spec
}

// writesHeader reports whether output that no script prints starts with a header. Each part
// does, but of those that follow one another on stdout, only the first.
func (a *attempt) writesHeader() bool {
	return !a.Step.Output.Joined || a.ID.Index == 0 && a.ID.Chunk == 0
}
