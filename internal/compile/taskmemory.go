package compile

import (
	"cmp"
	"fmt"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/text"
)

// fitScripts lets only as many tasks run scripts at once as the machine has memory for, beside
// the job's own budget. One may always run, since swap or a smaller input may let it through.
func (j Job) fitScripts(job *engine.Job, machine int64) {
	if j.TaskMemory == 0 {
		return
	}
	left := max(0, machine-job.Budget.Memory)
	fit := int(min(left/j.TaskMemory, 1<<30))
	job.Budget.Scripts = max(fit, 1)
	wanted := 0
	for _, step := range j.steps() {
		wanted = max(wanted, cmp.Or(step.Jobs, job.Budget.Jobs))
	}
	room := fmt.Sprintf("the %s that --memory leaves of this machine's %s", text.Size(left), text.Size(machine))
	switch need := text.SizeFlag(j.TaskMemory); {
	case fit == 0:
		job.Notes = append(job.Notes, fmt.Sprintf("--task-memory %s is more than %s; running 1 task at once, which may still run out", need, room))
	case fit < wanted:
		job.Notes = append(job.Notes, fmt.Sprintf("--task-memory %s lowers --jobs from %d to %d, to fit %s", need, wanted, fit, room))
	}
}
