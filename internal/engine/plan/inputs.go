// Package plan turns a job's inputs into the sources of its map tasks, and its
// budgets into each task's share. Nothing that shapes output depends on the machine.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// expandAll lists the files that the inputs stand for, in order. An input is a file, a
// folder, a glob or "-". It also returns the inputs that are folders without files, and tells
// of each input's files.
func expandAll(from stores.Set, inputs []string, exclude *exclusion, tell func(input string, files []string)) (files, empty []string, err error) {
	for _, input := range inputs {
		before := len(files)
		if input == format.Stdin && slices.Contains(files, format.Stdin) {
			return nil, nil, errors.New("the standard input (-) is named twice, but can be read only once")
		}
		files, err = expand(from, files, input, exclude)
		if err != nil {
			return nil, nil, err
		}
		tell(input, files[before:])
		if len(files) == before {
			empty = append(empty, input)
		}
	}
	return files, empty, nil
}

func expand(from stores.Set, files []string, input string, exclude *exclusion) ([]string, error) {
	if input == format.Stdin {
		return append(files, input), nil
	}
	tree, err := from.Tree(input)
	if err != nil {
		return nil, err
	}
	roots, err := find(tree, input)
	if err != nil {
		return nil, cmp.Or(stores.CheckName(input), err)
	}
	spelt := beforeWildcards(input)
	roots = slices.DeleteFunc(roots, func(root store.Entry) bool {
		return root.Name != input && exclude.matchesBelow(spelt, root.Name, false)
	})
	return walk(tree, files, roots, exclude)
}

// beforeWildcards returns the folders that a pattern starts with, up to the first with a wildcard.
func beforeWildcards(pattern string) string {
	return pattern[:strings.LastIndexByte(pattern[:strings.IndexAny(pattern+"*", "*?[{")], '/')+1]
}

// walk appends the files at and below the roots.
func walk(tree stores.Tree, files []string, roots []store.Entry, exclude *exclusion) ([]string, error) {
	seen := map[string]bool{} // A pattern may match both a file and its folder.
	for _, root := range roots {
		if root.Name == format.Stdin {
			root.Name = "./" + root.Name
		}
		err := tree.Walk(root, func(at stores.Visit) error {
			name := strings.TrimPrefix(at.Name, "./")
			switch {
			case exclude.matches(at.Name, at.Type.IsDir()):
				return fs.SkipDir
			case at.Type.IsDir() || seen[name]:
				return nil
			case !at.Type.IsRegular() && !at.IsRoot:
				return fmt.Errorf("%s %w", at.Name, errNotRegular)
			case len(roots) > 1:
				seen[name] = true
			}
			files = append(files, at.Name)
			return nil
		})
		if err != nil {
			return nil, explain(err)
		}
	}
	return files, nil
}

var errNotRegular = errors.New("is not a regular file; to read a FIFO, name it as an input of its own")

// find returns what has the input's name, or else what it matches as a pattern.
func find(tree stores.Tree, input string) ([]store.Entry, error) {
	root, err := tree.Find(input)
	switch {
	case err == nil:
		return []store.Entry{root}, nil
	case isExplained(err) && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case strings.ContainsAny(input, "*?[{"):
		return glob(tree, input)
	}
	return nil, cmp.Or(errUnknownURL(input), explain(err))
}

func errUnknownURL(input string) error {
	if !stores.HasUnknownScheme(input) {
		return nil
	}
	return fmt.Errorf("input %s is a URL that mrstream cannot read; give a path or an %s URL, or pipe the data in", input, stores.Schemes())
}

func glob(tree stores.Tree, pattern string) ([]store.Entry, error) {
	matches, err := tree.Glob(pattern)
	switch {
	case errors.Is(err, path.ErrBadPattern):
		err = fmt.Errorf("input %s does not exist, and is not a valid pattern; check its brackets and braces", pattern)
	case err != nil && !isExplained(err):
		err = fmt.Errorf("cannot read input %s: %w", pattern, err)
	case err == nil && len(matches) == 0:
		err = fmt.Errorf("no file matches %s; check the pattern (wildcards skip names that start with _ or .)", pattern)
	}
	return matches, err
}

func isExplained(err error) bool {
	_, ok := errors.AsType[*stores.InputError](err)
	return ok
}

func explain(err error) error {
	if isExplained(err) || errors.Is(err, errNotRegular) {
		return err
	}
	failure, hasPath := errors.AsType[*fs.PathError](err)
	switch {
	case !hasPath || !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot read input: %w", err)
	case stores.TraitsOf(failure.Path).OnThisMachine:
		return fmt.Errorf("input %q does not exist; check the path, and quote a command that has spaces", failure.Path)
	}
	return fmt.Errorf("input %q does not exist; check the path", failure.Path)
}
