package check

import (
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
)

// A trial is a step's plain run on the sample, against which its other runs are measured.
type trial struct {
	step    *task.Step
	pieces  []piece
	mapped  []records // for each piece
	reduced reduction
	// stray has the skeletons of the lines of the mappers' output that have been reported as no records.
	stray map[string]bool
}

func (c *checker) checkStep(step *task.Step, pieces []piece) (reduction, error) {
	c.beginStep(step.Number)
	t := &trial{step: step, pieces: pieces, mapped: make([]records, len(pieces)), stray: map[string]bool{}}
	for mapper := range step.Mappers {
		if err := c.showMapper(t, mapper); err != nil {
			return reduction{}, err
		}
	}
	err := c.showCombiner(t)
	if err != nil {
		c.checkSeparator(t, true)
		return reduction{}, err
	}
	c.heard = remarks{}
	t.reduced, err = c.reduce(step, slices.Concat(t.mapped...))
	c.showReducer(t, err == nil)
	c.checkSeparator(t, err != nil)
	if err != nil {
		return reduction{}, err
	}
	if step.Reducer.IsProcess() {
		c.checkPrinted(step, task.Reducer, step.Reducer, t.reduced.input(), t.reduced.outputs...)
	}
	for _, check := range []func(*trial) error{c.checkRepeats, c.checkSplits, c.checkCombiner, c.checkLastGroup, c.checkNumericKeys, c.checkSpellings} {
		if err := check(t); err != nil {
			return reduction{}, err
		}
	}
	return t.reduced, nil
}

// showMapper runs one of a step's mappers on its pieces.
func (c *checker) showMapper(t *trial, mapper int) error {
	own := t.piecesOf(mapper)
	if len(own) == 0 {
		return nil
	}
	program := t.step.Mappers[mapper]
	if t.step.Number == 1 {
		c.showInput(t, own)
	}
	c.heard = remarks{}
	for _, i := range own {
		var err error
		if t.mapped[i], err = c.mapSkipping(t.step, &t.pieces[i]); err != nil {
			return err
		}
	}
	if !program.IsProcess() {
		return nil
	}
	read, printed := t.traffic(mapper)
	c.stage("mapper output", program.Command, len(printed), c.showMapped(t.step, printed), c.heard.stderr)
	if len(printed) == 0 && len(read) > 0 {
		c.note("the mapper printed nothing, so what follows was not tried on its records; a larger --sample may help")
	}
	for _, line := range c.checkPrinted(t.step, task.Mapper, program, read, t.outputsOf(mapper)...) {
		t.stray[skeleton(line)] = true
	}
	return nil
}

func (c *checker) showInput(t *trial, own []int) {
	first, count := t.pieces[own[0]], 0
	names := map[string]bool{}
	for _, i := range own {
		count, names[t.pieces[i].file.Name] = count+len(t.pieces[i].records), true
	}
	source := first.file.Name
	if len(names) > 1 {
		source += " and " + text.Count(len(names)-1, "more file")
	}
	wire := t.step.Mappers[first.mapper].In
	c.stage("input", source, count, headed(first.header, showPlain(wire, first.records, shownLines)), nil)
}

func (c *checker) showReducer(t *trial, succeeded bool) {
	if t.step.Shuffle == nil {
		return
	}
	input, result := t.reduced.input(), t.reduced.result()
	if succeeded || len(input) > 0 {
		order := text.Count(len(c.view(t.step).groups(input)), "key")
		if t.step.Shuffle.IsRandom() {
			order = "in random order"
		}
		c.stage("reducer input", order, len(input), c.showMapped(t.step, input), nil)
	}
	if succeeded {
		c.stage("result", t.step.Reducer.Command, len(result), headed(c.headerOf(t.step, task.Reducer, t.reduced.header.Line), showPlain(t.step.Reducer.Out, result, shownLines)), c.heard.stderr)
	}
	c.checkWarnings(t.step, c.heard.warnings)
	c.checkFields(c.heard.fields)
}

// piecesOf returns the indexes of a mapper's pieces.
func (t *trial) piecesOf(mapper int) (own []int) {
	for i, p := range t.pieces {
		if p.mapper == mapper {
			own = append(own, i)
		}
	}
	return own
}

// traffic returns all that a mapper read and printed.
func (t *trial) traffic(mapper int) (read, printed records) {
	for _, i := range t.piecesOf(mapper) {
		if header := t.pieces[i].header; header != "" {
			read = append(read, header)
		}
		read, printed = append(read, t.pieces[i].records...), append(printed, t.mapped[i]...)
	}
	return read, printed
}

func (t *trial) outputsOf(mapper int) (outputs []records) {
	for _, i := range t.piecesOf(mapper) {
		outputs = append(outputs, t.mapped[i])
	}
	return outputs
}

// largest returns the index of a mapper's piece with the most records.
func (t *trial) largest(mapper int) (int, bool) {
	own := t.piecesOf(mapper)
	if len(own) == 0 {
		return 0, false
	}
	return slices.MaxFunc(own, func(a, b int) int { return len(t.pieces[a].records) - len(t.pieces[b].records) }), true
}

// checkFields finds a path that no record has, which fails a job.
func (c *checker) checkFields(counts tally.Fields) {
	for _, field := range counts {
		if !field.Required || field.Records == 0 || field.Missing < field.Records {
			continue
		}
		f := finding{fault: !c.partial, title: "no record has the field " + field.Name, fix: "see to the path's spelling; a job fails if none of its records has a field"}
		if c.partial {
			f.title = "no record of the sample has the field " + field.Name
		}
		if field.Seen != "" {
			f.evidence = []row{{"fields seen", text.Fill(field.Seen, adviceWidth)}}
		}
		c.add(f)
	}
}

// checkWarnings passes on what the sort noticed.
func (c *checker) checkWarnings(step *task.Step, warnings tally.Warnings) {
	for _, w := range warnings {
		f := finding{evidence: []row{{text.Count(w.Count, "line"), []string{"such as " + w.Example}}}}
		switch w.Kind {
		case tally.ShortLines:
			f.title = "lines have too few fields for --key or --sort, and a missing field counts as empty"
			f.fix = fmt.Sprintf("count the fields from 1, or give --separator if it is not %q", step.Shuffle.Order.Separator)
		case tally.NotNumbers:
			f.title = "lines have no number in a numeric --sort field, and sort below all numbers"
			f.fix = "count the fields from 1, and leave out headers and messages"
		case tally.PartNumbers:
			f.title = "lines have text right after the number in a numeric --sort field, and only the number counts"
			f.fix = "print plain numbers, without units or thousands separators; sort dates without the n"
		default:
			continue
		}
		c.add(f)
	}
}
