package hadoop

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/hadoop/glob"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// A listing gathers the input files.
type listing struct {
	store                    stores.Set
	recursive, ignoreFolders bool
	// folderIsMapFile lets a folder inside an input stand for its file "data".
	folderIsMapFile bool
	// confine, if set, may refuse a file or folder that was found.
	confine func(name string) error

	files []string
	bytes int64
}

func (b *builder) listInputs(folderIsMapFile bool) listing {
	l := listing{store: b.store, recursive: b.enabled(recursive), ignoreFolders: b.enabled(ignoreSubdirs), folderIsMapFile: folderIsMapFile}
	var uris []string
	for _, list := range b.args["input"] {
		for _, piece := range glob.SplitList(b.expand(list)) {
			if piece == "" {
				b.failf("-input %q holds an empty path", list)
				continue
			}
			uri, err := b.addInput(&l, piece)
			if err != nil {
				b.fail(pathError{&inputError{piece, uri, err}})
			}
			uris = append(uris, uri)
		}
	}
	const roomInVariable = 100 << 10
	if list := strings.Join(uris, ","); len(list) < roomInVariable {
		b.set(inputDir.name, list)
	}
	if len(l.files) == 0 {
		b.warnf("the input holds no files (names that start with _ or . are skipped)")
	}
	return l
}

// hasSwitch reports whether -D mrstream.NAME=true was given. The inputs are listed before such flags reach the job.
func (b *builder) hasSwitch(name string) bool {
	return slices.ContainsFunc(b.Flags, func(f Flag) bool { return f.Name == name && strings.EqualFold(f.Value, "true") })
}

// addInput lists the files of one path or pattern, and returns it as scripts see it.
func (b *builder) addInput(l *listing, input string) (uri string, err error) {
	if !b.names.IsLocal(input) {
		return b.addSiteInput(l, input)
	}
	pattern, uri, err := b.resolve(input)
	if err == nil {
		err = l.addPattern(pattern)
	}
	return uri, err
}

// flagsAsProperties respells the advice that comes with a refusal.
var flagsAsProperties = strings.NewReplacer(
	"--no-sign-request", "-D mrstream.no-sign-request=true", "--request-payer", "-D mrstream.request-payer=true")

func (l *listing) addPattern(pattern string) error {
	choices, err := glob.ExpandBraces(pattern)
	if err != nil {
		return err
	}
	return l.addPatterns(pattern, pattern, choices)
}

// addPatterns takes a pattern, the store's name for it, and the choices that its braces make there.
func (l *listing) addPatterns(pattern, name string, choices []string) error {
	matches, err := glob.Find(l.store, choices...)
	visible := slices.DeleteFunc(slices.Clone(matches), func(m glob.Match) bool { return stores.IsHidden(path.Base(m.Name)) })
	if err == nil && len(visible) == 0 {
		return l.whyMissing(pattern, name, len(matches) > 0)
	}
	for i := 0; i < len(visible) && err == nil; i++ {
		err = l.addMatch(visible[i].Tree, visible[i].Entry)
	}
	if failure, ok := errors.AsType[*stores.InputError](err); ok {
		if err = failure.Reason; errors.Is(err, fs.ErrPermission) { // The caller names the input.
			return errors.New(flagsAsProperties.Replace(err.Error()))
		}
	}
	return err
}

func (l *listing) addMatch(tree stores.Tree, root store.Entry) error {
	if root.Name == "." {
		root.Name = "" // Hadoop's names have no "./".
	}
	return tree.Walk(root, func(at stores.Visit) error {
		if l.confine != nil {
			if err := l.confine(at.Name); err != nil {
				return err
			}
		}
		switch {
		case !at.Type.IsDir():
			return l.addFile(tree, at.Entry)
		case !at.IsRoot && !l.recursive:
			return cmp.Or(l.addInnerFolder(tree, at.Name), fs.SkipDir)
		case at.Loops:
			return fmt.Errorf("%s is a link to a folder that holds it", at.Name)
		}
		return nil
	})
}

func (l *listing) addFile(tree stores.Tree, file store.Entry) error {
	size, err := tree.Size(file)
	if file.Name == "-" {
		file.Name = "./-" // not the standard input
	}
	l.files, l.bytes = append(l.files, file.Name), l.bytes+size
	return err
}

func (l *listing) addInnerFolder(tree stores.Tree, folder string) error {
	if data, err := tree.Find(tree.Join(folder, "data")); l.folderIsMapFile && err == nil && !data.Type.IsDir() {
		return l.addMatch(tree, data)
	}
	if l.ignoreFolders {
		return nil
	}
	return fmt.Errorf("%s is a folder; read it with -D %s=true, or skip it with -D %s=true", folder, recursive, ignoreSubdirs)
}

// An inputError is why one path of -input cannot be read.
type inputError struct {
	given, uri string
	reason     error
}

func (e *inputError) Error() string { return fmt.Sprintf("input %s: %v", e.given, e.reason) }
func (e *inputError) Unwrap() error { return e.reason }

var (
	errMissing = errors.New("it does not exist")
	errNoMatch = errors.New("it matches nothing")
)

func (l *listing) whyMissing(pattern, name string, hidden bool) error {
	_, err := l.store.Disk().Lstat(name)
	switch {
	case hidden:
		return errors.New("names that start with _ or . are never read; rename it, or link to it under another name")
	case err == nil:
		return errors.New(`it is read as a glob, and matches nothing; put \ before each of * ? [ { and \ in the name`)
	case strings.ContainsAny(pattern, "*?[{"):
		return errNoMatch
	}
	return errMissing
}
