package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/output"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/schedule"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/tally"
	"github.com/mrstream/mrstream/internal/task"
)

// An engine runs one stage of a step at a time, as real tasks, from records to records.
type engine struct {
	ctx      context.Context
	job      schedule.Job
	folder   string
	executor *executor.Local

	files, skipped int
	sampleBytes    int64
	heard          remarks
}

// remarks are what tasks had to say beside their output.
type remarks struct {
	stderr   []string
	oddities tally.Oddities
}

const (
	// hashPartitions bounds how many reducers start for each run.
	hashPartitions = 4
	taskMemory     = 32 << 20
)

var errFlood = errors.New("too much output")

func (e *engine) outputLimit() int64 { return 16<<20 + 16*e.sampleBytes }

// run runs a task, as often as --attempts allows, and returns what it printed.
func (e *engine) run(spec task.Spec) (result task.Result, printed []byte, err error) {
	spec.Job, spec.Timeout, spec.ID.Step = "check", e.job.Timeout, spec.Step.Number
	spec.Share = task.Share{Memory: taskMemory + spec.Step.LeastMemory(spec.ID.Reduce), OpenFiles: e.job.Budget.OpenFiles / 2, PipeSize: 64 << 10}
	spec.Scratch = e.newPath()
	spec.Parts = spec.Scratch
	if err := os.Mkdir(spec.Scratch, 0o700); err != nil {
		return result, nil, err
	}
	live := task.Live{Status: func(string) {}, Stderr: func(line []byte) {
		if len(e.heard.stderr) < shownLines {
			e.heard.stderr = append(e.heard.stderr, string(line))
		}
	}}
	if spec.Step.Output.RouteBy == 0 {
		live.Stdout = record.WriterFunc(func(p []byte) error {
			if printed = append(printed, p...); int64(len(printed)) > e.outputLimit() {
				return errFlood
			}
			return nil
		})
	}
	defer e.executor.EndPhase()
	for ; ; spec.Attempt++ {
		printed = nil
		if result, err = e.executor.Run(e.ctx, spec, live); err == nil {
			return result, printed, nil
		}
		if !isScriptFailure(err) || spec.Attempt+1 >= e.job.Attempts {
			return result, nil, &schedule.Failure{Spec: spec, Attempts: spec.Attempt + 1, Err: err}
		}
	}
}

// capture runs a task whose output is in the stored form of wire, and returns its records.
func (e *engine) capture(spec task.Spec, wire record.Wire) (records, error) {
	_, printed, err := e.run(spec)
	if err != nil || wire.IsText() {
		return slices.Collect(strings.Lines(string(printed))), err
	}
	file, err := e.save(printed, format.SeqFile)
	if err != nil {
		return nil, err
	}
	p, _, err := readStart(e.reader(spec.Step), file, wire, quota{})
	return p.records, err
}

func (e *engine) newPath() string {
	e.files++
	return filepath.Join(e.folder, fmt.Sprint(e.files))
}

func (e *engine) save(content []byte, form string) (format.File, error) {
	path := e.newPath()
	return format.File{Name: "the sample", Path: path, Size: int64(len(content)), Format: form}, os.WriteFile(path, content, 0o600)
}

// storedAs names the format that keeps a wire's records exactly, as between two steps.
func storedAs(wire record.Wire) string {
	if wire.IsText() {
		return format.Text
	}
	return format.SeqFile
}

func (e *engine) store(step *task.Step, wire record.Wire, content records) (format.File, error) {
	var stored closingBuffer
	limits := record.Limits{Max: step.Limits.Max + int(content.size())} // Escapes and offsets lengthen a record.
	sink := output.NewSink(output.Spec{Format: storedAs(wire)}, output.Task{
		Wire: wire, Limits: limits, Room: e.reader(step).Room,
		Create: func(string) (io.WriteCloser, error) { return &stored, nil },
	})
	defer sink.Free()
	_, err := io.Copy(sink, content.reader())
	if err == nil {
		err = sink.Finish()
	}
	if err != nil {
		return format.File{}, err
	}
	return e.save(stored.Bytes(), storedAs(wire))
}

type closingBuffer struct{ bytes.Buffer }

func (*closingBuffer) Close() error { return nil }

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
func (e *engine) feeding(stage *task.Step, content records) (task.Spec, error) {
	file, err := e.store(stage, stage.Reducer.Out, content)
	return task.Spec{Step: stage, Splits: []format.Split{{File: file, Length: file.Size}}}, err
}

// mapPiece returns what a mapper prints for a piece.
func (e *engine) mapPiece(step *task.Step, p piece) (records, error) {
	program := step.Mappers[p.mapper]
	if !program.IsProcess() {
		return p.records, nil
	}
	stage := passing(step)
	stage.Shuffle, stage.Mappers[0].Command = nil, program.Command
	spec, err := e.feeding(stage, slices.Concat(records{p.header}, p.records))
	if err != nil {
		return nil, err
	}
	// As a chunk, the piece is read from its copy while the script is told of the real file.
	split := &spec.Splits[0]
	split.File.Pipe = true
	cutter, err := e.reader(stage).NewCutter(split.File, format.Quota{Bytes: split.Length + 1})
	if err != nil {
		return nil, err
	}
	defer cutter.Close()
	if *split, err = cutter.Next(e.newPath()); err != nil {
		return nil, err
	}
	split.File.Name, split.File.Path = "the sample of "+p.name, p.path
	if len(p.offsets) > 0 && p.header == "" && program.In.IsText() {
		split.Start = p.offsets[0]
	}
	return e.capture(spec, program.Out)
}

// A reduction has the input and the output of each partition that was run.
type reduction struct{ inputs, outputs []records }

func (r reduction) input() records  { return slices.Concat(r.inputs...) }
func (r reduction) result() records { return slices.Concat(r.outputs...) }

// reduce sorts map output and runs the reducer. It leaves out the partitions that the
// sample leaves empty, since the whole input may well fill them.
func (e *engine) reduce(step *task.Step, mapped records) (r reduction, err error) {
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
	mapTask, err := e.feeding(stage, mapped)
	if err != nil {
		return r, err
	}
	sorted, _, err := e.run(mapTask)
	if err != nil {
		return r, err
	}
	e.heard.oddities.Add(sorted.Oddities)
	wire, unreduced := step.Reducer.Out, *stage
	unreduced.Reducer = task.Program{In: wire, Out: wire}
	for partition := range spec.Partitions {
		reduceTask := task.Spec{Step: &unreduced, ID: task.ID{Reduce: true, Index: partition}, Number: partition, Runs: sorted.Runs}
		input, err := e.capture(reduceTask, wire)
		if err != nil {
			return r, err
		}
		if len(input) == 0 && (len(mapped) > 0 || partition > 0) {
			continue
		}
		r.inputs, reduceTask.Step = append(r.inputs, input), stage
		result, err := e.capture(reduceTask, wire)
		if err != nil {
			return r, err
		}
		r.outputs = append(r.outputs, result)
	}
	return r, nil
}

// reduceWith runs one process of a program on map output, sorted.
func (e *engine) reduceWith(step *task.Step, role task.Role, mapped records) (records, error) {
	stage, spec := *step, *step.Shuffle
	stage.Shuffle, spec.Hash, spec.Partitions = &spec, shuffle.XXHash, 1
	if role == task.Combiner {
		stage.Reducer = step.Combiner
	}
	r, err := e.reduce(&stage, mapped)
	if script, ok := errors.AsType[*task.ScriptError](err); ok {
		failure, _ := errors.AsType[*schedule.Failure](err)
		if script.Role = role; role == task.Combiner { // A combiner is part of a map task.
			failure.Spec.Step, failure.Spec.ID.Reduce = step, false
			failure.Spec.Splits = []format.Split{{File: format.File{Name: "the sample's map output"}, Length: mapped.size()}}
		}
	}
	return r.result(), err
}

// handOver makes the next step's input of a step's result.
func (e *engine) handOver(step *task.Step, result records) ([]piece, error) {
	file, err := e.store(step, step.Reducer.Out, result)
	if err != nil {
		return nil, err
	}
	next := e.job.Steps[step.Number]
	file.Name = fmt.Sprintf("step %d's result", step.Number)
	p, _, err := readStart(e.reader(next), file, next.Mappers[0].In, quota{})
	return []piece{p}, err
}

// finish runs the job from a step's map output to its end.
func (e *engine) finish(step *task.Step, mapped records) (records, error) {
	reduced, err := e.reduce(step, mapped)
	if err != nil || step.Number == len(e.job.Steps) {
		return reduced.result(), err
	}
	pieces, err := e.handOver(step, reduced.result())
	if err != nil {
		return nil, err
	}
	next := e.job.Steps[step.Number]
	if mapped, err = e.mapPiece(next, pieces[0]); err != nil {
		return nil, err
	}
	return e.finish(next, mapped)
}

// tryOutput finds a result that cannot be routed, or converted to its --output-types.
func (e *engine) tryOutput(result records) error {
	last := e.job.Steps[len(e.job.Steps)-1]
	if last.Output.RouteBy == 0 && last.Output.Format != output.SeqFile {
		return nil
	}
	stage := passing(last)
	stage.Shuffle, stage.Output = nil, last.Output
	spec, err := e.feeding(stage, result)
	if err == nil {
		_, _, err = e.run(spec)
	}
	return err
}
