package streaming

import (
	"fmt"

	"github.com/mrstream/mrstream/internal/dialect"
	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/schedule"
	"github.com/mrstream/mrstream/internal/stage"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

// compileDialect takes a job's input and its one step from its dialect.
func (j Job) compileDialect(d *dialect.Dialect, job *schedule.Job) error {
	given, step := j.steps()[0], j.newStep(1)
	named := func(program task.Program, command string) task.Program {
		program.Command = ""
		if program.Words != nil || program.Fold.Op != "" || program.Select.IsSet() {
			program.Command = command
		}
		return program
	}
	step.Input, step.Output, step.Scripts = d.Input, d.Output, d.Scripts
	step.Scripts.Env, step.Scripts.ExactStatus = j.Env, true
	step.Mappers = []task.Program{named(d.Mapper, given.Mapper)}
	if d.Shuffle != nil {
		if d.Shuffle.Partitions > maxReducers {
			return fmt.Errorf("a job can have at most %s reducers", text.Number(maxReducers))
		}
		step.Combiner, step.Reducer = named(d.Combiner, given.Combiner), named(d.Reducer, given.Reducer)
		spec := *d.Shuffle
		step.Shuffle = &spec
		spec.Wire, spec.Aggregates = step.Reducer.In, step.Reducer.Fold.Op != ""
		if spec.Aggregates {
			step.Combiner = step.Reducer
		}
		spec.CombineByPartition = step.Combiner.IsProcess() || step.Combiner.Select.IsSet()
		if !spec.CombineByPartition && !spec.Aggregates {
			step.Combiner = task.Program{}
		}
	}
	job.Input = plan.Request{Inputs: j.Inputs, Listed: true, Splitting: d.Splitting, HasMapper: true}
	job.Steps, job.Ship, job.Target.Unmarked = []*task.Step{step}, append([]stage.Item{}, d.Ship...), d.Unmarked
	if d.ReduceAttempts > 0 {
		job.ReduceAttempts = d.ReduceAttempts
	}
	return nil
}
