package namespace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/mrstream/mrstream/internal/hadoop/glob"
	"github.com/mrstream/mrstream/internal/task/stage"
)

// A Path is a place on one file system.
type Path struct {
	// Shown is how hadoop fs writes it: as it was typed, or in the style of what it was found from.
	Shown string

	scheme, server, absolute string
	// root is the folder that plays HDFS, if the path is in that.
	root string
	// prefix is the scheme and server as typed, and start the folder that a relative path starts from.
	prefix, start string
}

// ErrEmpty has Hadoop's words for an empty path.
var ErrEmpty = errors.New("Can not create a Path from an empty string") //nolint:staticcheck // Hadoop's words.

// Name returns what the stores call it.
func (p Path) Name() string {
	switch {
	case p.root != "":
		return filepath.Join(p.root, p.absolute)
	case p.scheme == "file":
		return p.absolute
	}
	return p.URI()
}

// URI returns it with its scheme and server.
func (p Path) URI() string {
	if p.scheme == "file" {
		return "file:" + p.absolute
	}
	return p.scheme + "://" + p.server + p.absolute
}

// Absolute returns it without its scheme and server.
func (p Path) Absolute() string { return p.absolute }

// Base returns its last element, which is "" for the root.
func (p Path) Base() string { return strings.TrimPrefix(path.Base(p.absolute), "/") }

// Parent returns the folder that it is in.
func (p Path) Parent() Path { return p.at(path.Dir(p.absolute)) }

// Join returns what has that name in it.
func (p Path) Join(name string) Path { return p.at(path.Join(p.absolute, name)) }

// Root returns the top of its file system.
func (p Path) Root() Path { return p.at("/") }

// SharesFileSystem reports whether one path can be renamed to the other.
func (p Path) SharesFileSystem(other Path) bool { return p.Root().Name() == other.Root().Name() }

// Holds reports whether another path is this one, or lies inside it.
func (p Path) Holds(other Path) bool {
	return strings.HasPrefix(other.Name()+"/", strings.TrimSuffix(p.Name(), "/")+"/")
}

// at returns another path on the same file system, which is shown in the same style.
func (p Path) at(absolute string) Path {
	p.absolute, p.Shown = absolute, p.prefix+absolute
	if p.start != "" {
		p.Shown, _ = filepath.Rel(p.start, absolute) // Both are absolute.
	}
	return p
}

// A LinkError reports a symbolic link in the folder that plays HDFS.
type LinkError struct{ Path Path }

func (e *LinkError) Error() string {
	return fmt.Sprintf("`%s': Is a symbolic link, which HDFS does not follow; remove it, and copy the data in with hadoop fs -put", e.Path.Shown)
}

// confine refuses a path in the folder that is a symbolic link, or leads through one.
func (p Path) confine() error {
	for ; p.root != "" && p.absolute != "/"; p = p.Parent() {
		if info, err := os.Lstat(p.Name()); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return &LinkError{p}
		}
	}
	return nil
}

// Find returns the path that a store's name stands for, on the same file system as p.
func (p Path) Find(name string) (Path, error) {
	found := p.at(path.Join("/", strings.TrimPrefix(name, p.Root().Name())))
	return found, found.confine()
}

// ConfineAll refuses a folder that holds a symbolic link at any depth, if it is in the folder that plays HDFS.
func (p Path) ConfineAll() error {
	if p.root == "" {
		return nil
	}
	return filepath.WalkDir(p.Name(), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // Whoever reads it has better words.
		case stage.IsWorkFolder(entry.Name(), entry.Type()):
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			_, err = p.Find(name)
			return err
		}
		return nil
	})
}

// Pattern returns the glob that a path without braces is to the stores. Only what was typed has wildcards.
func (n *Namespace) Pattern(given string) (string, Path, error) {
	p, err := n.parse(given)
	pattern := p
	if pattern.root = glob.Escape(p.root); p.start != "" {
		pattern.absolute = path.Join("/", glob.Escape(p.start), given)
	}
	return pattern.Name(), p, err
}

// Glob returns what a pattern matches, in order of name for each choice in its braces.
func (n *Namespace) Glob(given string) (found []Path, _ error) {
	choices, err := glob.ExpandBraces(given)
	if err != nil {
		return nil, fmt.Errorf("`%s': %w", given, err)
	}
	seen := map[string]bool{}
	for _, choice := range choices {
		pattern, p, err := n.Pattern(choice)
		if err != nil {
			return nil, err
		}
		_, unfit := n.attributed(p)
		if err := cmp.Or(unfit, p.confine()); err != nil {
			return nil, err
		}
		matches, err := glob.Find(n.Files, pattern)
		if err != nil {
			return nil, &fs.PathError{Op: "glob", Path: given, Err: err}
		}
		for _, match := range matches {
			one, err := p.Find(match.Name)
			if err != nil {
				return nil, err
			}
			if !seen[match.Name] {
				seen[match.Name], found = true, append(found, one)
			}
		}
	}
	return found, nil
}
