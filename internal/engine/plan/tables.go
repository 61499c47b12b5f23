package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/text"
)

// FirstSchema reports whether the first file of the request is Parquet, and returns its schema
// if that can be read. It leaves all errors to the plan, and reads nothing that can be read only once.
func (r Request) FirstSchema(reader format.Reader) (schema *parquet.Schema, isParquet bool) {
	var each []Request
	for _, input := range r.Inputs {
		each = append(each, Request{Inputs: []string{input}, Exclude: r.Exclude})
	}
	if r.FilesFrom != "" {
		if list, err := reader.Probe(r.FilesFrom); err == nil && !list.Pipe {
			each = append(each, Request{FilesFrom: r.FilesFrom, Exclude: r.Exclude})
		}
	}
	for _, part := range each {
		if found, _, _ := part.List(reader); len(found.Inputs) > 0 {
			file, _ := reader.Probe(found.Inputs[0])
			if file.Format != format.Parquet {
				return nil, false
			}
			if schema, err := reader.Schema(file); err == nil {
				return &schema, true
			}
			return nil, true
		}
	}
	return nil, false
}

// settleTables gives each Parquet file its columns, the fields of its folders, and the memory that it needs.
func (r Request) settleTables(reader *format.Reader, inputs []input) (warnings []string, err error) {
	var tables []*input
	for i := range inputs {
		if inputs[i].Format == format.Parquet {
			inputs[i].Table, tables = &format.Table{Enough: r.Enough}, append(tables, &inputs[i])
		}
	}
	switch options := reader.Parquet; {
	case tables == nil && len(inputs) > 0 && options.IsSet():
		return nil, notParquet(inputs[0].File)
	case tables == nil:
		return nil, nil
	}
	addFolders(r.roots(), tables)
	if err := settleColumns(*reader, tables); err != nil {
		return nil, err
	}
	if reader.PicksColumns() {
		reader.Header = fields.NewHeader(parquet.Header(tables[0].Table.Columns), ",", nil)
		if _, err := reader.Header.Find(reader.Columns.Refs); err != nil {
			return nil, err
		}
	}
	measure := func(in *input) (schema parquet.Schema, err error) {
		schema, in.Memory, err = reader.TableMemory(in.File)
		return schema, err
	}
	forms := formWatch{first: map[formKey]firstForm{}}
	err = eachSchema(reader.Context, tables, measure, forms.add)
	return append(r.loggedTable(reader.Store, tables), forms.warning...), err
}

func notParquet(first format.File) error {
	why := "no input is Parquet"
	if first.Pipe {
		why = first.Name + " is a pipe, from which Parquet cannot be read; save it to a file first"
	} else if first.Codec != "" {
		why = first.Name + " is compressed as a whole; if it holds Parquet, decompress it first"
	}
	return errors.New("--columns and --rows apply to Parquet, and " + why)
}

// settleColumns gives files the same columns where that is asked for, or where a row's values are
// known only by their places.
func settleColumns(reader format.Reader, tables []*input) error {
	if !reader.Parquet.IsSet() {
		return nil
	}
	named := reader.Parquet.Columns
	found, byMapper := make([]parquet.Path, len(named)), map[int]*nameList{}
	var known nameList
	err := eachSchema(reader.Context, tables, schemasFrom(reader), func(in *input, schema parquet.Schema) error {
		var folders []string
		for _, folder := range in.Table.Folders {
			folders = append(folders, folder.Name)
		}
		for i, path := range schema.Find(named) {
			if path == nil && slices.Contains(folders, named[i]) {
				path = parquet.Path{named[i]}
			}
			if found[i] == nil {
				found[i] = path
			}
		}
		if named != nil {
			known.add(slices.Concat(schema.Paths(), folders))
			return nil
		}
		if byMapper[in.mapper] == nil {
			byMapper[in.mapper] = &nameList{}
		}
		own := schema.Names()
		if byMapper[in.mapper].add(slices.Concat(own, folders)); len(slices.Compact(slices.Sorted(slices.Values(own)))) < len(own) {
			return fmt.Errorf("%s has two columns of one name, which --rows cannot tell apart; choose some with --columns", in.Name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(found, func(path parquet.Path) bool { return path == nil }); i >= 0 {
		return fmt.Errorf("--columns: no Parquet input has a column %q; the columns are %s", named[i], known)
	}
	for _, in := range tables {
		if in.Table.Columns = found; named == nil {
			in.Table.Columns = byMapper[in.mapper].paths
		}
	}
	return nil
}

func schemasFrom(reader format.Reader) func(*input) (parquet.Schema, error) {
	return func(in *input) (parquet.Schema, error) { return reader.Schema(in.File) }
}

// eachSchema visits the files in order, and holds the schemas of only a few at once.
func eachSchema(ctx context.Context, tables []*input, read func(*input) (parquet.Schema, error), visit func(*input, parquet.Schema) error) error {
	const atOnce = 32
	for some := range slices.Chunk(tables, atOnce) {
		schemas := make([]parquet.Schema, len(some))
		err := sideBySide(ctx, len(some), func(i int) (err error) {
			schemas[i], err = read(some[i])
			return err
		})
		for i := 0; i < len(some) && err == nil; i++ {
			err = visit(some[i], schemas[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A nameList has each name once, in the order in which they were first added.
type nameList struct {
	paths []parquet.Path
	has   map[string]bool
}

func (l *nameList) add(names []string) {
	if l.has == nil {
		l.has = map[string]bool{}
	}
	for _, name := range names {
		if !l.has[name] {
			l.paths, l.has[name] = append(l.paths, parquet.Path{name}), true
		}
	}
}

func (l nameList) String() string {
	const most = 40
	var names []string
	for _, path := range l.paths[:min(len(l.paths), most)] {
		names = append(names, path.String())
	}
	if len(l.paths) > most {
		names = append(names, "and "+text.Number(len(l.paths)-most)+" more")
	}
	return strings.Join(names, ", ")
}

// unreadParquet warns of Parquet files that go to the mapper as they are stored.
func unreadParquet(inputs []input) []string {
	i := slices.IndexFunc(inputs, func(in input) bool { return in.RawParquet })
	if i < 0 {
		return nil
	}
	return []string{inputs[i].Name + " is Parquet, and its bytes go to the mapper undecoded, as in Hadoop; mrstream run gives a mapper its rows"}
}
