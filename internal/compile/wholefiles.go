package compile

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/deps"
)

func (j Job) readsWholeFiles() bool { return format.Options{Format: j.InputFormat}.IsWhole() }

// checkWholeFiles refuses the flags that are about records, in a format that has only files.
func (j Job) checkWholeFiles(step *task.Step) error {
	if !j.readsWholeFiles() {
		return nil
	}
	for _, flag := range []struct {
		name  string
		given bool
	}{
		{"--split-size", j.SplitSize > 0}, {"--split-lines", j.SplitLines > 0}, {"--pack-files", j.PackFiles},
		{"--with-offset", j.WithOffset}, {"--with-filename", j.WithFilename}, {"--csv", len(j.CSV) > 0},
		{"--maps", j.steps()[0].Maps > 0}, {"--io " + j.steps()[0].IO, !step.Reducer.Out.IsText()},
	} {
		if flag.given {
			return fmt.Errorf("--input-format %s gives each task one whole file, so %s does not apply; leave it out", j.InputFormat, flag.name)
		}
	}
	switch {
	case j.InputFormat != format.Path:
	case j.InputCodec != "" && j.InputCodec != "none":
		return errors.New("--input-format path does not read the files, so --input-codec does not apply; --input-format bytes decompresses them")
	case j.SkipBadFiles > 0:
		return errors.New("--input-format path does not read the files, so --skip-bad-files cannot judge them; --skip-bad-records N leaves out those that the mapper fails on")
	}
	return nil
}

// compileFilenames has the first step's mappers read each file's path before its records.
func (j Job) compileFilenames(step *task.Step, first *parsedStep) error {
	switch {
	case !j.WithFilename:
		return nil
	case !step.Reducer.Out.IsText():
		return errors.New("--with-filename applies to lines, and not to binary --io; the mapper has its file in $mapreduce_map_input_file")
	case first.syntax != fields.Numbered && !first.hasMapper():
		return errors.New("--with-filename puts a field before each record that no name or path leads to; give a mapper, or leave it out")
	}
	step.Input.NameSeparator = first.separator()
	return nil
}

var namesFileVariable = regexp.MustCompile(`\b` + task.FileVariable + `\b`)

// checkFileVariable refuses a program that asks for its file where it is given none.
func (j Job) checkFileVariable(step *task.Step) error {
	const (
		notPath   = "which only --input-format path sets; add that, since in any other format it would handle a file once for each split"
		notMapper = "which is set only for the first step's mapper, under --input-format path"
	)
	refuse := func(role task.Role, why string) error {
		return j.inStep(step.Number, fmt.Errorf("the %s names $%s, %s", role, task.FileVariable, why))
	}
	// Elsewhere only the command is looked at, since one script may serve in several roles.
	switch {
	case namesFileVariable.MatchString(step.Combiner.Command):
		return refuse(task.Combiner, notMapper)
	case namesFileVariable.MatchString(step.Reducer.Command):
		return refuse(task.Reducer, notMapper)
	}
	for _, mapper := range step.Mappers {
		switch {
		case step.Number > 1 && namesFileVariable.MatchString(mapper.Command):
			return refuse(task.Mapper, notMapper)
		case step.Number > 1 || j.InputFormat == format.Path || !mapper.IsProcess():
		case deps.Take(mapper.Command, nil, j.Env).ScriptsMatch(namesFileVariable):
			return refuse(task.Mapper, notPath)
		}
	}
	return nil
}
