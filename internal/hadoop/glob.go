package hadoop

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task/stage"
)

// splitList cuts text at the commas that are neither escaped nor inside braces.
func splitList(text string) (pieces []string) {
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

// expandBraces appends the patterns without braces that a pattern stands for.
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
			for _, choice := range splitList(pattern[open+1 : i]) {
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

// A match is a file or folder, with the tree that it was found in.
type match struct {
	store.Entry
	tree stores.Tree
}

// glob returns what matches, each once, by name. Unlike filepath.Glob, it fails
// on a folder that it cannot list, whose files would go missing from the job.
func (l *listing) glob(pattern string) (matches []match, err error) {
	patterns, err := expandBraces(nil, pattern)
	if err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		tree, err := l.store.Tree(pattern)
		if err != nil {
			return nil, err
		}
		folder, elements, err := tree.Start(negations.Replace(pattern))
		found := []match{{store.Entry{Name: folder}, tree}}
		for i := 0; i < len(elements) && err == nil; i++ {
			found, err = descend(tree, found, elements[i])
		}
		if err != nil {
			return nil, err
		}
		matches = append(matches, found...)
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type)) })
	return slices.CompactFunc(matches, func(a, b match) bool { return a.Name == b.Name }), nil
}

// Hadoop negates a class with ! as well as with ^.
var negations = strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, "[!", "[^")

func descend(tree stores.Tree, folders []match, element string) (found []match, err error) {
	for _, folder := range folders {
		if !strings.ContainsAny(element, `*?[\`) {
			if entry, err := tree.Lookup(tree.Join(folder.Name, element)); err == nil {
				found = append(found, match{entry, tree})
			} else if !isAbsent(err) {
				return nil, err
			}
			continue
		}
		entries, err := tree.List(folder.Name)
		if err != nil && !isAbsent(err) {
			return nil, err
		}
		for _, entry := range entries {
			matches, err := filepath.Match(element, entry.Name)
			if err != nil {
				return nil, err
			}
			if matches && !stage.IsWorkFolder(entry.Name, entry.Type) {
				entry.Name = tree.Join(folder.Name, entry.Name)
				found = append(found, match{entry, tree})
			}
		}
	}
	return found, nil
}
