package compile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format/output"
)

// compileNames settles what the output's files are called, once the job's steps are known.
func (j Job) compileNames(job *engine.Job) error {
	last := job.Steps[len(job.Steps)-1].Output
	switch {
	case j.Suffix == "" && !j.NameByInput:
		return nil
	case j.Output == "":
		return errors.New("--suffix and --name-by-input name the files in a folder, so they need -o")
	case last.Format == output.Null:
		return errors.New("--output-format null writes no files to name; leave out --suffix and --name-by-input")
	}
	job.Target.ListsParts = true
	if !j.NameByInput {
		return nil
	}
	for _, step := range job.Steps {
		if step.Shuffle != nil {
			return j.inStep(step.Number, errors.New("--name-by-input is for jobs that only map, and this step mixes the records of all inputs; to sort or reduce each file, do that in its mapper"))
		}
		step.WholeParts = step.Number > 1
	}
	for _, flag := range []struct {
		name  string
		given bool
	}{
		{"--split-size", j.SplitSize > 0}, {"--split-lines", j.SplitLines > 0}, {"--pack-files", j.PackFiles},
		{"--maps", slices.ContainsFunc(j.Steps, func(s Step) bool { return s.Maps > 0 })}, {"--route-by", last.Routes()}, {"--part-size", j.PartSize > 0},
	} {
		if flag.given {
			return fmt.Errorf("--name-by-input makes one task and one file of each input, so %s does not apply; leave it out", flag.name)
		}
	}
	job.Input.Splitting.WholeFiles = true
	job.Input.Naming = &plan.Naming{Folder: job.Target.Path, Suffix: last.Suffix(), Retypes: j.Suffix != "" || last.Container() != ""}
	return nil
}
