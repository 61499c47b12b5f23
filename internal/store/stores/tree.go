package stores

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
)

// A Tree shows the store of one input as folders and files, whether or not it has folders.
// Its entries have whole names.
type Tree interface {
	// Find takes a name as it stands, and follows links. Lookup does not follow the last.
	Find(name string) (store.Entry, error)
	Lookup(name string) (store.Entry, error)
	// Glob matches a pattern that may have braces and **, in order. Wildcards skip hidden names.
	Glob(pattern string) ([]store.Entry, error)
	// Start serves a caller that matches a pattern without braces by itself, with List, Join and
	// Lookup. It returns the folder to start in, and the pattern's elements from there on.
	Start(pattern string) (folder string, elements []string, err error)
	// List gives names without their folder, in any order.
	List(folder string) ([]store.Entry, error)
	Join(folder, name string) string
	Size(file store.Entry) (int64, error)
	// Walk visits the root and all below it that is not hidden, in order. The visitor may return fs.SkipDir.
	Walk(root store.Entry, visit func(Visit) error) error
}

// A Visit is a file or folder that Walk has come to. Its type is that of what a link leads to.
type Visit struct {
	store.Entry
	IsRoot bool
	// Loops is set for a link to a folder that holds it, which is not entered.
	Loops bool
}

// An InputError is a failure to find or list an input, for which the store has words of its own.
type InputError struct {
	message string
	Reason  error
}

func (e *InputError) Error() string { return e.message }
func (e *InputError) Unwrap() error { return e.Reason }

// Tree refuses a URL that can name no file, about which it may ask the store.
func (s Set) Tree(input string) (tree Tree, err error) {
	traits := TraitsOf(input)
	if !traits.OnThisMachine { // A path that looks like a misspelt URL may yet exist.
		err = CheckName(input)
	}
	if checker, ok := store.As[store.InputChecker](s.For(input)); ok && err == nil {
		err = checker.CheckInput(s.Context(), input)
	}
	if traits.HasFolders {
		return folders{s}, err
	}
	return &prefixes{files: s}, err
}

// IsHidden reports whether jobs pass over a file or folder with that base name.
func IsHidden(base string) bool {
	return base != "." && base != ".." && (strings.HasPrefix(base, "_") || strings.HasPrefix(base, "."))
}

func isVisible(name string) bool { return !slices.ContainsFunc(strings.Split(name, "/"), IsHidden) }

// hidesFrom reports whether a match has a hidden name that the pattern doesn't spell out.
func hidesFrom(pattern, match string) bool {
	return slices.ContainsFunc(strings.Split(match, "/"), func(name string) bool {
		return IsHidden(name) && !slices.ContainsFunc(strings.FieldsFunc(pattern, isPatternBreak), func(piece string) bool {
			matched, _ := path.Match(piece, name) // A piece of a valid pattern need not be one.
			return IsHidden(piece) && (matched || strings.HasPrefix(name, piece))
		})
	})
}

func isPatternBreak(r rune) bool { return strings.ContainsRune("/{},", r) }

// inWalkOrder compares whole names.
func inWalkOrder(a, b store.Entry) int {
	return slices.Compare(strings.Split(a.Name, "/"), strings.Split(b.Name, "/"))
}

// enters visits an entry, and reports whether to go on into it.
func enters(at Visit, visit func(Visit) error) (bool, error) {
	err := visit(at)
	if errors.Is(err, fs.SkipDir) {
		return false, nil
	}
	return err == nil && at.Type.IsDir() && !at.Loops, err
}
