package streaming

import "github.com/mrstream/mrstream/internal/schedule"

// Inspect is for mrstream's own check command, and changes from version to version. It
// returns the job as Run would run it, and the function with which Run words a task's failure.
func Inspect(job Job) (schedule.Job, func(*schedule.Failure) error, error) {
	compiled, err := job.compile()
	if err != nil {
		return compiled, nil, &SetupError{err}
	}
	return compiled, func(failure *schedule.Failure) error {
		return explain(failure, compiled, schedule.Summary{Started: true})
	}, nil
}
