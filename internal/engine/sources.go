package engine

import (
	"context"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/task"
)

// Request returns the job's input, and what the plan needs to know of the first step to judge it.
func (j Job) Request() plan.Request {
	request, step := j.Input, j.Steps[0]
	request.Skipping.Jobs, request.Skipping.Memory = plan.Cores, j.Budget.Memory
	if j.Budget.JobsGiven {
		request.Skipping.Jobs = j.Budget.Jobs
	}
	readsCSV := step.Input.Fields.Separator != "" && !step.Input.Listing && !step.Input.PicksColumns()
	if readsCSV && !slices.ContainsFunc(step.Mappers, task.Program.IsProcess) {
		keys, all := step.InputFields()
		request.Numbered = &plan.FieldsInUse{Keys: keys, All: all}
	}
	return request
}

// NewReader returns a reader of a step's input for use outside any task.
func NewReader(ctx context.Context, step *task.Step, env Env) format.Reader {
	return format.Reader{
		Options: step.Input, Context: ctx, Store: env.Store.With(ctx), Stdin: env.Stdin, Limits: step.Limits,
		Room: memory.NewRoom(ctx, memory.NewGate(), step.Limits.Max),
	}
}

// Plan returns the sources of a job's first step, and notes their header in that step if it picks columns.
// It calls skipped for each damaged file that is left out.
func Plan(ctx context.Context, job Job, env Env, skipped func(plan.BadFile)) ([]plan.Source, error) {
	if how := &job.Input.Splitting; how.Maps > 0 {
		how.OneSplitEach = job.Steps[0].NeedsFileName()
	} else if how.Pack && !how.Upfront && job.Steps[0].NeedsFileName() {
		how.Pack = false
		env.Message(Message{Level: Note, Text: "--pack-files is not applied, because the mapper reads $mapreduce_map_input_file and so needs a task for each file; --with-filename needs none"})
	}
	job.Input.Splitting.Gather = job.mayGather(job.Steps[0])
	if warning := job.Steps[0].UnusedFileWarning(); warning != "" {
		env.Message(Message{Level: Warning, Text: warning})
	}
	reader := NewReader(ctx, job.Steps[0], env)
	reader.Memory = job.Budget.Memory
	request := job.Request()
	request.Skipping.Tell = skipped
	request.Skipping.Note = func(note string) { env.Message(Message{Level: Note, Text: note}) }
	sources, warnings, err := request.Sources(&reader)
	job.Steps[0].Input = reader.Options
	if err == nil {
		err = plan.KeepTypes(&job.Steps[len(job.Steps)-1].Output, reader, sources)
	}
	if note := job.Input.Splitting.MissedMaps(sources); note != "" {
		env.Message(Message{Level: Note, Text: note})
	}
	if partsRecords(job.Steps[0], sources) {
		warnings = append(warnings, "without a mapper, each line of a record is sorted by itself; give a mapper that prints each record as one line")
	}
	warnings = slices.Concat(job.Warnings, warnings, scatteredLines(job.Steps, sources))
	for _, warning := range warnings {
		env.Message(Message{Level: Warning, Text: warning})
	}
	return sources, err
}

// mayGather reports whether nothing but speed depends on which files share the step's map tasks.
// The cache keeps an entry for each task, and the search for bad records gives up on a task that has no good one.
func (j Job) mayGather(step *task.Step) bool {
	return step.HidesMapTasks() && j.SkipBad == 0 && (j.Cache == "" || step.Number > 1)
}

// partsRecords reports whether a step would sort records of several lines as they are.
func partsRecords(step *task.Step, sources []plan.Source) bool {
	return step.Input.Multiline.HasRecords() && step.Shuffle != nil && !step.Shuffle.IsRandom() && slices.ContainsFunc(sources, func(source plan.Source) bool {
		mapper := step.Mappers[source.Mapper]
		return !mapper.IsProcess() && mapper.In.IsText()
	})
}
