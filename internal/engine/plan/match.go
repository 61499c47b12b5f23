package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/text"
)

// firstMatches returns the index of the first pattern that each name matches, or -1.
// Every pattern must match something.
func firstMatches(flag string, patterns, names []string) ([]int, error) {
	first := slices.Repeat([]int{-1}, len(names))
	for p, pattern := range patterns {
		matched := false
		for i, name := range names {
			if Matches(pattern, name) {
				if matched = true; first[i] < 0 {
					first[i] = p
				}
			}
		}
		if !matched {
			return nil, fmt.Errorf("%s %s matches no input; %s", flag, text.ShellWord(pattern), matchHint(pattern, names))
		}
	}
	return first, nil
}

func matchHint(pattern string, names []string) string {
	switch {
	case !doublestar.ValidatePattern(pattern):
		return "it is not a valid pattern, so check its brackets and braces"
	case len(names) == 0:
		return "the inputs hold no files"
	case len(names) == 1 && names[0] == format.Stdin:
		return "the only input is stdin, whose pattern is -"
	case strings.Contains(pattern, "/"):
		return fmt.Sprintf("a pattern with a slash must match a whole path, such as %s, and **/ stands for any folders", names[0])
	}
	return fmt.Sprintf("a pattern without a slash must match a file's whole name, such as %s", filepath.Base(names[0]))
}

// Matches reports whether a pattern of --map-for or --csv names an input. It compares
// base names, or paths if the pattern has a slash. A name matches itself whatever its
// characters, and its suffixes count in lower case too.
func Matches(pattern, name string) bool {
	if pattern == name {
		return true
	}
	if strings.Contains(pattern, "/") {
		pattern, name = filepath.Clean(pattern), spell(name, filepath.IsAbs(pattern))
	} else {
		name = filepath.Base(name)
	}
	return name == pattern || doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, lowerSuffixes(name))
}

// spell returns a path from the root, or else from the working folder if it is in there.
func spell(name string, absolute bool) string {
	if filepath.IsAbs(name) != absolute {
		if here, err := os.Getwd(); err == nil && absolute {
			name = filepath.Join(here, name)
		} else if err == nil {
			name = strings.TrimPrefix(name, here+"/")
		}
	}
	return filepath.Clean(name)
}

func lowerSuffixes(name string) string {
	folder, base := filepath.Split(name)
	if stem, suffixes, found := strings.Cut(base, "."); found {
		return folder + stem + "." + strings.ToLower(suffixes)
	}
	return name
}
