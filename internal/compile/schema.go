package compile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

// withParquetDefaults returns the job with what Parquet output implies.
func (j Job) withParquetDefaults() Job {
	if j.OutputFormat != output.Parquet {
		return j
	}
	if j.Compress == "" {
		j.Compress = "zstd"
	}
	if j.readsCSV() && !j.CSVNoHeader && j.passesRecords() {
		j.KeepHeader = true
	}
	return j
}

// passesRecords reports whether the output has some of the input's records, as they were read.
func (j Job) passesRecords() bool {
	return !j.WithOffset && !j.WithFilename && !slices.ContainsFunc(j.steps(), func(step Step) bool {
		p, err := step.parse()
		return err != nil || p.hasScript() || p.builtin.summarizes()
	})
}

// passesParquet reports whether the output is Parquet, and has the records of inputs that are too.
func (j Job) passesParquet(ctx context.Context, request plan.Request) bool {
	switch {
	case j.OutputFormat != output.Parquet || !j.passesRecords():
		return false
	case j.InputFormat != "":
		return j.InputFormat == format.Parquet
	case j.Columns != "" || j.Rows != "":
		return true
	}
	_, found := request.FirstSchema(format.Reader{Context: ctx, Store: stores.Open(ctx, j.access())})
	return found
}

// compileTable sets how the last step's records become rows of Parquet.
func (j Job) compileTable(step *task.Step, last *parsedStep, passesParquet bool) error {
	spec := &step.Output
	table := &spec.Table
	switch {
	case spec.Format != output.Parquet && j.Schema != "":
		return errors.New("--schema gives the types of Parquet output; add --output-format parquet")
	case spec.Format != output.Parquet:
		return nil
	case spec.Joined:
		return errors.New("a Parquet file is read from its end, so it is of no use on stdout; add -o or --output-file")
	case !step.Reducer.Out.IsText():
		return errors.New("Parquet output takes JSON Lines or rows, and not the pairs of binary --io") //nolint:staticcheck // It is a name.
	case j.KeepHeader && j.HeaderMatch != "":
		return errors.New("a Parquet file has no place for the lines of --header-match; leave out --keep-header")
	case passesParquet && j.Schema == "" && (j.Rows != "" || j.KeepHeader):
		return errors.New("the types of Parquet inputs are kept only while their rows are JSON; leave out --rows and --keep-header, or give --schema")
	}
	table.Schema, table.KeepsTypes, table.Escaped = j.Schema, passesParquet && j.Schema == "", j.Rows == string(parquet.TSV)
	table.TriesDrafts = j.SkipBadRecords > 0 && step.Shuffle == nil && spec.Recuts()
	switch {
	case j.KeepHeader || last.writes(fields.CSV, spec):
		table.Syntax = fields.CSV
	case table.KeepsTypes || last.writes(fields.JSON, spec):
		table.Syntax = fields.JSON
	}
	if !spec.Routes() {
		return nil
	}
	return settlePartition(table, spec.Fields.Refs[0])
}

// isTopLevel reports whether a path leads to that member, and no further.
func isTopLevel(path fields.Ref, name string) bool {
	var both fields.Spec
	place := both.Add(path)
	return both.Add(fields.Ref{Path: fields.PathTo(name)}) == place
}

// settlePartition finds the column that --route-by names.
func settlePartition(table *output.Table, route fields.Ref) error {
	columns, _ := parquet.ParseMembers(table.Schema) // Spec.Check reports its error.
	names := columns.Names()
	switch members := route.Members(); {
	case route.Name != "":
		table.Partition = route.Name
		if matches := fields.Match(names, route.Name); len(matches) == 1 {
			table.Partition = names[matches[0]]
		}
	case route.Path != "" && (members == nil || members[0] == "" || !isTopLevel(route, members[0])):
		return fmt.Errorf("--route-by %s: the folders of Parquet stand for a top-level column, and not for a part of one", route)
	case route.Path != "":
		table.Partition = members[0]
	case table.Syntax != fields.Numbered:
		return fmt.Errorf("--route-by %s: the folders of Parquet are named after the column, so give its name", route)
	case names != nil && route.Number > len(names):
		return fmt.Errorf("--route-by %s: --schema has only %d columns; it must have the routed one too, to name the folders", route, len(names))
	case names != nil:
		table.Partition = names[route.Number-1]
	}
	return nil
}
