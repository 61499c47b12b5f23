package streaming

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/order"
	"github.com/mrstream/mrstream/internal/output"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

func (j Job) compileSteps() ([]*task.Step, error) {
	given := j.Steps
	if len(given) == 0 {
		given = []Step{{}}
	}
	steps := make([]*task.Step, len(given))
	for i, step := range given {
		steps[i] = &task.Step{
			Number:  i + 1,
			Input:   format.Options{Format: format.Text, Verbatim: true},
			Limits:  record.Limits{Max: int(cmp.Or(j.MaxRecord, defaultMaxRecord)), Skip: j.SkipLongRecords},
			Scripts: task.Scripts{Env: j.Env, CounterLimit: maxCounters, GroupLength: maxCounterName, NameLength: maxCounterName},
			Output:  output.Spec{Format: output.Text},
		}
		if err := step.compile(steps[i]); err != nil {
			if len(given) > 1 {
				err = fmt.Errorf("step %d: %w", i+1, err)
			}
			return nil, err
		}
	}
	steps[0].Input = format.Options{}
	if j.RecordDelimiter != "\n" {
		steps[0].Input.Delimiter = j.RecordDelimiter
	}
	return steps, nil
}

func (s Step) shuffles() bool {
	return s.Reducer != "" || s.Key != "" || s.Sort != "" || s.Reducers > 0
}

func (s Step) compile(step *task.Step) error {
	separator := cmp.Or(s.Separator, "\t")
	switch {
	case s.Combiner != "" && s.Reducer == "":
		return errors.New("a combiner may run any number of times, or never, so it needs a reducer; add -r")
	case s.Reducers < 0 || s.Reducers > maxReducers:
		return fmt.Errorf("--reducers must be from 1 to %s", text.Number(maxReducers))
	case strings.Contains(separator, "\n"):
		return errors.New("--separator cannot hold a line end; for what ends a record, see --record-delimiter")
	}
	wire := record.Wire{Separator: separator}
	step.Mappers = []task.Program{{Command: s.Mapper, In: wire, Out: wire}}
	step.Combiner = task.Program{Command: s.Combiner, In: wire, Out: wire}
	step.Reducer = task.Program{Command: s.Reducer, In: wire, Out: wire}
	step.Output.Separator = separator
	if s.shuffles() {
		sorting, err := s.order(separator)
		if err != nil {
			return err
		}
		step.Shuffle = &shuffle.Spec{Partitions: max(s.Reducers, 1), Wire: wire, Order: sorting}
	}
	return checkPrograms(step)
}

func (s Step) order(separator string) (spec order.Spec, err error) {
	spec.Separator = separator
	if s.Key != "" {
		if spec.Key, err = order.ParseKey(s.Key); err != nil {
			return spec, fmt.Errorf("--key %s: %w", s.Key, err)
		}
	}
	if s.Sort != "" {
		if spec.Sort, err = order.ParseSort(s.Sort); err != nil {
			return spec, fmt.Errorf("--sort %s: %w", s.Sort, err)
		}
	}
	return spec, nil
}

func checkPrograms(step *task.Step) error {
	for _, mapper := range step.Mappers {
		if err := checkProgram(step, task.Mapper, mapper); err != nil {
			return err
		}
	}
	return cmp.Or(checkProgram(step, task.Combiner, step.Combiner), checkProgram(step, task.Reducer, step.Reducer))
}

func checkProgram(step *task.Step, role task.Role, program task.Program) error {
	if program.Command == "" {
		return nil
	}
	command, err := program.Parse()
	if err == nil {
		command.Env = step.Scripts.Env
		err = command.Check()
	}
	if err != nil {
		return fmt.Errorf("cannot run the %s: %w", role, err)
	}
	return nil
}
