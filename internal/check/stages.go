package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/task"
)

// passing returns a copy of a step that reads stored records, passes them by its mapper,
// and writes stored records.
func passing(step *task.Step) *task.Step {
	stage, wire := *step, step.Reducer.Out
	stage.Input = format.Options{Format: storedAs(wire), Codec: "none", Verbatim: true}
	stage.Output = output.Spec{Format: storedAs(wire), Separator: step.Output.Separator}
	stage.Mappers, stage.Combiner = []task.Program{{In: wire, Out: wire}}, task.Program{}
	return &stage
}

// feeding returns the map task of a stage that reads the given records.
func (r *runner) feeding(stage *task.Step, content records) (task.Spec, error) {
	file, err := r.store(stage, stage.Reducer.Out, content)
	return task.Spec{Step: stage, Splits: []format.Split{{File: file, Length: file.Size}}}, err
}

// mapPiece returns what a mapper prints for a piece.
func (r *runner) mapPiece(step *task.Step, p piece) (records, error) {
	program := step.Mappers[p.mapper]
	switch {
	case p.whole != nil:
		return r.mapWhole(step, p)
	case program.IsProcess():
	case step.Input.PicksColumns() && p.header != "":
		return r.takeMapped(step, slices.Concat(records{p.header}, p.records))
	default:
		if step.Shuffle != nil && step.Shuffle.IsRandom() {
			p = p.joined()
		}
		return r.takeMapped(step, p.records)
	}
	stage := passing(step)
	stage.Shuffle, stage.Mappers[0].Command = nil, program.Command
	spec, err := r.feeding(stage, slices.Concat(records{p.header}, p.records))
	if err != nil {
		return nil, err
	}
	// As a chunk, the piece is read from its copy while the script is told of the real file.
	split := &spec.Splits[0]
	split.File.Pipe = true
	cutter, err := r.reader(stage).NewCutter(split.File, format.Quota{Bytes: split.Length + 1})
	if err != nil {
		return nil, err
	}
	defer cutter.Close()
	if *split, err = cutter.Next(r.newPath()); err != nil {
		return nil, err
	}
	split.File.Name, split.File.Path = "the sample of "+p.file.Name, p.file.Path
	if len(p.offsets) > 0 && p.header == "" && program.In.IsText() {
		split.Start = p.offsets[0]
	}
	printed, err := r.capture(spec, program.Out)
	if err != nil {
		return nil, err
	}
	return r.takePrinted(step, printed)
}

// takePrinted cuts what a mapper has printed into fields.
func (r *runner) takePrinted(step *task.Step, printed records) (records, error) {
	if r.mappedFields(step).Syntax != fields.CSV {
		var err error
		if printed, err = r.peelHeader(step, task.Mapper, printed); err != nil {
			return nil, err
		}
	}
	// A bad value in numbered fields is best left to the sort, after which the separator is looked at.
	if r.mappedFields(step).Syntax == fields.Numbered && r.job.SkipBad == 0 {
		return printed, nil
	}
	mapped, err := r.takeMapped(step, printed)
	if err != nil {
		return nil, &printedError{task.Mapper, err}
	}
	return mapped, nil
}

// A reduction has the input and the output of each partition that was run.
type reduction struct {
	inputs, outputs []records
	// header is that of the outputs, if they are known to be CSV.
	header fields.Header
}

func (r reduction) input() records { return slices.Concat(r.inputs...) }

func (r reduction) result() records { return slices.Concat(r.outputs...) }

// reduce sorts map output and runs the reducer. It leaves out the partitions that the
// sample leaves empty, since the whole input may well fill them.
func (r *runner) reduce(step *task.Step, mapped records) (reduced reduction, err error) {
	header := r.headers[step.Number]
	if step.Shuffle == nil {
		return reduction{outputs: []records{mapped}, header: header}, nil
	}
	stage, spec := passing(step), *step.Shuffle
	stage.Shuffle, spec.KeysOnly, spec.Fields = &spec, false, under(header, spec.Fields)
	switch spec.Hash {
	case shuffle.Named:
	case shuffle.Ranges:
		spec.Hash, spec.Partitions = shuffle.XXHash, 1
	default:
		spec.Partitions = min(spec.Partitions, hashPartitions)
	}
	if spec.IsRandom() {
		// Such a map task keeps the order that it is given, and only here are the records known as wholes.
		spec.Partitions, mapped = 1, mapped.at(spec.RandomOrder(len(mapped)))
	}
	sorted, err := r.sort(stage, mapped)
	if err != nil {
		return reduced, err
	}
	r.heard.warnings.Add(sorted.Warnings)
	r.heard.fields.Add(sorted.Fields...)
	unreduced, whole := withoutReducer(stage), sorted
	if unreduced.Shuffle != stage.Shuffle {
		whole, err = r.sort(unreduced, mapped)
	}
	if err != nil {
		return reduced, err
	}
	for partition := range spec.Partitions {
		reduceTask := task.Spec{Kind: task.Reduce, Step: unreduced, ID: task.ID{Reduce: true, Index: partition}, Number: partition, Runs: whole.Runs, Header: header}
		input, err := r.capture(reduceTask, step.Reducer.Out)
		if err != nil {
			return reduced, err
		}
		if header.IsSet() {
			input = r.cut(step, spec.Fields, fold.Summary{}, input).rows
		}
		if len(input) == 0 && (len(mapped) > 0 || partition > 0) {
			continue
		}
		reduced.inputs = append(reduced.inputs, input)
		reduceTask.Step, reduceTask.Runs = stage, sorted.Runs
		result, err := r.capture(reduceTask, step.Reducer.Out)
		if err == nil {
			err = r.takeResult(step, &reduced, result)
		}
		if err != nil {
			return reduced, err
		}
	}
	return reduced, nil
}

// sort runs the map task of a stage that has no mapper.
func (r *runner) sort(stage *task.Step, mapped records) (task.Result, error) {
	mapTask, err := r.feeding(stage, withHeader(r.headers[stage.Number], mapped))
	if err != nil {
		return task.Result{}, err
	}
	sorted, _, err := r.run(mapTask)
	return sorted, err
}

// withoutReducer returns a stage that prints its records as they are sorted. It has a shuffle
// of its own if a built-in reducer does some of its work in the stage's.
func withoutReducer(stage *task.Step) *task.Step {
	unreduced, spec, wire := *stage, *stage.Shuffle, stage.Reducer.Out
	unreduced.Reducer = task.Program{In: wire, Out: wire}
	if spec.Summary.IsSet() || spec.Top > 0 {
		spec.Summary, spec.Top, spec.Fields.Refs = fold.Summary{}, 0, slices.Clone(spec.Fields.Refs)
		spec.Fields.Add(fields.Ref{Whole: true}) // With no field at all, it would be a shuffle of plain lines.
		unreduced.Shuffle = &spec
	}
	return &unreduced
}

// reduceWith runs one process of a program on map output, sorted.
func (r *runner) reduceWith(step *task.Step, role task.Role, mapped records) (records, error) {
	stage, spec, header := *step, *step.Shuffle, r.headers[step.Number]
	stage.Shuffle, spec.Hash, spec.Partitions = &spec, shuffle.XXHash, 1
	if role == task.Combiner {
		// What a combiner prints is cut as what it reads.
		stage.Reducer, stage.Output.Fields = step.Combiner, under(header, spec.Fields)
	}
	reduced, err := r.reduce(&stage, mapped)
	if err == nil && role == task.Combiner && reduced.header.IsSet() && !reduced.header.Equal(header) {
		err = fmt.Errorf("the combiner's first line is %s, and not the header %s that it was given", reduced.header, header)
	}
	if printed, ok := errors.AsType[*printedError](err); ok {
		printed.role = role
	}
	if script, ok := errors.AsType[*task.ScriptError](err); ok {
		failure, _ := errors.AsType[*engine.TaskError](err)
		failure.Err = &task.ScriptError{Role: role, Exit: script.Exit}
		if role == task.Combiner { // A combiner is part of a map task.
			failure.Spec.Step, failure.Spec.ID.Reduce = step, false
			failure.Spec.Splits = []format.Split{{File: format.File{Name: "the sample's map output"}, Length: mapped.size()}}
		}
	}
	return reduced.result(), err
}

// reduceUnsorted is reduceWith for records that are to stay in their order.
func (r *runner) reduceUnsorted(step *task.Step, role task.Role, input records) (records, error) {
	stage, spec := *step, *step.Shuffle
	// No record has this field, and records with equal keys keep their order.
	spec.Order = order.Spec{Separator: spec.Order.Separator, Key: []int{fields.MaxNumber}}
	if spec.Picks() {
		spec.Order = step.Shuffle.Order
		spec.Order.Key, spec.Order.Sort, spec.Order.OneGroup = nil, nil, true
	}
	stage.Shuffle = &spec
	return r.reduceWith(&stage, role, input)
}

// handOver makes the next step's input of a step's result.
func (r *runner) handOver(step *task.Step, reduced reduction) ([]piece, error) {
	file, err := r.store(step, step.Reducer.Out, withHeader(reduced.header, reduced.result()))
	if err != nil {
		return nil, err
	}
	next := r.job.Steps[step.Number]
	next.Inherit(r.headers[step.Number])
	file.Name, file.Format = fmt.Sprintf("step %d's result", step.Number), next.Input.Format
	p, _, err := readStart(r.reader(next), file, next.Mappers[0].In, quota{})
	return []piece{p}, err
}

// finish runs the job from a step's map output to its end.
func (r *runner) finish(step *task.Step, mapped records) (records, error) {
	reduced, err := r.reduce(step, mapped)
	if err != nil || step.Number == len(r.job.Steps) {
		return reduced.result(), err
	}
	pieces, err := r.handOver(step, reduced)
	if err != nil {
		return nil, err
	}
	next := r.job.Steps[step.Number]
	if mapped, err = r.mapPiece(next, pieces[0]); err != nil {
		return nil, err
	}
	return r.finish(next, mapped)
}

// tryOutput finds a result that cannot be routed, or converted to its --output-types or --schema.
func (r *runner) tryOutput(reduced reduction) error {
	last := r.job.Steps[len(r.job.Steps)-1]
	if !last.Output.Routes() && last.Output.Container() == "" {
		return nil
	}
	stage := passing(last)
	stage.Shuffle, stage.Output = nil, last.Output
	stage.Output.Fields = under(reduced.header, stage.Output.Fields)
	if stage.Output.LacksSchema() {
		stage.Output.Fields.Refs = nil // One schema is to suit the records of all folders.
	}
	result := withHeader(reduced.header, reduced.result())
	if !reduced.header.IsSet() {
		result = slices.Concat(records{r.keptHeader}, result)
	}
	spec, err := r.feeding(stage, result)
	if err != nil {
		return err
	}
	written, _, err := r.run(spec)
	r.heard.fields.Add(written.Fields...)
	return err
}
