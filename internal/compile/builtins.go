package compile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/task"
)

// A builtin is a reducer that starts with @, taken apart.
type builtin struct {
	// top is N in @top:N. Otherwise there are figures.
	top     int
	figures []figure
}

// A figure is one item of a list such as @count,sum:amount. A bare one names no field.
type figure struct {
	op    string
	field fields.Ref
}

func isBuiltin(command string) bool { return strings.HasPrefix(command, "@") }

var (
	figureOps = []string{fold.Count, fold.Sum, fold.Mean, fold.Min, fold.Max, fold.Distinct}
	bareOps   = []string{fold.Count, fold.Sum, fold.Min, fold.Max, fold.First}
)

const mostFigures = 200

func parseBuiltin(command string) (b builtin, err error) {
	if count, isTop := strings.CutPrefix(command, "@top"); isTop && (count == "" || count[0] == ':') {
		b.top, err = strconv.Atoi(strings.TrimPrefix(count, ":"))
		if err != nil || b.top < 1 {
			return b, errors.New("@top stands alone, with how many records of each group to keep, as in @top:10")
		}
		return b, nil
	}
	for rest, more := command, true; more; rest, more = strings.CutPrefix(rest, ",") {
		var next figure
		next, rest, err = cutFigure(strings.TrimLeft(rest, " @"))
		if err != nil {
			return b, fmt.Errorf("%s: %w", command, err)
		}
		if !slices.Contains(figureOps, next.op) && command != "@"+fold.First {
			return b, fmt.Errorf("%s is not one of the built-in reducers @%s, @top:N, or a list such as @count,sum:FIELD of %s",
				command, strings.Join(bareOps, ", @"), strings.Join(figureOps, ", "))
		}
		b.figures = append(b.figures, next)
	}
	if len(b.figures) > mostFigures {
		return b, fmt.Errorf("a built-in reducer can list at most %d figures", mostFigures)
	}
	return b, nil
}

func cutFigure(list string) (f figure, rest string, err error) {
	end := strings.IndexAny(list+",", ",:")
	f.op, rest = strings.TrimSpace(list[:end]), list[end:]
	if !strings.HasPrefix(rest, ":") || !slices.Contains(figureOps, f.op) {
		return f, rest, nil
	}
	f.field, rest, err = fields.Cut(rest[1:])
	switch {
	case err != nil:
	case strings.HasPrefix(rest, ":"):
		err = errors.New("a field here takes no order letters; a name that holds a colon goes in double quotes")
	case f.op == fold.Count:
		err = errors.New("count counts records, and takes no field; distinct:FIELD counts a field's different values")
	case f.field.Whole && f.op != fold.Distinct:
		err = errors.New("field 0, the whole line, can only go with distinct")
	}
	return f, rest, err
}

// lone returns the operation of a built-in that is just one bare name, such as @sum, or "".
func (b builtin) lone() string {
	if len(b.figures) != 1 || b.figures[0].field != (fields.Ref{}) || !slices.Contains(bareOps, b.figures[0].op) {
		return ""
	}
	return b.figures[0].op
}

// summarizes reports whether the built-in makes records of its own.
func (b builtin) summarizes() bool { return b.figures != nil && b.lone() != fold.First }

func (b builtin) takesValues() bool {
	return slices.ContainsFunc(b.figures, func(f figure) bool { return f.op != fold.Count && f.op != fold.First })
}

// namedFields returns the fields that its figures name.
func (b builtin) namedFields() (refs []fields.Ref) {
	for _, f := range b.figures {
		if f.field != (fields.Ref{}) {
			refs = append(refs, f.field)
		}
	}
	return refs
}

// compilePlain sets a lone built-in over the numbered fields of plain lines.
func (b builtin) compilePlain(step *task.Step) {
	op, spec := b.lone(), step.Shuffle
	// Naming the key keeps groups whole even where their sort fields tie as numbers.
	spec.Order.Key = spec.Order.KeyFields()
	if op != fold.First {
		spec.Order.Sort = sortOfKey(spec.Order) // Only the first record cares how a group is ordered.
	}
	step.Reducer.Fold = fold.Spec{Op: op, Order: spec.Order}
	spec.KeysOnly = op == fold.Count
	// A partial result would lose the field that names its partition.
	if step.Reducer.Fold.Combines() && spec.Hash != shuffle.Named {
		step.Combiner = step.Reducer
	}
}

func sortOfKey(spec order.Spec) []order.Field {
	return slices.DeleteFunc(slices.Clone(spec.Sort), func(f order.Field) bool { return !slices.Contains(spec.Key, f.Number) })
}

// compilePicked sets a built-in over picked fields.
func (b builtin) compilePicked(step *task.Step, na []string) error {
	spec := step.Shuffle
	spec.Order.OneGroup = spec.Order.Key == nil && (b.top > 0 || b.namedFields() != nil)
	spec.Order.Key = spec.Order.KeyFields()
	var key []fields.Ref
	var keyNumbers []int
	for _, field := range spec.Order.Key {
		key, keyNumbers = append(key, spec.Fields.Refs[field-1]), append(keyNumbers, spec.Fields.Refs[field-1].Number)
	}
	numberedKey := key != nil && !slices.Contains(keyNumbers, 0)
	switch {
	case b.lone() == fold.First && numberedKey && spec.Fields.Syntax == fields.Numbered:
		step.Reducer.Fold = fold.Spec{Op: fold.First, Order: order.Spec{Separator: spec.Order.Separator, Key: keyNumbers}}
		return nil
	case !b.summarizes():
		step.Reducer.Fold, spec.Top = fold.Spec{Op: fold.Top}, max(b.top, 1)
		return nil
	}
	ofKey := sortOfKey(spec.Order)
	if len(ofKey) < len(spec.Order.Sort) && (b.lone() == "" || spec.Fields.Syntax != fields.Numbered) {
		return fmt.Errorf("%s makes one record of each group, so --sort can name only fields of --key; to order the results, add a step, as in --then --sort count:nr", step.Reducer.Command)
	}
	spec.Order.Sort, spec.Fields.SkipBlank = ofKey, b.takesValues()
	spec.Summary = fold.Summary{Key: spec.Order.Key, NA: na, KeyIsPlain: len(ofKey) == 0}
	for _, f := range b.figures {
		aggregate := fold.Aggregate{Op: f.op}
		switch {
		case f.op == fold.Count:
		case f.field != fields.Ref{}:
			aggregate.Field = spec.Fields.Add(f.field)
		case numberedKey && slices.Contains(bareOps, f.op):
			aggregate.Field, aggregate.NumbersOnly = spec.Fields.Add(fields.Ref{Number: slices.Max(keyNumbers) + 1}), true
		default:
			example := map[fields.Syntax]string{fields.Numbered: "2", fields.JSON: ".amount", fields.CSV: "amount"}[spec.Fields.Syntax]
			return fmt.Errorf("%s of which field? Name it, as in @%[1]s:%s", f.op, example)
		}
		spec.Summary.Aggregates = append(spec.Summary.Aggregates, aggregate)
	}
	step.Reducer.Fold = fold.Spec{Op: fold.Summarize}
	return nil
}
