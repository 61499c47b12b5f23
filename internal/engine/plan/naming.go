package plan

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/text"
)

// Naming gives each input file a name in the output, for --name-by-input.
type Naming struct {
	// Folder is the output's.
	Folder string
	// Suffix ends each name. It replaces that of the input's codec and, if Retypes is set, that of its format.
	Suffix  string
	Retypes bool
}

// longestName is in bytes, on common file systems.
const longestName = 255

// A found is an input file, and its path from the folder that it was found in.
type found struct{ file, below string }

// foundBy takes the files that an input stands for. A file that is named itself keeps only its
// base name, and one that matches a pattern its path from the last folder before any wildcard.
func foundBy(input string, files []string) (all []found) {
	for _, file := range files {
		below, err := filepath.Rel(input, file)
		if err != nil || !filepath.IsLocal(below) {
			below, err = filepath.Rel(beforeWildcards(input), file)
		}
		switch {
		case err != nil || !filepath.IsLocal(below):
			below = asListed(file)
		case below == ".":
			below = path.Base(file)
		}
		all = append(all, found{file, below})
	}
	return all
}

// asListed returns a path without what would lead out of the output: a URL's scheme and bucket,
// a first slash, or the .. that it starts with.
func asListed(file string) string {
	if !stores.TraitsOf(file).OnThisMachine {
		_, file, _ = strings.Cut(file, "://")
		_, file, _ = strings.Cut(file, "/")
	}
	return path.Clean("/" + file)[1:]
}

// formatSuffix leaves out numbers, as in app.log.1 or shard.00003, which tell files apart.
var formatSuffix = regexp.MustCompile(`^\.[[:alnum:]]*[[:alpha:]][[:alnum:]]*$`)

func (n Naming) nameFor(below string) string {
	folder, base := path.Split(below)
	suffix := path.Ext(base)
	for suffix != base && (codec.IsSuffix(suffix) || strings.EqualFold(suffix, ".bgz")) {
		base = strings.TrimSuffix(base, suffix)
		suffix = path.Ext(base)
	}
	// What is read from Parquet is text, whatever a script makes of it.
	if suffix != base && (n.Retypes && formatSuffix.MatchString(suffix) || strings.EqualFold(suffix, ".parquet")) {
		base = strings.TrimSuffix(base, suffix)
	}
	return folder + base + n.Suffix
}

// assign returns each file's name in the output, or says why they cannot all have one.
func (n Naming) assign(files []found) (map[string]string, error) {
	names, owners := make(map[string]string, len(files)), make(map[string]string, len(files))
	for _, f := range files {
		if f.file == format.Stdin {
			return nil, errors.New("--name-by-input needs files, and the standard input has no name; save it to a file, or use --output-file")
		}
		name := n.nameFor(f.below)
		if err := n.check(name); err != nil {
			return nil, fmt.Errorf("--name-by-input would write %s as %s: %w", text.Printable(f.file), text.Printable(name), err)
		}
		if other, taken := owners[name]; taken {
			return nil, fmt.Errorf("--name-by-input would write both %s and %s as %s; leave one out, or keep what tells them apart: their folders by giving one that holds both, their suffixes by leaving out --suffix",
				text.Printable(other), text.Printable(f.file), text.Printable(name))
		}
		names[f.file], owners[name] = name, f.file
	}
	for _, f := range files {
		for folder := path.Dir(names[f.file]); folder != "."; folder = path.Dir(folder) {
			if other, taken := owners[folder]; taken {
				return nil, fmt.Errorf("--name-by-input would write %s as the file %s, and %s into a folder of that name; give a --suffix, or leave one out",
					text.Printable(other), text.Printable(folder), text.Printable(f.file))
			}
		}
	}
	return names, nil
}

func (n Naming) check(name string) error {
	pieces := strings.Split(name, "/")
	switch {
	case slices.ContainsFunc(pieces, func(piece string) bool { return strings.HasPrefix(piece, ".") || strings.HasPrefix(piece, "_") }):
		return errors.New("the next job would skip a name that starts with _ or a dot; rename the input, or leave it out with --exclude")
	case len(slices.MaxFunc(pieces, func(a, b string) int { return len(a) - len(b) })) > longestName:
		return fmt.Errorf("a name can have at most %d bytes; rename the input, or give a shorter --suffix", longestName)
	}
	return stores.CheckName(stores.Join(n.Folder, name))
}
