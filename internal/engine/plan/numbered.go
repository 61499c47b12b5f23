package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/text"
)

// FieldsInUse are the numbers, from 1, of the fields that a step takes from rows that no mapper has read.
type FieldsInUse struct{ All, Keys []int }

const (
	// keySample is how much of all files' rows is searched, at their starts and ends, for keys that are spelt in two ways.
	keySample = 2 << 20
	// mostSampled bounds the rows that are held, as each file gives a few.
	mostSampled = keySample / codec.HeadSize
)

// A numberedFile is a CSV file that a step cuts at every --separator.
type numberedFile struct {
	name   string
	header fields.Header
	rows   []byte
}

// checkNumbered looks for what goes wrong where CSV is read by the numbers of its fields.
func (u FieldsInUse) checkNumbered(reader format.Reader, inputs []input) (warnings []string, err error) {
	files := slices.DeleteFunc(slices.Collect(filesOf(inputs)), func(file format.File) bool { return file.Pipe || file.Format != format.CSV })
	separator := reader.Fields.Separator
	share := max(keySample/2/int64(max(len(files), 1)), codec.HeadSize)
	var first numberedFile
	var lacking, differing, respelt string
	spellings := map[keyText]keySpelling{}
	for batch := range slices.Chunk(files, mostSampled) {
		tops := make([]numberedFile, len(batch))
		// A task reports a file that cannot be read.
		_ = eachHead(reader, batch, share, func(i int, head format.CSVHead) {
			if len(separator) == 1 && bytes.Contains(head.Header, []byte(separator)) {
				head.Separators = separator
			}
			tops[i] = numberedFile{name: batch[i].Name, rows: slices.Concat(wholeLines(head.Rows, share), lastLines(reader, batch[i], share))}
			if head.Header != nil {
				tops[i].header = head.Columns()
			}
		})
		for _, file := range tops {
			if respelt == "" && len(spellings) < keySample/16 {
				respelt = u.respeltKey(file, separator, spellings)
			}
			if !file.header.IsSet() {
				continue
			}
			if !first.header.IsSet() {
				first = file
			}
			warning, err := u.compareHeaders(first, file, separator)
			if err != nil {
				return nil, err
			}
			lacking, differing = cmp.Or(lacking, u.lackingSeparator(file, separator)), cmp.Or(differing, warning)
		}
	}
	return slices.DeleteFunc([]string{lacking, differing, respelt}, func(warning string) bool { return warning == "" }), nil
}

// wholeLines drops a last line that the limit may have cut short.
func wholeLines(rows []byte, limit int64) []byte {
	if int64(len(rows)) < limit {
		return append(rows, '\n')
	}
	return rows[:bytes.LastIndexByte(rows, '\n')+1]
}

// lastLines returns the end of a long plain file, where rows of another origin may have been added.
func lastLines(reader format.Reader, file format.File, limit int64) []byte {
	if !file.IsPlain() || file.Size <= limit {
		return nil
	}
	stored, err := reader.Store.OpenVersion(file.Path, file.Version)
	if err != nil {
		return nil
	}
	defer stored.Close()
	stored.Expect(file.Size-limit, file.Size)
	end := make([]byte, limit)
	n, _ := stored.ReadAt(end, file.Size-limit)
	_, lines, _ := bytes.Cut(end[:n], []byte{'\n'})
	return lines
}

// advice suggests the name of the first field in use.
func (u FieldsInUse) advice(file numberedFile) string {
	const advice = "name the columns in place of their numbers"
	if names := file.header.Names(); len(u.Keys) > 0 && u.Keys[0] <= len(names) && names[u.Keys[0]-1] != "" {
		return fmt.Sprintf("%s, as in %s for field %d", advice, fields.Ref{Name: names[u.Keys[0]-1]}, u.Keys[0])
	}
	return advice
}

func (u FieldsInUse) lackingSeparator(file numberedFile, separator string) string {
	if len(u.All) == 0 || bytes.Contains(file.header.Line, []byte(separator)) || len(file.header.Names()) == 1 {
		return ""
	}
	return fmt.Sprintf("the header of %s has no %q, so each whole row is field 1; %s, or give --separator '%s'",
		file.name, separator, u.advice(file), strings.Trim(strconv.Quote(string(file.header.Separator)), `"`))
}

func (u FieldsInUse) compareHeaders(first, file numberedFile, separator string) (warning string, err error) {
	places, same := format.MatchColumns(first.header, file.header)
	if same && slices.IsSorted(places) && first.header.Separator == file.header.Separator {
		return "", nil
	}
	for _, field := range u.All {
		if same && string(first.header.Separator) == separator && field <= len(places) && places[field-1] != field-1 {
			return "", fmt.Errorf("%s has the columns of %s in another order, so field %d is %q in one and %q in the other; %s",
				file.name, first.name, field, file.header.Names()[field-1], first.header.Names()[field-1], u.advice(first))
		}
	}
	return fmt.Sprintf("the header of %s is %s, and that of %s is %s, but their rows go on as they are; to have them matched up or refused, %s",
		file.name, file.header, first.name, first.header, u.advice(first)), nil
}

type keyText struct {
	field int
	text  string
}

type keySpelling struct{ raw, file string }

// respeltKey looks for a key that is in quotes in one row and bare in another, and so makes two groups.
func (u FieldsInUse) respeltKey(file numberedFile, separator string, seen map[keyText]keySpelling) string {
	if len(separator) != 1 || len(u.Keys) == 0 {
		return ""
	}
	var cells []fields.Value
	for row := range bytes.Lines(file.rows) {
		row = bytes.TrimRight(row, "\r\n")
		if len(row) == 0 {
			continue
		}
		cells = fields.Cells(cells, row, separator[0])
		for _, field := range u.Keys {
			if field > len(cells) {
				continue
			}
			cell := &cells[field-1]
			other, known := seen[keyText{field, string(cell.Text())}]
			if !known {
				seen[keyText{field, string(cell.Text())}] = keySpelling{string(cell.Raw), file.name}
			} else if other.raw != string(cell.Raw) {
				return fmt.Sprintf("the key %s is both quoted and bare, in %s, and so counts as two; %s",
					text.Excerpt(cell.Text()), strings.Join(slices.Compact([]string{other.file, file.name}), " and "), u.advice(file))
			}
		}
	}
	return ""
}
