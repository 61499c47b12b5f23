package compile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/task"
)

// request says which files the first step reads, and how they are divided.
func (j Job) request() (plan.Request, error) {
	first := j.steps()[0]
	request := plan.Request{
		Inputs: j.Inputs, FilesFrom: j.FilesFrom, Exclude: j.Exclude, Skipping: plan.Skipping{Most: j.SkipBadFiles},
		CSV: j.CSV, HasMapper: first.Mapper != "" || len(first.MapFor) == 0,
		Splitting: plan.Splitting{Size: j.SplitSize, Steady: j.Cache != "", Lines: int64(j.SplitLines), WholeFiles: j.WholeFiles || j.readsWholeFiles(), Pack: j.PackFiles, Maps: first.Maps},
	}
	if len(j.Inputs) == 0 && j.FilesFrom == "" {
		request.Inputs = []string{format.Stdin}
	}
	for _, own := range first.MapFor {
		request.MapFor = append(request.MapFor, own.Glob)
	}
	switch {
	case j.FilesFrom == format.Stdin && slices.Contains(j.Inputs, format.Stdin):
		return request, errors.New("the standard input (-) cannot be both an input and the list of --files-from")
	case first.Maps > 0 && (j.SplitSize > 0 || j.SplitLines > 0):
		return request, errors.New("--maps chooses the size of the splits; leave out --split-size and --split-lines")
	case j.SplitLines > 0 && (j.SplitSize > 0 || j.WholeFiles || j.PackFiles):
		return request, errors.New("--split-lines divides the input by itself; leave out --split-size, --whole-files and --pack-files")
	case j.WholeFiles && j.SplitSize > 0 && !j.PackFiles:
		return request, errors.New("--whole-files never splits a file; leave out --split-size")
	}
	return request, plan.CheckExclude(j.Exclude)
}

func (j Job) readsCSV() bool { return len(j.CSV) > 0 || j.InputFormat == format.CSV }

// compileInput sets how the first step reads.
func (j Job) compileInput(step *task.Step, first *parsedStep) error {
	step.Input = format.Options{
		Format: j.InputFormat, Codec: j.InputCodec, KeySeparator: j.InputSeparator,
		Begin: j.XMLBegin, End: j.XMLEnd, Length: int(j.RecordLength),
		NoHeader: j.CSVNoHeader, TitleLines: j.CSVSkipLines, CSVSeparator: j.CSVSeparator, Offsets: j.WithOffset,
		Multiline: format.Multiline{Start: j.RecordStart, Lines: j.RecordLines, Header: j.HeaderMatch},
	}
	step.Input.WholeRows = first.isRandom()
	if j.RecordDelimiter != "\n" {
		step.Input.Delimiter = j.RecordDelimiter
	}
	if j.InputFormat == format.KV {
		step.Input.KeySeparator = cmp.Or(j.InputSeparator, j.steps()[0].separator())
	} else if j.InputSeparator != "" {
		return errors.New("--input-separator needs --input-format kv; for the fields of --key and --sort, give --separator")
	}
	if err := j.compileFilenames(step, first); err != nil {
		return err
	}
	first.compileColumns(step)
	if err := j.compileParquet(step, first); err != nil {
		return err
	}
	switch {
	case step.Input.Format == format.Parquet:
	case step.Input.Columns.Syntax == fields.CSV && (j.WithOffset || j.InputFormat != "" && j.InputFormat != format.CSV):
		return errors.New("a column's name means that the inputs are CSV with a header, so leave out --input-format and --with-offset, or give fields by number")
	case first.syntax == fields.Numbered && j.readsCSV():
		_, used := step.InputFields()
		step.Input.Fields = format.Fields{Separator: first.separator(), Count: slices.Max(append(used, 0))}
	}
	for i := range step.Mappers {
		wire := &step.Mappers[i].In
		wire.Offsets = j.WithOffset
		if j.WithOffset && !wire.IsText() {
			return errors.New("--with-offset applies to lines; with binary --io, a record without a key has its offset for one")
		}
	}
	return cmp.Or(step.Input.Check(), j.checkWholeFiles(step))
}

// link has a step read what the one before wrote. Each part of CSV starts with the header.
func link(before, step *task.Step, csv bool) {
	before.Output.Format, step.Input = output.Text, format.Options{Format: format.Text}
	if csv {
		step.Input.Format = format.CSV
	}
	if !before.Reducer.Out.IsText() {
		before.Output.Format, step.Input.Format = output.SeqFile, format.SeqFile
	}
}

// writes reports whether the last step's records are known to have a syntax, by its own fields or by that of --route-by.
func (p *parsedStep) writes(syntax fields.Syntax, spec *output.Spec) bool {
	return p.written() == syntax || spec.Fields.Syntax == syntax
}

// compileOutput sets how the last step writes.
func (j Job) compileOutput(step *task.Step, last *parsedStep, passesParquet bool) error {
	spec := &step.Output
	spec.Format, spec.Joined = cmp.Or(j.OutputFormat, output.Text), j.Destination() == ""
	spec.NameSuffix = j.Suffix
	if err := spec.SetCodec(j.Compress); err != nil {
		return err
	}
	spec.OneLine = true
	spec.BlockCompress = spec.Container() != "" && spec.Codec != ""
	if j.OutputTypes != "" {
		keyName, valueName, _ := strings.Cut(j.OutputTypes, ",")
		key, keyKnown := writable.Named(keyName)
		value, valueKnown := writable.Named(valueName)
		if !keyKnown || !valueKnown {
			return fmt.Errorf("--output-types takes KEY,VALUE, each one of %s", strings.Join(writable.Names(), ", "))
		}
		spec.KeyClass, spec.ValueClass = key.JavaName(), value.JavaName()
	}
	j.compileRecut(spec, last)
	if err := j.compileTable(step, last, passesParquet); err != nil {
		return err
	}
	onePart := step.Shuffle != nil && step.Shuffle.Partitions == 1
	switch {
	case spec.Routes() && j.Output == "":
		return errors.New("--route-by makes a folder for each value, so it needs -o")
	case spec.Routes() && !step.Reducer.Out.IsText():
		return errors.New("--route-by takes a field of a line, which binary --io doesn't have")
	case spec.Container() != "" && spec.Joined && !onePart:
		return fmt.Errorf("%s cannot follow one another on stdout; add -o, or --reducers 1", spec.Container())
	case spec.Format == output.SeqFile && (j.KeepHeader || last.writes(fields.CSV, spec)):
		return fmt.Errorf("%s have no place for the header of CSV; write text, or add a step whose mapper prints pairs", spec.Container())
	}
	return spec.Check()
}
