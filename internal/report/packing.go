package report

import (
	"fmt"

	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/text"
)

const manyFiles, tinyFile = 1000, 64 << 10

// tinyFiles suggests packing, where many small files took a task each.
func (s step) tinyFiles(run Run) string {
	// Packed files share their tasks.
	if s.Number > 1 || s.InputFiles < manyFiles || s.Maps < s.InputFiles || s.InputBytes/s.InputFiles > tinyFile {
		return ""
	}
	remedy := packing(run)
	if remedy == "" {
		return ""
	}
	return fmt.Sprintf("%s of %s on average took a map task each; %s",
		text.Count(s.InputFiles, "file"), text.Size(s.InputBytes/s.InputFiles), remedy)
}

// packing says how to give each task many files. It returns "" to a job that has asked
// for its splits, or that could not be packed without a change in its result.
func packing(run Run) string {
	if len(run.Compiled.Steps) == 0 {
		return ""
	}
	how, first := run.Compiled.Input.Splitting, run.Compiled.Steps[0]
	if how.Pack || how.Maps > 0 || how.Lines > 0 || run.Job.WholeFiles || first.Input.IsWhole() || first.NeedsFileName() {
		return ""
	}
	// Hadoop's commands find their scripts in the task's folder, by the names of what was shipped.
	for _, item := range run.Compiled.Ship {
		shipped := task.Step{Mappers: []task.Program{{Command: item.Name, Words: []string{"sh", item.Source}}}}
		if item.IsRemote() || shipped.NeedsFileName() {
			return ""
		}
	}
	return run.PackingAdvice
}
