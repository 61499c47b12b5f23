package plan

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/parquet"
)

// KeepTypes gives an output that keeps its inputs' types the columns of them all.
func KeepTypes(spec *output.Spec, reader format.Reader, sources []Source) error {
	if !spec.Table.KeepsTypes {
		return nil
	}
	var tables []*input
	for _, source := range sources {
		for _, split := range source.Splits {
			switch {
			case split.File.Size == 0 && !split.File.Pipe:
			case split.File.Format != format.Parquet:
				return fmt.Errorf("%s is not Parquet, so it has no types for the output to keep; give --schema", split.File.Name)
			case split.Start == 0:
				tables = append(tables, &input{File: split.File})
			}
		}
	}
	var kept parquet.Members
	err := eachSchema(reader.Context, tables, schemasFrom(reader), func(in *input, schema parquet.Schema) error {
		own, err := schema.Members(parquet.Layout{Columns: in.Table.Columns, Constants: in.Table.Folders})
		if err == nil && kept != nil {
			own, err = kept.Merge(own)
		}
		if kept = own; err != nil {
			return fmt.Errorf("%s: %w; choose the output's types with --schema", in.Name, err)
		}
		return nil
	})
	if err != nil || kept == nil {
		return cmp.Or(err, errors.New("the inputs have no columns whose types the output could keep; give --schema"))
	}
	spec.Table.Schema = kept.String()
	if _, err := parquet.ParseMembers(spec.Table.Schema); err != nil {
		return fmt.Errorf("the inputs' types cannot be kept: %w; choose some columns with --columns, or give --schema", err)
	}
	return spec.Check()
}
