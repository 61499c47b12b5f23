package compile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/task"
)

// sortsHeader reports whether a header would go into the step's sort, unless it is held apart.
func (p *parsedStep) sortsHeader() bool { return p.shuffles() && !p.hasReducerScript() }

// carryFirstRow has a last step that passes on a header of one row treat its records as CSV,
// just as if it named a column. The steps before it then follow suit. A reducer script may make a
// header of its own from any records, but not from ones that a random order has mixed a header into.
func (j Job) carryFirstRow(steps []*parsedStep) error {
	last := steps[len(steps)-1]
	if !j.KeepHeader || j.HeaderMatch != "" || last.hasMapper() && !last.shuffles() ||
		last.hasReducerScript() && (!last.isRandom() || !j.readsCSV() || j.CSVNoHeader) {
		return nil
	}
	fromInput := !slices.ContainsFunc(steps, (*parsedStep).hasScript)
	isTable := j.InputFormat == "" || j.InputFormat == format.CSV || j.Rows == "csv"
	switch {
	case fromInput && (!isTable || j.WithOffset || j.WithFilename || j.RecordStart != "" || j.RecordLines > 0):
		return errors.New("with no script, --keep-header reads the inputs as rows under a header, which doesn't go with --input-format, --with-* or --record-*; give a mapper, or --header-match")
	case last.syntax == fields.JSON:
		return errors.New("--keep-header: the records are JSON, which has no header")
	case fromInput && j.CSVNoHeader:
		return errors.New("--keep-header keeps the input's header in a job without scripts, and --csv-no-header says that there is none")
	}
	last.syntax = fields.CSV
	return nil
}

var errMatchedColumns = errors.New("a column's name means that the header is one row of CSV; leave out --header-match or --keep-header")

// compileHeader sets how the last step finds the header in its output.
func (j Job) compileHeader(steps []*task.Step, parsed []*parsedStep) error {
	if !j.KeepHeader {
		return nil
	}
	last := steps[len(steps)-1]
	last.Output.Header = output.HeaderRule{Keep: true, Match: j.HeaderMatch}
	switch {
	case !last.Reducer.Out.IsText():
		return errors.New("--keep-header takes lines, which binary --io doesn't have")
	case j.HeaderMatch == "":
		return nil
	case last.Output.Fields.Syntax == fields.CSV:
		return errMatchedColumns
	case last.Output.Routes() && !last.Output.Fields.Refs[0].IsNamed():
		return errors.New("--route-by drops a numbered field, which cannot be dropped from the lines of --header-match; leave out --keep-header")
	}
	return j.carryMatchedLines(steps, parsed)
}

// carryMatchedLines brings the lines of --header-match from the last script, or else from the
// input, through the steps that follow.
func (j Job) carryMatchedLines(steps []*task.Step, parsed []*parsedStep) error {
	for i, p := range slices.Backward(parsed) {
		step := steps[i]
		switch {
		case p.hasReducerScript():
			return nil
		case p.syntax == fields.CSV:
			return j.inStep(i+1, errMatchedColumns)
		case p.Reducer != "" && p.builtin.top == 0:
			return j.inStep(i+1, fmt.Errorf("the lines of --header-match are no header for the results of %s; leave out --keep-header", p.Reducer))
		case p.sortsHeader():
			step.Shuffle.HeaderMatch = j.HeaderMatch
		}
		if p.hasMapper() {
			return nil
		}
		step.WholeParts = i > 0 // Each starts with the header.
	}
	steps[0].Input.Multiline.KeepsHeader = true
	return nil
}
