package engine

import (
	"slices"

	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/internal/task"
)

// Request returns the job's input, and what the plan needs to know of the first step to judge it.
func (j Job) Request() plan.Request {
	request, step := j.Input, j.Steps[0]
	readsCSV := step.Input.Fields.Separator != "" && !step.Input.Listing && !step.Input.PicksColumns()
	if readsCSV && !slices.ContainsFunc(step.Mappers, task.Program.IsProcess) {
		request.Numbered = fieldsInUse(step)
	}
	return request
}

// fieldsInUse returns the numbered fields that a step without a mapper takes from its input.
func fieldsInUse(step *task.Step) *plan.FieldsInUse {
	var keys, others []int
	if spec := step.Shuffle; spec != nil && spec.Wire.IsText() {
		keys, others = spec.Order.KeyFields(), []int{spec.PartitionField}
		for _, field := range spec.Order.Sort {
			others = append(others, field.Number)
		}
		if slices.Contains([]string{fold.Sum, fold.Min, fold.Max}, step.Reducer.Fold.Op) {
			others = append(others, slices.Max(keys)+1)
		}
	}
	if !step.Reducer.IsProcess() && step.Reducer.Fold.Op == "" && step.Output.RouteBy > 0 {
		keys = append(slices.Clone(keys), step.Output.RouteBy)
	}
	inRow := func(numbers []int) (own []int) {
		for _, number := range numbers {
			if step.Input.Offsets {
				number-- // The offset comes first.
			}
			if number > 0 {
				own = append(own, number)
			}
		}
		return own
	}
	return &plan.FieldsInUse{Keys: inRow(keys), All: inRow(slices.Concat(keys, others))}
}
