package report

import (
	"fmt"
	"time"

	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

const (
	// A mapper that starts within slowMapper is not worth a second try of the job.
	slowMapper = 500 * time.Millisecond
	// idleFactor is how many times the tasks --jobs must be, to exceed them by far.
	idleFactor = 4
)

// resizable returns the step if its map tasks run scripts and could have another size, or else nil.
func (s step) resizable(run Run) *task.Step {
	if run.Command != "run" || s.Number > len(run.Compiled.Steps) || run.Job.NameByInput {
		return nil
	}
	compiled := run.Compiled.Steps[s.Number-1]
	if !compiled.RunsScripts(false) || compiled.Maps > 0 || compiled.Input.IsWhole() {
		return nil
	}
	return compiled
}

// mapSlots is how many of the step's mappers could run at once.
func (s step) mapSlots(run Run) int {
	if fit := run.Compiled.Budget.Scripts; fit > 0 {
		return min(s.jobs, fit)
	}
	return s.jobs
}

// slowStart suggests fewer tasks, where most of their time does not depend on their size.
func (s step) slowStart(run Run) string {
	pace, slots, compiled := s.mapTime.Pace, s.mapSlots(run), s.resizable(run)
	fixed := pace.Fixed()
	piped := s.InputBytes == 0
	if compiled == nil || piped || pace.Tasks < max(2*slots, 3) || fixed < slowMapper || fixed*time.Duration(pace.Tasks) < pace.Busy/2 || compiled.NeedsFileName() {
		return ""
	}
	advice := fmt.Sprintf("each of %s took %s or more, whatever its size; if the mapper is slow to start, try --maps %d",
		text.Count(pace.Tasks, "map task"), text.Duration(fixed), slots)
	switch {
	case s.Number > 1:
	case run.Job.SplitLines > 0:
		advice += " in place of --split-lines"
	case run.Job.SplitSize > 0:
		advice += " in place of --split-size"
	}
	return advice
}

// idleJobs suggests more tasks, where a slow phase left most of --jobs unused.
func (s step) idleJobs(run Run) string {
	took, _ := s.phaseTimes(mapPhase)
	slots := int64(s.mapSlots(run))
	if s.resizable(run) == nil || took < 1 || s.Maps == 0 || slots < idleFactor*s.Maps || s.MapIn < 2*s.Maps || s.Number == 1 && run.Job.WholeFiles {
		return ""
	}
	tasks := min(slots, s.MapIn)
	flag := fmt.Sprint("--maps ", tasks)
	switch {
	case s.Number > 1:
	case run.Job.SplitSize > 0 && s.InputBytes > 0:
		flag = "--split-size " + text.SizeFlag(max(1, s.InputBytes/tasks))
	case run.Job.SplitLines > 0 || s.InputBytes == 0 && run.Job.SplitSize == 0: // A pipe has no size to divide.
		flag = fmt.Sprint("--split-lines ", s.MapIn/tasks)
	case s.InputBytes == 0:
		flag = "a lower --split-size"
	}
	return fmt.Sprintf("--jobs %d had only %s to run; try smaller splits, with %s", slots, text.Count(s.Maps, "map task"), flag)
}
