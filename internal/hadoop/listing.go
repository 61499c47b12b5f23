package hadoop

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// A listing gathers the input files.
type listing struct {
	store                    stores.Set
	recursive, ignoreFolders bool
	// folderIsMapFile lets a folder inside an input stand for its file "data".
	folderIsMapFile bool

	files []string
	bytes int64
}

func (b *builder) listInputs(folderIsMapFile bool) listing {
	l := listing{store: b.store, recursive: b.enabled(recursive), ignoreFolders: b.enabled(ignoreSubdirs), folderIsMapFile: folderIsMapFile}
	var uris []string
	for _, list := range b.args["input"] {
		for _, piece := range splitList(b.expand(list)) {
			if piece == "" {
				b.failf("-input %q holds an empty path", list)
				continue
			}
			uri, err := b.addInput(&l, piece)
			if err != nil {
				b.fail(pathError{fmt.Errorf("input %s: %w", piece, err)})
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

// addInput lists the files of one path or pattern, and returns it as scripts see it.
func (b *builder) addInput(l *listing, input string) (uri string, err error) {
	if b.isObject(input) {
		return input, l.addObjects(input)
	}
	pattern, err := localPath(input)
	if err != nil {
		return "", err
	}
	return fileURI(pattern), l.addPattern(pattern)
}

func (l *listing) addPattern(pattern string) error {
	matches, err := l.glob(pattern)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(matches, func(path string) bool { return !isHidden(path) }) {
		return whyMissing(pattern, len(matches) > 0)
	}
	for _, path := range slices.DeleteFunc(matches, isHidden) {
		if err := l.add(path, nil); err != nil {
			return err
		}
	}
	return nil
}

// add takes a match, or an entry of the last of the folders that it is inside.
func (l *listing) add(path string, inside []store.Info) error {
	info, err := l.store.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode.IsDir():
		if path == "-" {
			path = "./-" // not the standard input
		}
		l.files, l.bytes = append(l.files, path), l.bytes+info.Size
		return nil
	case len(inside) > 0 && !l.recursive:
		return l.addInnerFolder(path)
	case slices.ContainsFunc(inside, info.SameFile):
		return fmt.Errorf("%s is a link to a folder that holds it", path)
	}
	entries, err := l.store.List(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if isHidden(entry.Name) {
			continue
		}
		if err := l.add(filepath.Join(path, entry.Name), append(inside, info)); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) addInnerFolder(path string) error {
	data := filepath.Join(path, "data")
	if info, err := l.store.Stat(data); l.folderIsMapFile && err == nil && !info.Mode.IsDir() {
		return l.add(data, nil)
	}
	if l.ignoreFolders {
		return nil
	}
	return errInnerFolder(path)
}

func isHidden(path string) bool { return stores.IsHidden(filepath.Base(path)) }

func whyMissing(pattern string, hidden bool) error {
	_, err := os.Lstat(pattern)
	switch {
	case hidden:
		return errors.New("names that start with _ or . are never read; rename it, or link to it under another name")
	case err == nil:
		return errors.New(`it is read as a glob, and matches nothing; put \ before each of * ? [ { and \ in the name`)
	case strings.ContainsAny(pattern, "*?[{"):
		return errors.New("it matches nothing")
	}
	return errors.New("it does not exist")
}

func errInnerFolder(path string) error {
	return fmt.Errorf("%s is a folder; read it with -D %s=true, or skip it with -D %s=true", path, recursive, ignoreSubdirs)
}
