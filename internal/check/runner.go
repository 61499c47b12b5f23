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

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/engine/attempts"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/tally"
)

// A runner runs one stage of a step at a time, as real tasks, from records to records.
type runner struct {
	stores   stores.Set
	ctx      context.Context
	job      engine.Job
	folder   string
	executor *executor.Local

	files, skipped int
	sampleBytes    int64
	heard          remarks
	// headers has the CSV header of each step's map output, by the step's number.
	headers map[int]fields.Header
	// keptHeader is what the last scripts print for --keep-header, if their output is not known to be CSV.
	keptHeader string
}

// remarks are what tasks had to say beside their output.
type remarks struct {
	stderr   []string
	warnings tally.Warnings
	fields   tally.Fields
}

const (
	// hashPartitions bounds how many reducers start for each run.
	hashPartitions = 4
	taskMemory     = 32 << 20
)

var errFlood = &task.Failure{Class: task.Resources, Text: "too much output"}

func (r *runner) outputLimit() int64 { return 16<<20 + 16*r.sampleBytes }

// run runs a task, as often as --attempts allows, and returns what it printed.
func (r *runner) run(spec task.Spec) (result task.Result, printed []byte, err error) {
	spec.Job, spec.Timeout, spec.ID.Step = "check", r.job.Timeout, spec.Step.Number
	spec.Share.Memory = taskMemory + spec.Step.LeastMemory(spec.ID.Reduce) + spec.Share.Decoder
	spec.Share.OpenFiles, spec.Share.PipeSize = r.job.Budget.OpenFiles/2, 64<<10
	spec.Scratch = r.newPath()
	spec.Parts = spec.Scratch
	if err := os.Mkdir(spec.Scratch, 0o700); err != nil {
		return result, nil, err
	}
	live := task.Live{Status: func(string) {}, Stderr: func(line []byte) {
		if len(r.heard.stderr) < shownLines {
			r.heard.stderr = append(r.heard.stderr, string(line))
		}
	}}
	var newOutput func() attempts.Output
	if !spec.Step.Output.Routes() {
		newOutput = func() attempts.Output {
			printed = nil
			return attempts.Direct(record.WriterFunc(func(p []byte) error {
				printed = append(printed, p...)
				if int64(len(printed)) > r.outputLimit() {
					return errFlood
				}
				return nil
			}))
		}
	}
	defer r.executor.EndPhase()
	loop := attempts.Loop{Executor: r.executor, Attempts: r.job.Attempts, Hooks: attempts.Hooks{
		Start: func(task.Spec) (task.Live, func(attempts.Outcome)) { return live, func(attempts.Outcome) {} },
	}}
	result, err = loop.RunOne(r.ctx, spec, newOutput)
	if failure, ok := errors.AsType[*attempts.Failure](err); ok {
		return result, nil, &engine.TaskError{Failure: *failure}
	}
	return result, printed, err
}

// capture runs a task whose output is in the stored form of wire, and returns its records.
func (r *runner) capture(spec task.Spec, wire record.Wire) (records, error) {
	_, printed, err := r.run(spec)
	if err != nil || wire.IsText() {
		return slices.Collect(strings.Lines(string(printed))), err
	}
	file, err := r.save(printed, format.SeqFile)
	if err != nil {
		return nil, err
	}
	p, _, err := readStart(r.reader(spec.Step), file, wire, quota{})
	return p.records, err
}

func (r *runner) newPath() string {
	r.files++
	return filepath.Join(r.folder, fmt.Sprint(r.files))
}

func (r *runner) save(content []byte, form string) (format.File, error) {
	path := r.newPath()
	return format.File{Name: "the sample", Path: path, Size: int64(len(content)), Format: form}, os.WriteFile(path, content, 0o600)
}

// storedAs names the format that keeps a wire's records exactly, as between two steps.
func storedAs(wire record.Wire) string {
	if wire.IsText() {
		return format.Text
	}
	return format.SeqFile
}

func (r *runner) store(step *task.Step, wire record.Wire, content records) (format.File, error) {
	var stored closingBuffer
	limits := record.Limits{Max: step.Limits.Max + int(content.size())} // Escapes and offsets lengthen a record.
	sink := output.NewSink(output.Spec{Format: storedAs(wire)}, output.Task{
		Wire: wire, Limits: limits, Room: r.reader(step).Room,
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
	return r.save(stored.Bytes(), storedAs(wire))
}

type closingBuffer struct{ bytes.Buffer }

func (*closingBuffer) Close() error { return nil }

func (r *runner) reader(step *task.Step) format.Reader {
	reader := engine.NewReader(r.ctx, step, engine.Env{Store: r.stores})
	reader.Memory = r.job.Budget.Memory
	return reader
}

func isScriptFailure(err error) bool {
	_, ok := errors.AsType[*task.ScriptError](err)
	return ok
}
