package compile

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task"
)

// An inputSyntax is what is known of the inputs' records before they are planned.
type inputSyntax struct {
	fields.Syntax
	// isParquet is set if the inputs are, and schema is that of the first, if it has been read.
	isParquet bool
	schema    *parquet.Schema
	// columns are the names that --columns has chosen.
	columns []string
}

// inputSyntax looks at the first input only if that decides what a plain name means: a column of
// CSV, or a member of the JSON that Parquet is read as.
func (j Job) inputSyntax(ctx context.Context, request plan.Request) inputSyntax {
	switch {
	case j.InputFormat == format.JSONArray:
		return inputSyntax{Syntax: fields.JSON}
	case j.Rows == string(parquet.CSV):
		return inputSyntax{Syntax: fields.CSV, isParquet: true}
	case j.Rows != "" || !j.namesInputColumn() || j.InputFormat != "" && j.InputFormat != format.Parquet:
		return inputSyntax{}
	}
	schema, found := request.FirstSchema(format.Reader{Context: ctx, Store: stores.Open(ctx, j.access())})
	if !found && j.InputFormat == "" && j.Columns == "" {
		return inputSyntax{}
	}
	columns, _ := parseColumns(j.Columns) // compileParquet reports its error.
	return inputSyntax{Syntax: fields.JSON, isParquet: true, schema: schema, columns: columns}
}

// namesInputColumn reports whether a step has a plain name for a field that no script has printed.
func (j Job) namesInputColumn() bool {
	for i, step := range j.steps() {
		p, err := step.parse()
		if err != nil || p.hasMapper() {
			return false
		}
		if i == len(j.steps())-1 {
			p.route, _ = j.route() // parseSteps reports its error.
		}
		if slices.ContainsFunc(p.refs(), func(ref *fields.Ref) bool { return ref.Name != "" }) {
			return true
		}
		if !p.passesRecords() {
			return false
		}
	}
	return false
}

// pathTo returns the path that a plain name stands for in JSON. In Parquet, user.id is a struct's
// member unless a column has that name, and a name matches as one of CSV does.
func (in inputSyntax) pathTo(name string) string {
	if !in.isParquet {
		return fields.PathTo(name)
	}
	names := strings.Split(name, ".")
	if in.schema != nil {
		paths := in.schema.Paths()
		if matches := fields.Match(paths, name); len(matches) == 1 && !slices.Contains(in.columns, name) {
			name = paths[matches[0]]
		}
		if path := in.schema.Find([]string{name})[0]; path != nil {
			names = path
		}
	}
	var path strings.Builder
	for _, name := range names {
		path.WriteString(fields.PathTo(name))
	}
	return path.String()
}

// compileParquet sets how the first step reads Parquet. It follows compileColumns.
func (j Job) compileParquet(step *task.Step, first *parsedStep) (err error) {
	options := &step.Input.Parquet
	options.Rows = parquet.Style(j.Rows)
	if j.Columns != "" {
		if options.Columns, err = parseColumns(j.Columns); err != nil {
			return fmt.Errorf("--columns %s: %w", j.Columns, err)
		}
	}
	switch {
	case j.Rows == "" || first.hasMapper():
	case options.Rows == parquet.TSV && first.syntax != fields.Numbered:
		return errors.New("--rows tsv has no header, so its fields have no names; give their numbers, or --rows csv, or leave --rows out")
	case options.Rows == parquet.CSV && (j.WithOffset || len(j.CSV) > 0 || first.Separator != "" && first.Separator != ","):
		return errors.New("without a mapper, --rows csv makes one table of Parquet inputs, with commas; leave out --with-offset, --csv and --separator")
	case options.Rows == parquet.CSV:
		step.Input.Format, step.Input.Columns.Separator = cmp.Or(j.InputFormat, format.Parquet), ","
	}
	return nil
}

// enoughFields returns the paths that a first step sums up, if nothing else of a record can matter.
// Where records may be skipped, they are judged and listed whole.
func (j Job) enoughFields(step *task.Step, first *parsedStep) (paths []parquet.Path) {
	if first.hasMapper() || first.syntax != fields.JSON || !first.builtin.summarizes() || j.SkipBadRecords > 0 || j.SkipLongRecords {
		return nil
	}
	for _, ref := range step.Shuffle.Fields.Refs {
		names := ref.Members()
		if names == nil {
			return nil
		}
		paths = append(paths, names)
	}
	return paths
}

// parseColumns reads the list as a row of CSV, so that a name in double quotes may hold a comma.
func parseColumns(list string) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(list))
	reader.TrimLeadingSpace = true
	rows, err := reader.ReadAll()
	if err != nil || len(rows) != 1 || slices.Contains(rows[0], "") {
		return nil, errors.New("give names with commas between them, as in id,user.name; a name that holds a comma or a quote goes in double quotes")
	}
	return rows[0], nil
}
