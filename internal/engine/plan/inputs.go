// Package plan turns a job's inputs into the sources of its map tasks, and its
// budgets into each task's share. Nothing that shapes output depends on the machine.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// Expand lists the files that the inputs stand for, in order. An input is a file, a
// folder, a glob or "-". It also returns the inputs that are folders without files.
func Expand(from stores.Set, inputs []string) (files, empty []string, err error) {
	for _, input := range inputs {
		before := len(files)
		if input == format.Stdin && slices.Contains(files, format.Stdin) {
			return nil, nil, errors.New("the standard input (-) is named twice, but can be read only once")
		}
		files, err = expand(from, files, input)
		if err != nil {
			return nil, nil, err
		}
		if len(files) == before {
			empty = append(empty, input)
		}
	}
	return files, empty, nil
}

func expand(from stores.Set, files []string, input string) ([]string, error) {
	if input == format.Stdin {
		return append(files, input), nil
	}
	if !stores.TraitsOf(input).OnThisMachine {
		found, err := expandURL(from, input)
		return append(files, found...), err
	}
	info, err := from.Stat(input)
	switch {
	case err == nil && info.Mode.IsDir():
		return walk(from, files, input, []store.Info{info})
	case err == nil:
		return append(files, input), nil
	case strings.ContainsAny(input, "*?[{"):
		found, err := glob(from, files, input)
		if err != nil {
			err = cmp.Or(stores.CheckName(input), err)
		}
		return found, err
	case strings.Contains(input, "://"):
		return nil, fmt.Errorf("input %s is a URL that mrstream cannot read; give a path or an %s URL, or pipe the data in", input, stores.Schemes())
	}
	return nil, cmp.Or(stores.CheckName(input), missing(input, err))
}

func missing(input string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read input: %w", err)
	}
	if target, err := os.Readlink(input); err == nil {
		return fmt.Errorf("input %s is a link to %s, which does not exist; mend or remove the link", input, target)
	}
	return fmt.Errorf("input %q does not exist; check the path, and quote a command that has spaces", input)
}

// walk follows symbolic links, except back to a folder that it is in.
func walk(from stores.Set, files []string, folder string, within []store.Info) ([]string, error) {
	entries, err := from.List(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot read input: %w", err)
	}
	for _, entry := range entries {
		if stores.IsHidden(entry.Name) {
			continue
		}
		// Not filepath.Join, which would resolve "link/.." by its spelling.
		name := strings.TrimRight(folder, "/") + "/" + entry.Name
		if entry.Type.IsRegular() {
			files = append(files, name)
			continue
		}
		info, err := from.Stat(name)
		switch {
		case err != nil:
			return nil, missing(name, err)
		case info.Mode.IsRegular():
			files = append(files, name)
		case !info.Mode.IsDir():
			return nil, fmt.Errorf("%s is not a regular file; to read a FIFO, name it as an input of its own", name)
		case !slices.ContainsFunc(within, info.SameFile):
			if files, err = walk(from, files, name, append(within, info)); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func errBadPattern(pattern string) error {
	return fmt.Errorf("input %s does not exist, and is not a valid pattern; check its brackets and braces", pattern)
}

func errNoMatch(pattern string) error {
	return fmt.Errorf("no file matches %s; check the pattern (wildcards skip names that start with _ or .)", pattern)
}

// glob gives each file once, even where a pattern matches both it and its folder.
func glob(from stores.Set, files []string, pattern string) ([]string, error) {
	matches, err := doublestar.FilepathGlob(pattern, doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	if errors.Is(err, doublestar.ErrBadPattern) {
		return nil, errBadPattern(pattern)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read input %s: %w", pattern, err)
	}
	matches = slices.DeleteFunc(matches, func(match string) bool { return hidesFrom(pattern, match) })
	if len(matches) == 0 {
		return nil, errNoMatch(pattern)
	}
	slices.SortFunc(matches, stores.ByComponent)
	seen := map[string]bool{}
	for _, match := range matches {
		if match == format.Stdin {
			match = "./" + match
		}
		if _, err := from.Stat(match); err != nil {
			return nil, missing(match, err)
		}
		found, err := expand(from, nil, match)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			if clean := filepath.Clean(file); !seen[clean] {
				seen[clean] = true
				files = append(files, file)
			}
		}
	}
	return files, nil
}

// hidesFrom reports whether a match has a hidden name that the pattern doesn't spell out.
func hidesFrom(pattern, match string) bool {
	return slices.ContainsFunc(strings.Split(match, "/"), func(name string) bool {
		return stores.IsHidden(name) && !slices.ContainsFunc(strings.FieldsFunc(pattern, isPatternBreak), func(piece string) bool {
			matched, _ := path.Match(piece, name) // A piece of a valid pattern need not be one.
			return stores.IsHidden(piece) && (matched || strings.HasPrefix(name, piece))
		})
	})
}

func isPatternBreak(r rune) bool { return strings.ContainsRune("/{},", r) }
