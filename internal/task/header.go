package task

import (
	"bytes"
	"cmp"

	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// shuffleSpec returns the step's Shuffle, with the header and the separator that the attempt knows.
func (a *attempt) shuffleSpec() shuffle.Spec {
	spec := *a.Step.Shuffle
	spec.Header, spec.Fields = a.Header, a.withSeparator(spec.Fields)
	return spec
}

// outputSpec returns the step's Output, with the separator of CSV that no script has printed.
func (a *attempt) outputSpec() output.Spec {
	spec := a.Step.Output
	if !a.Step.Reducer.IsProcess() {
		spec.Fields = a.withSeparator(spec.Fields)
	}
	return spec
}

// runMapperToSort runs the mapper of a step that sorts, and holds the lines of --header-match apart.
func (a *attempt) runMapperToSort(into func(block []byte) error) (int64, error) {
	if a.Step.Shuffle.HeaderMatch == "" {
		return a.runToBlocks(Mapper, a.feedMapper, into)
	}
	rule := output.HeaderRule{Keep: true, Match: a.Step.Shuffle.HeaderMatch}
	peeler := output.NewPeeler(rule, func(header []byte) { a.result.Header.Line = header }, into)
	peeler.Known = a.knownHeader(Mapper)
	records, err := a.runToBlocks(Mapper, a.feedMapper, peeler.Add)
	if err == nil {
		err = peeler.Finish()
	}
	return records - peeler.Lines, err
}

// knownHeader returns the count of the lines of --header-match that a program passes on, or nil
// if only their pattern can tell.
func (a *attempt) knownHeader(role Role) *int64 {
	switch {
	case a.Program(role).IsProcess():
	case role == Mapper && a.Step.Input.Multiline.KeepsHeader:
		return &a.headerLines
	case role == Reducer && a.Step.Shuffle.HeaderMatch != "":
		return new(int64(bytes.Count(a.Header.Line, []byte{'\n'})))
	}
	return nil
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

// FirstMapDiffers reports whether the step's first map task prints a header that the others leave out.
func (s *Step) FirstMapDiffers() bool {
	return s.Shuffle == nil && s.Output.Joined && !s.Output.Header.Keep && s.Output.Fields.Syntax == fields.CSV
}

// writesHeader reports whether output that no script prints starts with a header. Each part
// does, but of those that follow one another on stdout, only the first, unless the job itself drops the others.
func (a *attempt) writesHeader() bool {
	return !a.Step.Output.Joined || a.Step.Output.Header.Keep || a.ID.Index == 0 && a.ID.Chunk == 0
}
