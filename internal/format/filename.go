package format

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// nameColumn heads the column of paths that --with-filename adds to CSV.
const nameColumn = "filename"

// namePrefix returns what --with-filename puts before each of a file's records.
func (o Options) namePrefix(file File) string {
	if o.NameSeparator == "" {
		return ""
	}
	return file.Path + o.NameSeparator
}

// csvPrefix is namePrefix for CSV that is to stay CSV: a cell, and one of the file's own separators.
func (o Options) csvPrefix(cell, separators string) string {
	if o.NameSeparator == "" {
		return ""
	}
	separators = cmp.Or(separators, ",")
	if strings.ContainsAny(cell, separators+"\"\r") {
		cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	}
	return cell + separators[:1]
}

// checkName refuses a path that would not be one field under --with-filename.
func (o Options) checkName(path string) error {
	switch {
	case o.NameSeparator == "":
	case strings.Contains(path, "\n"):
		return errors.New("its path has a line break, so --with-filename would cut its records in two; rename it")
	case strings.Contains(path, o.NameSeparator):
		return fmt.Errorf("its path has the separator %q, so --with-filename would shift its fields; rename it, or choose another --separator", o.NameSeparator)
	}
	return nil
}
