package engine

import (
	"slices"

	"github.com/mrstream/mrstream/internal/engine/plan"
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
