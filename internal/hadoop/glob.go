package hadoop

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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

// glob returns the paths that match, each once, by name. Unlike filepath.Glob, it fails
// on a folder that it cannot list, whose files would go missing from the job.
func (l *listing) glob(pattern string) (paths []string, err error) {
	patterns, err := expandBraces(nil, pattern)
	if err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		found := []string{"."}
		if filepath.IsAbs(pattern) {
			found = []string{"/"}
		}
		for element := range strings.SplitSeq(filepath.Clean(pattern), "/") {
			if found, err = l.descend(found, element); err != nil {
				return nil, err
			}
		}
		paths = append(paths, found...)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// Hadoop negates a class with ! as well as with ^.
var negations = strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, "[!", "[^")

func (l *listing) descend(folders []string, element string) (paths []string, err error) {
	for _, folder := range folders {
		if !strings.ContainsAny(element, `*?[\`) {
			path := filepath.Join(folder, element)
			if _, err := l.store.Disk().Lstat(path); err == nil {
				paths = append(paths, path)
			} else if !isAbsent(err) {
				return nil, err
			}
			continue
		}
		entries, err := l.store.List(folder)
		if err != nil && !isAbsent(err) {
			return nil, err
		}
		pattern := negations.Replace(element)
		for _, entry := range entries {
			matches, err := filepath.Match(pattern, entry.Name)
			if err != nil {
				return nil, err
			}
			if matches && !stage.IsWorkFolder(entry.Name, entry.Type) {
				paths = append(paths, filepath.Join(folder, entry.Name))
			}
		}
	}
	return paths, nil
}
