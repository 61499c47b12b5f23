package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// A formWatch finds the first column that two Parquet files of one mapper spell differently.
type formWatch struct {
	first   map[formKey]firstForm
	warning []string
}

type formKey struct {
	mapper int
	column string // in lower case
}

type firstForm struct {
	parquet.Form
	file *input
}

func (w *formWatch) add(in *input, schema parquet.Schema) error {
	for _, form := range schema.Forms() {
		key := formKey{in.mapper, strings.ToLower(form.Column)}
		switch first, known := w.first[key]; {
		case w.warning != nil || !isRead(in, form.Column):
		case !known:
			w.first[key] = firstForm{form, in}
		case first.file == in:
		case first.Column != form.Column && !slices.Contains(schema.Paths(), first.Column):
			w.warning = []string{fmt.Sprintf("%s has the column %q, and %s has %q; those are two fields, so each is missing from some rows",
				first.file.Name, first.Column, in.Name, form.Column)}
		case first.Column == form.Column && first.Spelling != form.Spelling:
			w.warning = []string{fmt.Sprintf("the column %q has %s in %s, and %s in %s; equal values are then different keys, unless a mapper spells them alike",
				form.Column, first.Spelling, first.file.Name, form.Spelling, in.Name)}
		}
	}
	return nil
}

// isRead reports whether the job reads a column, or one whose name differs only in case.
func isRead(in *input, column string) bool {
	chosen := in.Table.Enough
	if chosen == nil {
		chosen = in.Table.Columns
	}
	column = strings.ToLower(column) + "."
	return chosen == nil || slices.ContainsFunc(chosen, func(path parquet.Path) bool {
		return strings.HasPrefix(column, strings.ToLower(path.String())+".")
	})
}

// logFiles show a table whose log says which of its files count. For a store without folders: a
// Delta log keeps its first entry until it has a checkpoint.
var logFiles = [][2]string{
	{"_delta_log", "Delta"}, {"_delta_log/00000000000000000000.json", "Delta"}, {"_delta_log/_last_checkpoint", "Delta"},
	{".hoodie/hoodie.properties", "Hudi"},
}

// loggedTable warns of an input that is the folder of such a table.
func (r Request) loggedTable(files stores.Set, tables []*input) []string {
	isFile := map[string]bool{}
	for _, in := range tables {
		isFile[in.Path] = true
	}
	for _, input := range r.ListedFrom {
		if isFile[input] {
			continue
		}
		if strings.ContainsAny(input, "*?[{") {
			input = beforeWildcards(input)
		}
		for _, log := range logFiles {
			if exists, _ := files.Exists(stores.Join(input, log[0])); exists { // What cannot be seen gets no warning.
				return []string{fmt.Sprintf("%s is a %s table, whose log is not read, so rows that were deleted or replaced count too; give its current files with --files-from",
					stores.Clean(input), log[1])}
			}
		}
	}
	return nil
}
