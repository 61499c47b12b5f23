package plan

import (
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/format/parquet"
)

// roots returns the folders that the inputs name: each one itself, or what stands before its first wildcard.
func (r Request) roots() map[string]bool {
	roots := map[string]bool{}
	for _, input := range r.ListedFrom {
		roots[path.Clean(input)] = true
		if wildcard := strings.IndexAny(input, "*?[{"); wildcard >= 0 {
			roots[path.Dir(input[:wildcard]+"*")] = true
		}
	}
	return roots
}

// addFolders gives each file a field for each folder such as dt=2026-01-01 between its input and it.
// A field is a number if all its values are integers as JSON spells them, so that it has one type.
func addFolders(roots map[string]bool, tables []*input) {
	isText := map[string]bool{}
	for _, in := range tables {
		in.Table.Folders = foldersOf(roots, in.Path)
		for _, folder := range in.Table.Folders {
			number, err := strconv.ParseInt(folder.Text, 10, 64)
			if !folder.IsNull && (err != nil || strconv.FormatInt(number, 10) != folder.Text) {
				isText[folder.Name] = true
			}
		}
	}
	for _, in := range tables {
		for i := range in.Table.Folders {
			folder := &in.Table.Folders[i]
			folder.IsNumber = !folder.IsNull && !isText[folder.Name]
		}
	}
}

// foldersOf goes up from a file to the nearest root. Of two folders with one name, the deeper counts.
func foldersOf(roots map[string]bool, file string) (folders []parquet.Constant) {
	file = path.Clean(file)
	if roots[file] {
		return nil
	}
	for dir := path.Dir(file); !roots[dir]; dir = path.Dir(dir) {
		if dir == path.Dir(dir) {
			return nil // It is from a list of files.
		}
		name, value, found := strings.Cut(path.Base(dir), "=")
		name = unescaped(name)
		if !found || name == "" || slices.ContainsFunc(folders, func(c parquet.Constant) bool { return c.Name == name }) {
			continue
		}
		folder := parquet.Constant{Name: name, Text: unescaped(value)}
		if value == parquet.HiveNull {
			folder = parquet.Constant{Name: name, IsNull: true}
		}
		folders = slices.Insert(folders, 0, folder)
	}
	return folders
}

func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text // A person wrote it, as in 50%.
}
