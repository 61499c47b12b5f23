// Package glob matches Hadoop's patterns of file names.
package glob

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task/stage"
)

// SplitList cuts text at the commas that are neither escaped nor inside braces.
func SplitList(text string) (pieces []string) {
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			pieces, start = append(pieces, text[start:i]), i+1
		}
	}
	return append(pieces, text[start:])
}

const maxAlternatives = 100_000

// ExpandBraces returns the patterns without braces that a pattern stands for.
func ExpandBraces(pattern string) ([]string, error) { return expandBraces(nil, pattern) }

func expandBraces(list []string, pattern string) (_ []string, err error) {
	open, depth := 0, 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				open = i
			}
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			for _, choice := range SplitList(pattern[open+1 : i]) {
				if list, err = expandBraces(list, pattern[:open]+choice+pattern[i+1:]); err != nil {
					return nil, err
				}
			}
			return list, nil
		}
	}
	switch {
	case depth > 0:
		return nil, errors.New("a { is not closed")
	case len(list) == maxAlternatives:
		return nil, fmt.Errorf("its braces make more than %d names", maxAlternatives)
	}
	return append(list, pattern), nil
}

// A Match is a file or folder, with the tree that it was found in.
type Match struct {
	store.Entry
	Tree stores.Tree
}

// Find returns what patterns without braces match, each once, by name. Unlike filepath.Glob, it
// fails on a folder that it cannot list, whose files would go missing from the job.
func Find(files stores.Set, patterns ...string) (matches []Match, err error) {
	for _, pattern := range patterns {
		tree, err := files.Tree(pattern)
		if err != nil {
			return nil, err
		}
		folder, elements, err := tree.Start(negations.Replace(pattern))
		found := []Match{{store.Entry{Name: folder}, tree}}
		for i := 0; i < len(elements) && err == nil; i++ {
			found, err = descend(tree, found, elements[i])
		}
		if err != nil {
			return nil, err
		}
		matches = append(matches, found...)
	}
	slices.SortFunc(matches, func(a, b Match) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type)) })
	return slices.CompactFunc(matches, func(a, b Match) bool { return a.Name == b.Name }), nil
}

// Escape returns the pattern without braces that matches only this name.
func Escape(name string) string { return wildcards.Replace(name) }

var wildcards = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// IsAbsent reports whether an error means that nothing has a name.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Hadoop negates a class with ! as well as with ^.
var negations = strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, "[!", "[^")

func descend(tree stores.Tree, folders []Match, element string) (found []Match, err error) {
	for _, folder := range folders {
		if !strings.ContainsAny(element, `*?[\`) {
			if entry, err := tree.Lookup(tree.Join(folder.Name, element)); err == nil {
				found = append(found, Match{entry, tree})
			} else if !IsAbsent(err) {
				return nil, err
			}
			continue
		}
		entries, err := tree.List(folder.Name)
		if err != nil && !IsAbsent(err) {
			return nil, err
		}
		for _, entry := range entries {
			matches, err := filepath.Match(element, entry.Name)
			if err != nil {
				return nil, err
			}
			if matches && !stage.IsWorkFolder(entry.Name, entry.Type) {
				entry.Name = tree.Join(folder.Name, entry.Name)
				found = append(found, Match{entry, tree})
			}
		}
	}
	return found, nil
}
