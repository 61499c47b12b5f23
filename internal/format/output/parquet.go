package output

import (
	"fmt"
	"io"
	"slices"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/text"
)

// A Table says how records become the rows of Parquet.
type Table struct {
	// Schema is in the form of --schema. With KeepsTypes, it is that of the inputs once they are planned.
	Schema     string `json:",omitempty"`
	KeepsTypes bool   `json:",omitempty"`
	// Syntax is JSON or CSV if the records are known to be. Otherwise each is a JSON object or numbered fields.
	Syntax fields.Syntax `json:",omitempty"`
	// Escaped reads numbered fields as --rows tsv prints them.
	Escaped bool `json:",omitempty"`
	// TriesDrafts finds a misfit while its task can still skip it, and not only in a write task.
	TriesDrafts bool `json:",omitempty"`
	// Partition is the column of --route-by, which is in the folders' names and not in the files.
	Partition string `json:",omitempty"`
}

var parquetKind = kind{
	name: Parquet, newEncoder: newParquetEncoder, memory: parquetMemory, check: checkParquet,
	container: "Parquet files", fileSuffix: ".parquet",
	// A block of JSON usually makes one row group.
	joining: joining{blockSize: func(Spec, *codec.Codec) int64 { return 32 << 20 }, join: joinParquet},
}

// LacksSchema reports whether the output is Parquet of unknown types. Its encoder then only fails
// with a NoSchemaError.
func (s Spec) LacksSchema() bool {
	return s.Format == Parquet && s.Table.Schema == "" && !s.Table.KeepsTypes
}

// A NoSchemaError asks for --schema.
type NoSchemaError struct {
	// Suggestion, if set, suits the first records. Advice is anything else that they call for.
	Suggestion, Advice string
}

func (e *NoSchemaError) Error() string {
	const need = "Parquet output needs --schema, unless the records come from Parquet inputs through no script or summary; "
	if e.Suggestion == "" {
		return need + "give one such as --schema 'id:long,price:decimal(9,2),tags:list<string>'" + e.Advice
	}
	return need + "the first records fit --schema " + text.ShellWord(e.Suggestion) + e.Advice
}

func checkParquet(s Spec, c *codec.Codec) error {
	if !parquet.Takes(c) {
		return fmt.Errorf("--compress %s cannot be used for Parquet; give zstd, which is the default, gzip or none", s.Codec)
	}
	if s.Table.Schema == "" {
		return checkText(s, c)
	}
	columns, err := parquet.ParseMembers(s.Table.Schema)
	switch {
	case err != nil:
		return fmt.Errorf("--schema: %w", err)
	case len(columns) == 1 && columns[0].Name == s.Table.Partition:
		return fmt.Errorf("--route-by leaves %s out of the Parquet files, which would then have no column", s.Table.Partition)
	}
	return checkText(s, c)
}

// columns returns those that the records have. The schema has been checked.
func (s Spec) columns() parquet.Members {
	columns, _ := parquet.ParseMembers(s.Table.Schema)
	switch at := slices.Index(columns.Names(), s.Table.Partition); {
	case !s.Routes():
	case !s.Fields.Refs[0].IsNamed():
		return slices.Delete(columns, at, at+1) // The router has dropped the field.
	case at < 0:
		return append(columns, &parquet.Member{Name: s.Table.Partition, Type: parquet.AnyType})
	}
	return columns
}

func parquetMemory(s Spec, c *codec.Codec) int64 {
	columns, _ := parquet.ParseMembers(s.Table.Schema)
	return parquet.WriterMemory(columns) + textMemory(s, c)
}

func joinParquet(spec Spec, files stores.Set, blocks []Block, out io.Writer) error {
	visitBlock := func(block Block, visit func(*parquet.File) error) error {
		stored, err := files.Open(block.Path)
		if err != nil {
			return err
		}
		defer stored.Close()
		opened, err := parquet.Open(stored, block.Size)
		if err != nil {
			return fmt.Errorf("%s: %w", block.Path, err)
		}
		return visit(opened)
	}
	return parquet.Join(out, spec.columns(), func(visit func(*parquet.File) error) error {
		for _, block := range blocks {
			if err := visitBlock(block, visit); err != nil {
				return err
			}
		}
		return nil
	})
}
