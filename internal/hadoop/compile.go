package hadoop

import (
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/stage"
	"github.com/mrstream/mrstream/internal/text"
)

// A shape is what Hadoop's options say of a job's input and its one step. Each field names a
// behaviour of the engine.
type shape struct {
	Input     format.Options
	Splitting plan.Splitting
	// Each program's Command counts only if the program has Words, a Fold or a Select.
	Mapper, Combiner, Reducer task.Program
	// Shuffle is nil for a map-only job.
	Shuffle *shuffle.Spec
	Output  output.Spec
	Scripts task.Scripts
	// Ship goes into the folder that tasks run in.
	Ship           []stage.Item
	OnlyShipped    bool
	ReduceAttempts int
	// Unmarked leaves out _SUCCESS.
	Unmarked bool
}

// Compile returns the job for the engine. It comes after the caller has applied the Flags to c.Job.
func (c Command) Compile() (engine.Job, error) {
	job, err := c.Job.Settings()
	if err != nil {
		return job, err
	}
	step, err := c.compileStep()
	if err != nil {
		return job, err
	}
	job.Input = plan.Request{Inputs: c.Job.Inputs, Listed: true, Splitting: c.shape.Splitting, HasMapper: true}
	if c.Job.SplitSize != 0 {
		job.Input.Splitting.Size, job.Input.Splitting.Goal = c.Job.SplitSize, 0
	}
	job.Steps, job.Ship, job.Target.Unmarked = []*task.Step{step}, append([]stage.Item{}, c.shape.Ship...), c.shape.Unmarked
	job.Target.Sealed = c.Mount.Folder != ""
	job.OnlyShipped, job.Access.Properties = c.shape.OnlyShipped, c.properties
	if !slices.ContainsFunc(c.Flags, func(f Flag) bool { return f.Name == "attempts" }) {
		job.ReduceAttempts = c.shape.ReduceAttempts
	}
	return job, nil
}

func (c Command) compileStep() (*task.Step, error) {
	step, d := c.Job.NewStep(1), c.shape
	unlessIdentity := func(program task.Program) task.Program {
		if program.Words == nil && program.Fold.Op == "" && !program.Select.IsSet() {
			program.Command = ""
		}
		return program
	}
	step.Input, step.Output, step.Scripts = d.Input, d.Output, d.Scripts
	step.Scripts.Env = c.Job.Env
	step.Mappers = []task.Program{unlessIdentity(d.Mapper)}
	if d.Shuffle == nil {
		return step, nil
	}
	if d.Shuffle.Partitions > compile.MaxReducers {
		return nil, fmt.Errorf("a job can have at most %s reducers", text.Number(compile.MaxReducers))
	}
	step.Combiner, step.Reducer = unlessIdentity(d.Combiner), unlessIdentity(d.Reducer)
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
	return step, nil
}

// PackingAdvice says how to give each task many files, or returns "" if Hadoop has no way for this input.
func (c Command) PackingAdvice() string {
	switch input := c.shape.Input; {
	case input.Format == format.Text:
		return "-inputformat " + libPackage + "CombineTextInputFormat packs them"
	case input.Format == format.SeqFile && !input.AsText:
		return "-inputformat " + libPackage + "CombineSequenceFileInputFormat packs them"
	}
	return ""
}
