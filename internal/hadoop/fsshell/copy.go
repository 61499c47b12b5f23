package fsshell

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/mrstream/mrstream/internal/hadoop/namespace"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/interrupt"
)

func (s *shell) cp(operands []string) error {
	return s.transfer(s.names, s.names, operands, s.copy)
}

func (s *shell) get(operands []string) error {
	return s.transfer(s.names, s.names.Local(), operands, s.copy)
}

func (s *shell) put(operands []string) error {
	if operands[0] != "-" || len(operands) > 2 {
		return s.transfer(s.names.Local(), s.names, operands, s.copy)
	}
	return s.putStdin(orHome(operands[1:])[0])
}

// putStdin makes the file's folders, as Hadoop does for stdin alone. luigi relies on it.
func (s *shell) putStdin(pattern string) error {
	to, err := s.onePlace(s.names, pattern)
	switch {
	case err != nil:
	case to.IsFolder():
		to, err = s.look(to.Join("-"))
	case !to.exists && namesFolder.MatchString(pattern):
		err = faultAt(to.Shown, missing)
	default:
		_, err = s.checkParent(to.Path)
	}
	if err != nil {
		return err
	}
	if err := s.names.Files.MkdirAll(to.Parent().Name()); err != nil {
		return explain(to.Shown, err)
	}
	return s.fill(to, func(w io.Writer) error {
		_, err := io.Copy(w, s.In)
		return err
	})
}

func (s *shell) mv(operands []string) error {
	return s.transfer(s.names, s.names, operands, func(from namespace.File, to place) error {
		switch {
		case !from.SharesFileSystem(to.Path):
			return faultAt(from.Shown, "Does not match target filesystem")
		case to.exists:
			return faultAt(to.Shown, exists)
		}
		return s.names.Files.Rename(from.Name(), to.Name())
	})
}

// transfer acts on each source and the place that it goes to. A lone operand goes to the current folder.
func (s *shell) transfer(from, to *namespace.Namespace, operands []string, act func(namespace.File, place) error) error {
	if len(operands) == 1 {
		operands = append(operands, ".")
	}
	last := len(operands) - 1
	sources, err := s.sources(from, operands[:last])
	if err != nil {
		return err
	}
	count := len(sources)
	if last > 1 {
		count = last
	}
	destination, err := s.destination(to, operands[last], count)
	if err != nil {
		return err
	}
	s.forAll(sources, func(source namespace.File) (err error) {
		target := destination
		if destination.IsFolder() {
			target, err = s.look(destination.Join(source.Base()))
		}
		if err = cmp.Or(err, checkApart(source, target)); err != nil {
			return err
		}
		return act(source, target)
	})
	return nil
}

// sources takes a local name as it stands if there is such a file, since the shell has expanded it already.
func (s *shell) sources(names *namespace.Namespace, patterns []string) (files []namespace.File, _ error) {
	for _, pattern := range patterns {
		if p, err := names.Resolve(pattern); err == nil && names.IsLocal(pattern) {
			if file, err := names.Describe(p); err == nil {
				files = append(files, file)
				continue
			}
		}
		matches, err := s.expand(names, []string{pattern})
		if err != nil {
			return nil, err
		}
		files = append(files, matches...)
	}
	return files, nil
}

var namesFolder = regexp.MustCompile(`(^|/)\.{0,2}$`)

func (s *shell) onePlace(names *namespace.Namespace, pattern string) (place, error) {
	places, err := s.places(names, pattern)
	if err == nil && len(places) > 1 {
		err = faultAt(pattern, "Too many matches")
	}
	if err != nil {
		return place{}, err
	}
	return places[0], nil
}

// destination finds where so many sources are to go: a folder, or for one of them a name in a folder.
func (s *shell) destination(names *namespace.Namespace, pattern string, sources int) (place, error) {
	to, err := s.onePlace(names, pattern)
	switch {
	case err != nil || to.IsFolder():
		return to, err
	case sources > 1 && !to.exists:
		return to, faultAt(to.Shown, missing)
	case sources > 1:
		return to, faultAt(to.Shown, notFolder)
	case to.exists && !s.options["-f"]:
		return to, faultAt(to.Shown, exists)
	case to.exists:
		return to, nil
	}
	hasParent, err := s.checkParent(to.Path)
	if !hasParent || namesFolder.MatchString(pattern) {
		err = cmp.Or(err, errNoParent(to.Path))
	}
	return to, err
}

// checkApart refuses to put a folder in itself.
func checkApart(from namespace.File, to place) error {
	switch {
	case !from.IsFolder() || !from.Holds(to.Path):
		return nil
	case from.Name() == to.Name():
		return refusal(fmt.Sprintf("`%s' to `%s': are identical", from.Shown, to.URI()))
	}
	return refusal(fmt.Sprintf("`%s' to `%s': is a subdirectory of itself", from.Shown, to.Shown))
}

func (s *shell) copy(from namespace.File, to place) error {
	switch {
	case !from.IsFolder():
		return s.fill(to, func(w io.Writer) error {
			return explain(from.Shown, s.names.Files.CopyTo(named{w, to.Shown}, from.Name()))
		})
	case to.exists && !to.IsFolder():
		return faultAt(to.Shown, notFolder)
	}
	if err := s.names.Files.MkdirAll(to.Name()); err != nil {
		return explain(to.Shown, err)
	}
	s.forAll(s.inside(from), func(inner namespace.File) error {
		target, err := s.look(to.Join(inner.Base()))
		if err != nil {
			return err
		}
		return s.copy(inner, target)
	})
	return nil
}

// A named writer says that its errors are about the target of a copy, and not the source.
type named struct {
	io.Writer
	path string
}

func (n named) Write(p []byte) (int, error) {
	written, err := n.Writer.Write(p)
	return written, explain(n.path, err)
}

// fill makes a file, which replaces another only under -f.
func (s *shell) fill(to place, content func(io.Writer) error) error {
	if to.exists && (to.IsFolder() || !s.options["-f"]) {
		return faultAt(to.Shown, exists)
	}
	return explain(to.Shown, s.write(to.Path, content))
}

// write makes a file appear whole, or leaves what was there.
func (s *shell) write(to namespace.Path, content func(io.Writer) error) error {
	files, draft := s.names.Files, to.Name()
	inPlace := false
	if stores.TraitsOf(draft).OnThisMachine {
		// A link or a device, such as /dev/stdout, is written through, and never replaced or removed.
		info, err := os.Lstat(draft)
		if inPlace = err == nil && !info.Mode().IsRegular(); !inPlace {
			draft = to.Parent().Join("._COPYING_" + rand.Text()).Name()
		}
	}
	file, err := files.Create(draft)
	if err != nil {
		return err
	}
	switch err := content(interrupt.Checked(files.Context(), file)); {
	case inPlace:
		return errors.Join(err, file.Commit())
	case err != nil:
		file.Abort()
		return err
	case draft == to.Name():
		return file.Commit()
	}
	if err = file.Commit(); err == nil {
		err = files.Rename(draft, to.Name())
	}
	if err != nil {
		_ = files.Remove(draft) // The first error says more.
	}
	return err
}
