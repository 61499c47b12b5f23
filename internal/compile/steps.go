package compile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

func (s Step) shuffles() bool {
	return s.Reducer != "" || s.Key != "" || s.Sort != "" || s.Reducers > 0
}

func (s Step) separator() string { return cmp.Or(s.Separator, "\t") }

func (s Step) validate(number int) error {
	switch {
	case s.Combiner != "" && s.Reducer == "":
		return errors.New("a combiner may run any number of times, or never, so it needs a reducer; add -r")
	case s.Reducers < 0 || s.Reducers > MaxReducers:
		return fmt.Errorf("--reducers must be from 1 to %s", text.Number(MaxReducers))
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
func (s Step) compile(step *task.Step) error {
	wire, err := s.wire()
	if err = cmp.Or(s.validate(step.Number), err); err != nil {
		return err
	}
	program := func(command string) task.Program { return task.Program{Command: command, In: wire, Out: wire} }
	for _, own := range s.MapFor {
		if own.Glob == "" || own.Mapper == "" {
			return errors.New("--map-for needs a glob and a command, as in '*.csv=python3 rows.py'")
		}
		step.Mappers = append(step.Mappers, program(own.Mapper))
	}
	step.Mappers = append(step.Mappers, program(s.Mapper))
	step.Combiner, step.Reducer = program(s.Combiner), program(s.Reducer)
	if !s.shuffles() {
		return nil
	}
	step.Shuffle = &shuffle.Spec{Partitions: max(s.Reducers, 1), Wire: wire}
	if step.Shuffle.Order, err = s.order(); err != nil {
		return err
	}
	if step.Shuffle.Hash, step.Shuffle.PartitionField, err = s.partitioning(); err != nil {
		return err
	}
	if isBuiltin(s.Reducer) {
		return s.compileBuiltin(step)
	}
	return nil
}

func (s Step) order() (spec order.Spec, err error) {
	spec.Separator = s.separator()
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

func (s Step) partitioning() (hash shuffle.Hash, field int, err error) {
	switch s.Partition {
	case "", "hash":
		return shuffle.XXHash, 0, nil
	case "range":
		return shuffle.Ranges, 0, nil
	}
	number, named := strings.CutPrefix(s.Partition, "field:")
	if field, err = strconv.Atoi(number); !named || err != nil || field < 1 || field > order.MaxField {
		return 0, 0, fmt.Errorf("--partition %s is not one of hash, range, field:N (fields count from 1)", s.Partition)
	}
	return shuffle.Named, field, nil
}

func isBuiltin(command string) bool { return strings.HasPrefix(command, "@") }

func (s Step) compileBuiltin(step *task.Step) error {
	op, spec := s.Reducer[1:], step.Shuffle
	if !slices.Contains(fold.Names(), op) {
		return fmt.Errorf("%s is not one of the built-in reducers @%s", s.Reducer, strings.Join(fold.Names(), ", @"))
	}
	if s.Combiner != "" {
		return fmt.Errorf("%s combines by itself; leave -c out", s.Reducer)
	}
	// Naming the key keeps groups whole even where their sort fields tie as numbers.
	spec.Order.Key = spec.Order.KeyFields()
	if op != fold.First {
		// Only the first record cares how a group is ordered.
		spec.Order.Sort = slices.DeleteFunc(spec.Order.Sort, func(f order.Field) bool { return !slices.Contains(spec.Order.Key, f.Number) })
	}
	step.Reducer.Fold = fold.Spec{Op: op, Order: spec.Order}
	spec.KeysOnly = op == fold.Count
	// A partial result would lose the field that names its partition.
	if step.Reducer.Fold.Combines() && spec.Hash != shuffle.Named {
		step.Combiner = step.Reducer
	}
	return nil
}
