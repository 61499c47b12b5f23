package compile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/task"
)

// A parsedStep is a step whose flags have been read for the fields that they name.
type parsedStep struct {
	Step
	key       []fields.Ref
	sort      []order.Column
	hash      shuffle.Hash
	partition fields.Ref
	builtin   builtin
	// route is the job's --route-by, in its last step.
	route fields.Ref
	// syntax is that of the records that the step sorts or, if it only maps, of those that it prints.
	syntax fields.Syntax
}

func (s Step) parse() (p *parsedStep, err error) {
	p = &parsedStep{Step: s}
	if s.Key != "" {
		if p.key, err = order.ParseKey(s.Key); err != nil {
			return nil, fmt.Errorf("--key %s: %w", s.Key, err)
		}
	}
	if s.Sort != "" {
		if p.sort, err = order.ParseSort(s.Sort); err != nil {
			return nil, fmt.Errorf("--sort %s: %w", s.Sort, err)
		}
	}
	switch s.Partition {
	case "", "hash":
	case "range":
		p.hash = shuffle.Ranges
	default:
		field, named := strings.CutPrefix(s.Partition, "field:")
		p.hash = shuffle.Named
		if p.partition, err = fields.Parse(field); !named || err != nil {
			return nil, fmt.Errorf("--partition %s is not one of hash, range, field:N (fields count from 1)", s.Partition)
		}
	}
	if isBuiltin(s.Reducer) {
		p.builtin, err = parseBuiltin(s.Reducer)
	}
	return p, err
}

func (p *parsedStep) hasMapper() bool { return p.Mapper != "" || len(p.MapFor) > 0 }

func (p *parsedStep) hasReducerScript() bool { return p.Reducer != "" && !isBuiltin(p.Reducer) }

func (p *parsedStep) hasScript() bool { return p.hasMapper() || p.hasReducerScript() }

// passesRecords reports whether the step writes records as it has read them.
func (p *parsedStep) passesRecords() bool {
	return !p.hasMapper() && (p.Reducer == "" || p.builtin.top > 0)
}

// refs returns every field that the step names in the records that it maps or sorts. With a
// reducer script, --route-by goes by what that prints instead.
func (p *parsedStep) refs() (refs []*fields.Ref) {
	for i := range p.key {
		refs = append(refs, &p.key[i])
	}
	for i := range p.sort {
		refs = append(refs, &p.sort[i].Ref)
	}
	for i := range p.builtin.figures {
		refs = append(refs, &p.builtin.figures[i].field)
	}
	refs = append(refs, &p.partition)
	if !p.hasReducerScript() {
		refs = append(refs, &p.route)
	}
	return slices.DeleteFunc(refs, func(ref *fields.Ref) bool { return *ref == fields.Ref{} })
}

func syntaxOf(ref fields.Ref) fields.Syntax {
	switch {
	case ref.Path != "":
		return fields.JSON
	case ref.Name != "":
		return fields.CSV
	}
	return fields.Numbered
}

// settleSyntax goes by the step's own fields, and by what the step before is known to have written.
func (p *parsedStep) settleSyntax(input inputSyntax) error {
	given := input.Syntax
	if p.hasMapper() {
		given = fields.Numbered
	}
	var path, other *fields.Ref
	for _, ref := range p.refs() {
		if given == fields.JSON && ref.Name != "" {
			*ref = fields.Ref{Path: input.pathTo(ref.Name)}
		}
		p.syntax = max(p.syntax, syntaxOf(*ref))
		if ref.Path != "" {
			path = ref
		} else if !ref.Whole {
			other = ref
		}
	}
	switch {
	case path != nil && other != nil:
		return fmt.Errorf("%s is a path in JSON, and %s is not; a step's fields are all paths, or all names and numbers", path, other)
	case path != nil && given == fields.CSV && input.isParquet:
		return fmt.Errorf("%s is a path in JSON, but --rows csv makes CSV; give the column's name, or leave --rows out", path)
	case path != nil && given == fields.CSV:
		return fmt.Errorf("%s is a path in JSON, but the step before writes CSV; give the column's name", path)
	case given == fields.CSV:
		p.syntax = fields.CSV
	}
	return nil
}

// written returns the syntax of the step's output, or Numbered if that is not known.
func (p *parsedStep) written() fields.Syntax {
	if p.hasReducerScript() {
		return fields.Numbered
	}
	return p.syntax
}

// parseSteps reads every step's fields, and settles which steps have JSON and which CSV.
func (j Job) parseSteps(given inputSyntax) (steps []*parsedStep, err error) {
	for i, step := range j.steps() {
		_, wireErr := step.wire()
		p, err := step.parse()
		err = cmp.Or(step.validate(i+1), wireErr, err)
		if err == nil && i == len(j.steps())-1 {
			p.route, err = j.route()
		}
		if err == nil && given.Syntax == fields.Numbered && j.shufflesRows(p, steps) {
			given.Syntax = fields.CSV
		}
		if err == nil {
			err = p.settleSyntax(given)
		}
		if err != nil {
			return nil, j.inStep(i+1, err)
		}
		if steps = append(steps, p); given.Syntax != fields.JSON || !p.passesRecords() {
			given = inputSyntax{Syntax: p.written()}
		}
	}
	if err := j.carryFirstRow(steps); err != nil {
		return nil, err
	}
	// A header that a step reads has to come through the steps before it, and not be sorted there.
	for i := len(steps) - 1; i > 0; i-- {
		before := steps[i-1]
		if steps[i].syntax != fields.CSV || steps[i].hasMapper() || before.hasReducerScript() {
			continue
		}
		if before.syntax == fields.Numbered && before.builtin.summarizes() {
			return nil, j.inStep(i+1, fmt.Errorf("step %d names no column, so its results have no header; give fields by number here too", i))
		}
		before.syntax = fields.CSV
	}
	return steps, nil
}

func (j Job) route() (fields.Ref, error) {
	if j.RouteByField == "" {
		return fields.Ref{Number: j.RouteBy}, nil
	}
	ref, err := fields.Parse(j.RouteByField)
	if err == nil && j.RouteBy != 0 {
		err = errors.New("the job has both RouteBy and RouteByField")
	}
	if err != nil {
		return ref, fmt.Errorf("--route-by %s: %w", j.RouteByField, err)
	}
	return ref, nil
}

// fieldsOf returns how the step cuts records of some syntax.
func (p *parsedStep) fieldsOf(syntax fields.Syntax) fields.Spec {
	switch syntax {
	case fields.CSV:
		return fields.Spec{Syntax: syntax, Separator: p.Separator}
	case fields.Numbered:
		return fields.Spec{Separator: p.separator()}
	}
	return fields.Spec{Syntax: syntax}
}

// picks is false for a step that the faster ways of plain lines can serve.
func (p *parsedStep) picks(na []string) bool {
	b := p.builtin
	return p.syntax != fields.Numbered || b.top > 0 || b.figures != nil && (b.lone() == "" || na != nil && b.takesValues()) ||
		slices.ContainsFunc(p.refs(), func(ref *fields.Ref) bool { return ref.Whole }) ||
		slices.ContainsFunc(p.sort, func(c order.Column) bool { return c.Natural })
}

// compileShuffle sets how the step sorts and partitions, and its built-in reducer.
func (p *parsedStep) compileShuffle(step *task.Step, wire record.Wire, na []string) error {
	spec := &shuffle.Spec{Partitions: max(p.Reducers, 1), Wire: wire, Hash: p.hash, Order: order.Spec{Separator: p.separator()}}
	step.Shuffle = spec
	picks, number := p.picks(na), func(ref fields.Ref) int { return ref.Number }
	if picks {
		spec.Fields, spec.Order.OfJSON, number = p.fieldsOf(p.syntax), p.syntax == fields.JSON, spec.Fields.Add
	}
	if picks && p.key == nil && p.sort == nil && p.builtin.top == 0 && p.builtin.namedFields() == nil {
		p.key = []fields.Ref{{Number: 1}}
		if p.syntax == fields.JSON {
			p.key[0] = fields.Ref{Whole: true}
		}
	}
	for _, ref := range p.key {
		spec.Order.Key = append(spec.Order.Key, number(ref))
	}
	for _, c := range p.sort {
		spec.Order.Sort = append(spec.Order.Sort, order.Field{Number: number(c.Ref), Numeric: c.Numeric, Reverse: c.Reverse, Natural: c.Natural})
	}
	if p.hash == shuffle.Named {
		spec.PartitionField = number(p.partition)
	}
	switch {
	case !isBuiltin(p.Reducer):
	case p.Combiner != "":
		return fmt.Errorf("%s combines by itself; leave -c out", p.Reducer)
	case picks:
		return p.builtin.compilePicked(step, na)
	default:
		p.builtin.compilePlain(step)
	}
	return nil
}

// compileColumns has a step of CSV that has no mapper read its input by its headers.
func (p *parsedStep) compileColumns(step *task.Step) {
	if p.syntax != fields.CSV || p.hasMapper() {
		return
	}
	columns := p.fieldsOf(fields.CSV)
	for _, ref := range p.refs() {
		if ref != &p.route || !p.builtin.summarizes() {
			columns.Add(*ref)
		}
	}
	step.Input.Format, step.Input.Columns = format.CSV, columns
}

// follow has a step keep to the headers in the parts of the one before.
func (p *parsedStep) follow(before *parsedStep, step *task.Step) {
	step.InheritsSeparator = before.written() == fields.CSV && before.shuffles() && p.Separator == ""
	// A script's first line may or may not be a header. Either way, an uncut part reads right.
	step.WholeParts = step.Input.Format != format.CSV && (before.syntax == fields.CSV || p.syntax == fields.CSV)
}

// compileRows has the step's output find the header and the records in what it is given, if it
// has to route them, or to pass on CSV that no script has seen.
func (p *parsedStep) compileRows(step *task.Step) {
	switch {
	case p.route != fields.Ref{} && p.hasReducerScript():
		step.Output.Fields = p.fieldsOf(syntaxOf(p.route))
	case p.route != fields.Ref{}, p.syntax == fields.CSV && !p.hasMapper() && !p.shuffles():
		step.Output.Fields = p.fieldsOf(p.syntax)
	}
	if p.route != (fields.Ref{}) {
		step.Output.Fields.Add(p.route)
	}
}
