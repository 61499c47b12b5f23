package plan

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mrstream/mrstream/internal/text"
)

// CheckExclude refuses a pattern that could match nothing.
func CheckExclude(patterns []string) error {
	for _, pattern := range patterns {
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("--exclude %s is not a valid pattern; check its brackets and braces", text.ShellWord(pattern))
		}
	}
	return nil
}

// An exclusion is the patterns of --exclude, and which of them have matched so far.
type exclusion struct {
	patterns []string
	used     []atomic.Bool
}

func newExclusion(patterns []string) *exclusion {
	return &exclusion{patterns, make([]atomic.Bool, len(patterns))}
}

// matches reports whether a file or folder is left out. A pattern with a final slash is for folders only.
func (e *exclusion) matches(name string, isFolder bool) (found bool) {
	for i, pattern := range e.patterns {
		pattern, foldersOnly := strings.CutSuffix(pattern, "/")
		if (isFolder || !foldersOnly) && Matches(pattern, name) {
			e.used[i].Store(true)
			found = true
		}
	}
	return found
}

// matchesBelow also looks at the folders that a name is in, past a start that the user has spelt out.
func (e *exclusion) matchesBelow(start, name string, isFolder bool) bool {
	if len(e.patterns) == 0 {
		return false
	}
	for i := len(start) + 1; i < len(name); i++ {
		if name[i] == '/' && !strings.HasSuffix(name[:i], ".") && e.matches(name[:i], true) {
			return true
		}
	}
	return e.matches(name, isFolder)
}

func (e *exclusion) unused() (patterns []string) {
	for i, pattern := range e.patterns {
		if !e.used[i].Load() {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}
