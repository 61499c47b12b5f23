package hadoop

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

const supportedPaths = "use local paths or file: URIs, after copying or mounting the data; -input and -output also take s3a:// URLs"

var uriPattern = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9+.-]*):(?://([^/]*)|/)(.*)$`)

// localPath returns the path that a path or a file: URI stands for.
func localPath(uri string) (string, error) {
	match := uriPattern.FindStringSubmatch(uri)
	switch {
	case match == nil:
		return uri, nil
	case !strings.EqualFold(match[1], "file"):
		return "", fmt.Errorf("the file system %s: is not supported; %s", match[1], supportedPaths)
	case match[2] != "" && match[2] != "localhost":
		return "", fmt.Errorf("it names the host %s; a file: URI starts with file:/// and an absolute path", match[2])
	}
	return "/" + strings.TrimPrefix(match[3], "/"), nil
}

// A pathError is a fault of the job's input or output paths, which has an exit status of its own.
type pathError struct{ error }

func (e pathError) Unwrap() error { return e.error }

// A listing gathers the input files.
type listing struct {
	recursive, ignoreFolders bool
	// folderIsMapFile lets a folder inside an input stand for its file "data".
	folderIsMapFile bool

	files []string
	bytes int64
}

func (b *builder) listInputs(folderIsMapFile bool) listing {
	l := listing{recursive: b.enabled(recursive), ignoreFolders: b.enabled(ignoreSubdirs), folderIsMapFile: folderIsMapFile}
	var uris []string
	for _, list := range b.args["input"] {
		for _, piece := range splitList(b.expand(list)) {
			if piece == "" {
				b.failf("-input %q holds an empty path", list)
				continue
			}
			if b.isObject(piece) {
				if err := l.addObjects(b.store.Objects, piece); err != nil {
					b.fail(pathError{fmt.Errorf("input %s: %w", piece, err)})
				}
				uris = append(uris, piece)
				continue
			}
			pattern, err := localPath(piece)
			if err == nil {
				err = l.addPattern(pattern)
			}
			if err != nil {
				b.fail(pathError{fmt.Errorf("input %s: %w", piece, err)})
			}
			uris = append(uris, fileURI(pattern))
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

func (b *builder) outputPath() string {
	uri := b.expand(b.args.value("output"))
	if b.isObject(uri) {
		b.set(outputDir.name, uri)
		return uri
	}
	path, err := localPath(uri)
	if err != nil {
		b.fail(pathError{fmt.Errorf("output %s: %w", b.args.value("output"), err)})
	}
	b.set(outputDir.name, fileURI(path))
	return path
}

func fileURI(path string) string { return "file:" + absolute(path) }

// absolute starts from the real current folder, since ".." from a $PWD with links in it leads elsewhere.
func absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	here, _ := syscall.Getwd() // Without a current folder the job fails anyway.
	return filepath.Join(here, path)
}

func isHidden(path string) bool {
	name := filepath.Base(path)
	return name[0] == '_' || name[0] == '.' && name != "." && name != ".."
}

func (l *listing) addPattern(pattern string) error {
	matches, err := glob(pattern)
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

// add takes a match, or an entry of the last of the folders that it is inside.
func (l *listing) add(path string, inside []fs.FileInfo) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		if path == "-" {
			path = "./-" // not the standard input
		}
		l.files, l.bytes = append(l.files, path), l.bytes+info.Size()
		return nil
	case len(inside) > 0 && !l.recursive:
		return l.addInnerFolder(path)
	case slices.ContainsFunc(inside, func(outer fs.FileInfo) bool { return os.SameFile(info, outer) }):
		return fmt.Errorf("%s is a link to a folder that holds it", path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if isHidden(entry.Name()) {
			continue
		}
		if err := l.add(filepath.Join(path, entry.Name()), append(inside, info)); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) addInnerFolder(path string) error {
	data := filepath.Join(path, "data")
	if info, err := os.Stat(data); l.folderIsMapFile && err == nil && !info.IsDir() {
		return l.add(data, nil)
	}
	if l.ignoreFolders {
		return nil
	}
	return errInnerFolder(path)
}
