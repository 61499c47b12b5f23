package compile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

func (s Step) shuffles() bool {
	return s.Reducer != "" || s.Key != "" || s.Sort != "" || s.Reducers > 0 || s.isRandom()
}

func (s Step) separator() string { return cmp.Or(s.Separator, "\t") }

func (s Step) validate(number int) error {
	switch {
	case s.Combiner != "" && s.Reducer == "":
		return errors.New("a combiner may run any number of times, or never, so it needs a reducer; add -r")
	case s.Reducers < 0 || s.Reducers > MaxReducers:
		return fmt.Errorf("--reducers must be from 1 to %s", text.Number(MaxReducers))
	case s.Maps < 0 || s.Maps > plan.MaxTasks:
		return fmt.Errorf("--maps must be from 1 to %s", text.Number(plan.MaxTasks))
	case s.Jobs < 0:
		return errors.New("--jobs is negative")
	case strings.Contains(s.Separator, "\n"):
		return errors.New("--separator cannot hold a line end; for what ends a record, see --record-delimiter")
	case s.Partition != "" && !s.shuffles():
		return errors.New("--partition needs partitions; add --reducers N")
	case len(s.MapFor) > 0 && number > 1:
		return errors.New("--map-for chooses among the job's inputs, so it belongs before the first --then")
	case isBuiltin(s.Mapper) || isBuiltin(s.Combiner):
		return errors.New("a name with @ is a built-in reducer, which goes after -r and combines by itself")
	}
	return nil
}

func (s Step) wire() (record.Wire, error) {
	framing, ok := map[string]record.Framing{
		"": record.Lines, "text": record.Lines, "rawbytes": record.RawBytes, "typedbytes": record.TypedBytes,
	}[s.IO]
	if !ok {
		return record.Wire{}, fmt.Errorf("--io %s is not one of text, rawbytes, typedbytes", s.IO)
	}
	if framing != record.Lines && (s.Key != "" || s.Sort != "" || isBuiltin(s.Reducer) || strings.HasPrefix(s.Partition, "field")) {
		return record.Wire{}, fmt.Errorf("with --io %s records have no fields and sort by their keys' bytes, so --key, --sort, --partition field:N and built-in reducers don't apply", s.IO)
	}
	return record.Wire{Framing: framing, Separator: s.separator()}, nil
}

// compile sets a step's programs and its shuffle.
func (p *parsedStep) compile(step *task.Step, na []string) error {
	wire, err := p.wire()
	switch {
	case err != nil:
		return err
	case p.syntax == fields.CSV && (len(p.Separator) > 1 || strings.ContainsAny(p.Separator, "\"\r")):
		return errors.New("with columns that have names, --separator must be one ASCII character other than a quote; or leave it to the header")
	case p.syntax != fields.Numbered && !wire.IsText():
		return fmt.Errorf("with --io %s records have no fields to name", p.IO)
	}
	program := func(command string) task.Program { return task.Program{Command: command, In: wire, Out: wire} }
	for _, own := range p.MapFor {
		if own.Glob == "" || own.Mapper == "" {
			return errors.New("--map-for needs a glob and a command, as in '*.csv=python3 rows.py'")
		}
		step.Mappers = append(step.Mappers, program(own.Mapper))
	}
	step.Mappers = append(step.Mappers, program(p.Mapper))
	step.Combiner, step.Reducer = program(p.Combiner), program(p.Reducer)
	step.Output.Separator = p.separator()
	p.compileRows(step)
	if !p.shuffles() {
		return nil
	}
	if p.isRandom() {
		return p.compileRandom(step, wire)
	}
	return p.compileShuffle(step, wire, na)
}

// compileSteps also tells the request which fields of its inputs are enough.
func (j Job) compileSteps(parsed []*parsedStep, request *plan.Request, passesParquet, seesPrograms bool) (steps []*task.Step, err error) {
	if j.NA != nil && !slices.ContainsFunc(parsed, func(p *parsedStep) bool { return p.builtin.takesValues() }) {
		return nil, errors.New("--na names values that a built-in reducer such as @sum or @mean leaves out, and the job has none")
	}
	for i, p := range parsed {
		step := j.NewStep(i + 1)
		step.Maps, step.Jobs = p.Maps, p.Jobs
		err := p.compile(step, j.NA)
		if err == nil {
			err = step.CheckPrograms(seesPrograms)
		}
		if err != nil {
			return nil, j.inStep(step.Number, err)
		}
		if err := j.checkFileVariable(step); err != nil {
			return nil, err
		}
		if i > 0 {
			link(steps[i-1], step, parsed[i-1].written() == fields.CSV)
			p.compileColumns(step)
			p.follow(parsed[i-1], step)
			step.Input.Verbatim = step.Input.Format != format.CSV
		}
		steps = append(steps, step)
	}
	request.Enough = j.enoughFields(steps[0], parsed[0])
	return steps, cmp.Or(j.compileInput(steps[0], parsed[0]), j.compileHeader(steps, parsed), j.compileOutput(steps[len(steps)-1], parsed[len(steps)-1], passesParquet))
}

// inStep says which step an error is about, if there are several.
func (j Job) inStep(number int, err error) error {
	if len(j.Steps) > 1 {
		return fmt.Errorf("step %d: %w", number, err)
	}
	return err
}
