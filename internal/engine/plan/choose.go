package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/text"
)

// List returns the request with the files that it stands for as its Inputs, in order: those of its
// inputs and then those of FilesFrom, less the excluded ones. A list on stdin can be read only once.
func (r Request) List(reader format.Reader) (_ Request, warnings []string, err error) {
	if r.Listed {
		return r, nil, nil
	}
	exclude := newExclusion(r.Exclude)
	var toName []found
	files, empty, err := expandAll(reader.Store, r.Inputs, exclude, func(input string, files []string) {
		if r.Naming != nil {
			toName = append(toName, foundBy(input, files)...)
		}
	})
	r.Inputs, r.ListedFrom, r.Listed = files, slices.Clone(r.Inputs), true
	if err == nil && r.FilesFrom != "" {
		err = r.addListed(reader, exclude)
	}
	if err == nil && r.Naming != nil {
		for _, file := range r.Inputs[len(files):] {
			toName = append(toName, found{file, asListed(file)})
		}
		r.names, err = r.Naming.assign(toName)
	}
	if err != nil {
		return Request{}, nil, err
	}
	unused := exclude.unused()
	switch {
	case len(r.Inputs) > 0: // An empty folder beside others is ordinary, as for a day without data.
		for _, pattern := range unused {
			warnings = append(warnings, fmt.Sprintf("--exclude %s matches no input; %s", text.ShellWord(pattern), matchHint(pattern, r.Inputs)))
		}
	case len(unused) < len(r.Exclude):
		warnings = append(warnings, "--exclude leaves no input")
	default:
		for _, folder := range empty {
			warnings = append(warnings, fmt.Sprintf("input %s holds no files (names that start with _ or . are skipped)", folder))
		}
		if r.FilesFrom != "" {
			warnings = append(warnings, fmt.Sprintf("--files-from %s lists no files", r.FilesFrom))
		}
	}
	return r, warnings, nil
}

// A listed is a line of --files-from, and the files that it stands for.
type listed struct {
	line  int
	path  string
	files []string
}

// addListed adds each file once, since find lists a folder as well as what it holds.
func (r *Request) addListed(reader format.Reader, exclude *exclusion) error {
	list := r.FilesFrom
	var entries []listed
	_, err := reader.Store.Tree(list) // It refuses a URL that can name no file.
	if err = cmp.Or(err, errUnknownURL(list)); err == nil {
		err = reader.EachListed(list, func(line int, path string) { entries = append(entries, listed{line: line, path: path}) })
	}
	if err != nil {
		return fmt.Errorf("--files-from: %w", err)
	}
	err = sideBySide(reader.Context, len(entries), func(i int) (err error) {
		entry := &entries[i]
		entry.files, err = expandPath(reader.Store, entry.path, exclude)
		if err != nil {
			return fmt.Errorf("--files-from %s, line %d: %w", list, entry.line, err)
		}
		return nil
	})
	seen := map[string]bool{}
	for _, file := range r.Inputs {
		seen[strings.TrimPrefix(file, "./")] = file != format.Stdin
	}
	for _, entry := range entries {
		before := len(r.Inputs)
		for _, file := range entry.files {
			if name := strings.TrimPrefix(file, "./"); !seen[name] {
				r.Inputs, seen[name] = append(r.Inputs, file), true
			}
		}
		if len(r.Inputs) > before {
			r.ListedFrom = append(r.ListedFrom, entry.path)
		}
	}
	return err
}

// expandPath is expand for a name that is never a pattern, nor stdin.
func expandPath(from stores.Set, path string, exclude *exclusion) ([]string, error) {
	if exclude.matchesBelow("", path, false) {
		return nil, nil
	}
	tree, err := from.Tree(path)
	if err != nil {
		return nil, err
	}
	root, err := tree.Find(path)
	if errors.Is(err, fs.ErrNotExist) && !isExplained(err) {
		advice := "a line is one path from the working folder, with no quotes or wildcards"
		if strings.TrimSpace(path) != path {
			advice = "the spaces around a path count as part of it"
		}
		return nil, cmp.Or(stores.CheckName(path), errUnknownURL(path), fmt.Errorf("%q does not exist; %s", path, advice))
	}
	if err != nil {
		return nil, explain(err)
	}
	return walk(tree, nil, []store.Entry{root}, exclude)
}
