package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/format/record"
)

// ParquetOptions apply to the inputs that are Parquet.
type ParquetOptions struct {
	// Columns, if set, are the names of all that is read.
	Columns []string      `json:",omitempty"`
	Rows    parquet.Style `json:",omitempty"`
}

// IsSet reports whether any option has been given.
func (o ParquetOptions) IsSet() bool { return o.Columns != nil || o.Rows != "" }

// A Table is what the plan has settled about a Parquet file, by its path and by the job's other files.
type Table struct {
	// Columns and Enough are those of parquet.Layout.
	Columns, Enough []parquet.Path `json:",omitempty"`
	// Folders are the fields that the folders above it add.
	Folders []parquet.Constant `json:",omitempty"`
}

func parquetKind() kind {
	return kind{
		name: Parquet, check: checkParquet,
		read: readParquet, cuts: cutParquet, hasRows: true,
		header: func(r Reader, _ File) (string, error) { return string(r.Parquet.Rows), nil },
	}
}

func checkParquet(o Options, chosen bool) error {
	switch rows := o.Parquet.Rows; {
	case rows != parquet.JSONLines && rows != parquet.TSV && rows != parquet.CSV:
		return fmt.Errorf("--rows %q is not one of tsv, csv; without it, rows are JSON Lines", rows)
	case o.Parquet.IsSet() && !chosen && o.Format != "":
		return fmt.Errorf("--columns and --rows apply to Parquet, and not to --input-format %s", o.Format)
	}
	return nil
}

// identifyParquet goes by a file's first bytes. One that is only named as Parquet is a damaged one,
// such as a server's error page.
func identifyParquet(file *File, head []byte) error {
	named := (file.Format == Parquet || file.Format == Text) && strings.EqualFold(path.Ext(file.Path), ".parquet")
	damaged := bytes.HasPrefix([]byte("PAR1\x15"), head[:min(len(head), 5)]) || bytes.IndexByte(head, 0) >= 0
	switch isParquet := parquet.Recognize(head) || named || file.Format == Parquet && damaged; {
	case !isParquet && file.Format == Parquet:
		return errors.New("it is not Parquet, as all inputs must be with --input-format parquet, or with --rows csv and no mapper")
	case !isParquet:
		return nil
	case file.IsPlain() && file.Format != Text && file.Format != Parquet:
		return fmt.Errorf("it is Parquet, and cannot be read as %s; beside JSON Lines, write names as paths, such as .amount; beside CSV, give a mapper for each kind of input with --map-for", file.Format)
	}
	file.Format = Parquet
	return checkRandomAccess(*file)
}

func checkRandomAccess(file File) error {
	switch {
	case file.Pipe:
		return errors.New("a Parquet file is read from its end, and so not from a pipe; save it to a file first")
	case file.Codec != "":
		return fmt.Errorf("a Parquet file is read from its end, and so not inside %s; decompress it first", file.Codec)
	}
	return nil
}

// withParquet opens a file for as long as use runs.
func (r Reader) withParquet(file File, use func(*parquet.File) error) error {
	if err := checkRandomAccess(file); err != nil {
		return err
	}
	stored, err := r.Store.OpenVersion(file.Path, file.Version)
	if err != nil {
		return err
	}
	defer stored.Close()
	opened, err := parquet.Open(stored, file.Size)
	if err != nil {
		return err
	}
	return use(opened)
}

// Schema returns that of a Parquet file.
func (r Reader) Schema(file File) (schema parquet.Schema, err error) {
	err = r.withParquet(file, func(opened *parquet.File) error {
		schema = opened.Schema
		return nil
	})
	return schema, inputError(file, err)
}

// TableMemory checks all of a Parquet file's footer, and returns its schema and what reading it takes.
func (r Reader) TableMemory(file File) (schema parquet.Schema, need int64, err error) {
	err = r.withParquet(file, func(opened *parquet.File) (err error) {
		schema = opened.Schema
		need, err = opened.Memory(r.parquetLayout(file))
		return err
	})
	return schema, need, inputError(file, err)
}

func (r Reader) parquetLayout(file File) parquet.Layout {
	layout := parquet.Layout{Style: r.Parquet.Rows}
	if file.Table != nil {
		layout.Columns, layout.Enough, layout.Constants = file.Table.Columns, file.Table.Enough, file.Table.Folders
	}
	return layout
}

// cutParquet gives each split as many row groups as fit its size, and at least one.
func cutParquet(r Reader, file File, size int64) (splits []Split, err error) {
	// The last split is open, and could end where next begins.
	last, next := Split{File: file}, Split{File: file}
	reach := func(end int64) {
		if end-last.Start > size+size/10 && next.Start > last.Start {
			last.Length = next.Start - last.Start
			splits, last = append(splits, last), next
		}
	}
	err = r.withParquet(file, func(opened *parquet.File) error {
		for group, err := range opened.RowGroups(parquet.Bookmark{}) {
			if err != nil {
				return err
			}
			// A bookmark has the start of the group before.
			if group.FirstRow > 0 && group.Start > group.Bookmark.Start {
				reach(group.Start)
				next.Start, next.Bookmark = group.Start, group.Bookmark
			}
		}
		return nil
	})
	reach(file.Size)
	last.Length = file.Size - last.Start
	return append(splits, last), err
}

func readParquet(r Reader, split Split, _ *span, out *record.Writer) (stats Stats, err error) {
	layout := r.parquetLayout(split.File)
	if layout.Style == parquet.CSV && out.Written() == 0 {
		out.Prefix = r.csvPrefix(nameColumn, ",")
		if err := writeHeader(out, 0, parquet.Header(layout.Columns)); err != nil {
			return stats, err
		}
	}
	if layout.Style == parquet.CSV {
		out.Prefix = r.csvPrefix(split.File.Path, ",")
	}
	err = r.withParquet(split.File, func(opened *parquet.File) (err error) {
		stats.Skipped, err = r.printRows(opened, layout, split, out)
		return err
	})
	return stats, err
}

// printRows writes the row groups that start in a split. A row's offset is its index in the file.
func (r Reader) printRows(file *parquet.File, layout parquet.Layout, split Split, out *record.Writer) (skipped int64, err error) {
	progress := groupProgress{tell: r.Progress, told: split.Start}
	inBlocks, end := out.TakesBlocks(), split.Start+split.Length
	printer, err := file.NewPrinter(layout, r.Memory, parquet.Output{
		OneByOne: !inBlocks, Limits: r.Limits, Room: r.Room,
		Write: func(rows []byte, first, count int64) (err error) {
			if inBlocks {
				out.Records += count
				_, err = out.Write(rows)
			} else {
				err = out.Line(first, rows[:len(rows)-1])
			}
			progress.reachRow(first + count)
			return cmp.Or(err, context.Cause(r.Context))
		},
	})
	if err != nil {
		return 0, err
	}
	defer printer.Close()
	for group, err := range file.RowGroups(split.Bookmark) {
		if err == nil && group.Start >= end {
			break
		}
		if err == nil && group.Start >= split.Start {
			progress.group, progress.end = group, min(group.End, end)
			err = printer.Print(group)
		}
		if err != nil {
			return printer.Skipped, err
		}
	}
	progress.reach(end)
	return printer.Skipped, nil
}

// A groupProgress counts a row group's bytes as its rows are written, since they are not read in order.
type groupProgress struct {
	tell      func(bytes int64)
	group     *parquet.RowGroup
	told, end int64
}

func (p *groupProgress) reachRow(row int64) {
	const leastStep = 64 << 10 // Rows may come one by one.
	g := p.group
	offset := g.Start + int64(float64(row-g.FirstRow)/float64(g.Rows)*float64(p.end-g.Start))
	if offset-p.told >= leastStep {
		p.reach(offset)
	}
}

func (p *groupProgress) reach(offset int64) {
	if p.tell != nil && offset > p.told {
		p.tell(offset - p.told)
		p.told = offset
	}
}

// verifyParquet decodes the columns that the job reads.
func (r Reader) verifyParquet(file File) error {
	r.Limits.Skip = true
	return r.withParquet(file, func(opened *parquet.File) error {
		var layout parquet.Layout
		if r.Parquet.Columns != nil {
			layout.Columns = slices.DeleteFunc(opened.Find(r.Parquet.Columns), func(path parquet.Path) bool { return path == nil })
		}
		_, err := r.printRows(opened, layout, Split{Length: file.Size}, record.NewWriter(io.Discard, record.Wire{}))
		return err
	})
}
