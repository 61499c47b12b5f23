package compile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

func (s Step) isRandom() bool { return s.RandomOrder != "" }

func (s Step) hasLines() bool { return s.IO == "" || s.IO == "text" }

// compileRandom takes the place of compileShuffle for --random-order.
func (p *parsedStep) compileRandom(step *task.Step, wire record.Wire) error {
	seed, err := strconv.ParseUint(p.RandomOrder, 10, 64)
	switch {
	case err != nil:
		return fmt.Errorf("--random-order takes a seed, which is a whole number such as 42, and not %s", text.ShellWord(p.RandomOrder))
	case p.Key != "" || p.Sort != "" || p.Partition != "" || p.Combiner != "" || isBuiltin(p.Reducer):
		return errors.New("--random-order has no keys, so --key, --sort, --partition, -c and built-in reducers need a step of their own; put --then between them")
	}
	step.Shuffle = &shuffle.Spec{Partitions: max(p.Reducers, 1), Wire: wire, Seed: strconv.FormatUint(seed, 10)}
	if p.syntax == fields.CSV {
		step.Shuffle.Fields = p.fieldsOf(fields.CSV)
	}
	return nil
}

// shufflesRows reports whether a step puts the input's CSV in a random order, with no script
// before it. That goes as if a column were named: in whole rows, under their header.
func (j Job) shufflesRows(p *parsedStep, before []*parsedStep) bool {
	changesRows := func(p *parsedStep) bool { return !p.passesRecords() || !p.hasLines() }
	return p.isRandom() && j.readsCSV() && !j.CSVNoHeader && p.hasLines() && !slices.ContainsFunc(before, changesRows)
}
