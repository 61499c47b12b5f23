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
	if !program.IsProcess() {
		return p.records, nil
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
	split.File.Name, split.File.Path = "the sample of "+p.name, p.path
	if len(p.offsets) > 0 && p.header == "" && program.In.IsText() {
		split.Start = p.offsets[0]
	}
	return r.capture(spec, program.Out)
}

// A reduction has the input and the output of each partition that was run.
type reduction struct{ inputs, outputs []records }

func (r reduction) input() records { return slices.Concat(r.inputs...) }

func (r reduction) result() records { return slices.Concat(r.outputs...) }

// reduce sorts map output and runs the reducer. It leaves out the partitions that the
// sample leaves empty, since the whole input may well fill them.
func (r *runner) reduce(step *task.Step, mapped records) (reduced reduction, err error) {
	if step.Shuffle == nil {
		return reduction{outputs: []records{mapped}}, nil
	}
	stage, spec := passing(step), *step.Shuffle
	stage.Shuffle, spec.KeysOnly = &spec, false
	switch spec.Hash {
	case shuffle.Named:
	case shuffle.Ranges:
		spec.Hash, spec.Partitions = shuffle.XXHash, 1
	default:
		spec.Partitions = min(spec.Partitions, hashPartitions)
	}
	mapTask, err := r.feeding(stage, mapped)
	if err != nil {
		return reduced, err
	}
	sorted, _, err := r.run(mapTask)
	if err != nil {
		return reduced, err
	}
	r.heard.warnings.Add(sorted.Warnings)
	wire, unreduced := step.Reducer.Out, *stage
	unreduced.Reducer = task.Program{In: wire, Out: wire}
	for partition := range spec.Partitions {
		reduceTask := task.Spec{Kind: task.Reduce, Step: &unreduced, ID: task.ID{Reduce: true, Index: partition}, Number: partition, Runs: sorted.Runs}
		input, err := r.capture(reduceTask, wire)
		if err != nil {
			return reduced, err
		}
		if len(input) == 0 && (len(mapped) > 0 || partition > 0) {
			continue
		}
		reduced.inputs = append(reduced.inputs, input)
		reduceTask.Step = stage
		result, err := r.capture(reduceTask, wire)
		if err != nil {
			return reduced, err
		}
		reduced.outputs = append(reduced.outputs, result)
	}
	return reduced, nil
}

// reduceWith runs one process of a program on map output, sorted.
func (r *runner) reduceWith(step *task.Step, role task.Role, mapped records) (records, error) {
	stage, spec := *step, *step.Shuffle
	stage.Shuffle, spec.Hash, spec.Partitions = &spec, shuffle.XXHash, 1
	if role == task.Combiner {
		stage.Reducer = step.Combiner
	}
	reduced, err := r.reduce(&stage, mapped)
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
	stage.Shuffle = &spec
	return r.reduceWith(&stage, role, input)
}

// handOver makes the next step's input of a step's result.
func (r *runner) handOver(step *task.Step, result records) ([]piece, error) {
	file, err := r.store(step, step.Reducer.Out, result)
	if err != nil {
		return nil, err
	}
	next := r.job.Steps[step.Number]
	file.Name = fmt.Sprintf("step %d's result", step.Number)
	p, _, err := readStart(r.reader(next), file, next.Mappers[0].In, quota{})
	return []piece{p}, err
}

// finish runs the job from a step's map output to its end.
func (r *runner) finish(step *task.Step, mapped records) (records, error) {
	reduced, err := r.reduce(step, mapped)
	if err != nil || step.Number == len(r.job.Steps) {
		return reduced.result(), err
	}
	pieces, err := r.handOver(step, reduced.result())
	if err != nil {
		return nil, err
	}
	next := r.job.Steps[step.Number]
	if mapped, err = r.mapPiece(next, pieces[0]); err != nil {
		return nil, err
	}
	return r.finish(next, mapped)
}

// tryOutput finds a result that cannot be routed, or converted to its --output-types.
func (r *runner) tryOutput(result records) error {
	last := r.job.Steps[len(r.job.Steps)-1]
	if !last.Output.Routes() && last.Output.Container() == "" {
		return nil
	}
	stage := passing(last)
	stage.Shuffle, stage.Output = nil, last.Output
	spec, err := r.feeding(stage, result)
	if err == nil {
		_, _, err = r.run(spec)
	}
	return err
}
