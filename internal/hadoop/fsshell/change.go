package fsshell

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/hadoop/glob"
	"github.com/mrstream/mrstream/internal/hadoop/joblog"
	"github.com/mrstream/mrstream/internal/hadoop/namespace"
)

// A place is a path, and the file or folder there if there is one.
type place struct {
	namespace.File
	exists bool
}

func (s *shell) look(p namespace.Path) (place, error) {
	file, err := s.names.Describe(p)
	if glob.IsAbsent(err) {
		return place{File: file}, nil
	}
	return place{file, err == nil}, explain(p.Shown, err)
}

// places returns what a pattern matches, or else the one path that it spells.
func (s *shell) places(names *namespace.Namespace, pattern string) (places []place, _ error) {
	files, err := find(names, pattern)
	for _, file := range files {
		places = append(places, place{file, true})
	}
	if err != nil || len(files) > 0 {
		return places, err
	}
	p, err := names.Resolve(pattern)
	if err != nil {
		return nil, err
	}
	spelt, err := s.look(p)
	return []place{spelt}, err
}

// eachPlace is each, for a command that makes what is missing.
func (s *shell) eachPlace(patterns []string, act func(place) error) error {
	for _, pattern := range patterns {
		places, err := s.places(s.names, pattern)
		if errors.Is(err, namespace.ErrEmpty) {
			return err
		}
		for i := 0; i < len(places) && err == nil && !s.stopped(); i++ {
			s.report(explain(places[i].Shown, act(places[i])))
		}
		s.report(err)
	}
	return nil
}

// checkParent reports whether the folder that a path is to be made in exists, and refuses a file in its way.
func (s *shell) checkParent(p namespace.Path) (bool, error) {
	parent, err := s.look(p.Parent())
	switch {
	case err != nil:
		return false, err
	case parent.exists && !parent.IsFolder():
		return false, refusal(parent.Absolute() + " (is not a directory)")
	case !parent.exists && parent.Base() != "":
		_, err = s.checkParent(parent.Path)
	}
	return parent.exists, err
}

func (s *shell) mkdir(patterns []string) error {
	return s.eachPlace(patterns, func(at place) error {
		switch {
		case at.exists && !at.IsFolder():
			return faultAt(at.Shown, notFolder)
		case at.exists && !s.options["-p"]:
			return faultAt(at.Shown, exists)
		case at.exists:
			return nil
		}
		hasParent, err := s.checkParent(at.Path)
		if !hasParent && !s.options["-p"] || err != nil {
			return cmp.Or(err, faultAt(at.Parent().URI(), missing))
		}
		return s.names.Files.MkdirAll(at.Name())
	})
}

func (s *shell) touchz(patterns []string) error {
	return s.eachPlace(patterns, func(at place) error {
		switch {
		case at.IsFolder():
			return faultAt(at.Shown, isFolder)
		case at.Attributes.Size > 0:
			return faultAt(at.Shown, "Not a zero-length file")
		}
		if hasParent, err := s.checkParent(at.Path); !hasParent {
			return cmp.Or(err, errNoParent(at.Path))
		}
		return s.write(at.Path, func(io.Writer) error { return nil })
	})
}

func (s *shell) rm(patterns []string) error {
	for _, pattern := range patterns {
		files, err := find(s.names, pattern)
		switch {
		case errors.Is(err, namespace.ErrEmpty):
			return err
		case err == nil && len(files) == 0 && !s.options["-f"]:
			err = faultAt(pattern, missing)
		}
		s.report(err)
		s.forAll(files, s.remove)
	}
	return nil
}

func (s *shell) remove(file namespace.File) error {
	switch {
	case file.IsFolder() && !s.options["-r"] && !s.options["-R"]:
		return faultAt(file.Shown, isFolder)
	case file.Base() == "":
		return faultAt(file.Shown, notAllowed)
	}
	if !s.options["-skipTrash"] {
		trash, keeps, err := s.names.Trash(file.Path)
		if err != nil {
			return err
		}
		if keeps && !trash.Holds(file.Path) {
			return s.moveToTrash(file.Path, trash)
		}
	}
	if err := s.names.Files.Remove(file.Name()); err != nil {
		return err
	}
	fmt.Fprintln(s.out, "Deleted", s.shown(file))
	return nil
}

func (s *shell) moveToTrash(p, trash namespace.Path) error {
	if p.Holds(trash) {
		return refusal(fmt.Sprintf("Cannot move %q to the trash, as it contains the trash. Consider using -skipTrash option", p.URI()))
	}
	// Whatever is in the way stays, and the newcomer has the time added to its name.
	to, elements := trash.Join("Current"), strings.Split(p.Absolute()[1:], "/")
	for i, element := range elements {
		taken, err := s.look(to.Join(element))
		if err != nil {
			return err
		}
		if taken.exists && (i == len(elements)-1 || !taken.IsFolder()) {
			element += strconv.FormatInt(time.Now().UnixMilli(), 10)
		}
		to = to.Join(element)
	}
	if err := s.makeTrash(trash, to.Parent()); err != nil {
		return err
	}
	if err := s.names.Files.Rename(p.Name(), to.Name()); err != nil {
		return err
	}
	fmt.Fprint(s.Err, joblog.Line("INFO", "fs.TrashPolicyDefault", fmt.Sprintf("Moved: '%s' to trash at: %s", p.URI(), to.URI())))
	return nil
}

// makeTrash makes a folder in the trash, which other users may not look into.
func (s *shell) makeTrash(trash, folder namespace.Path) error {
	before, err := s.look(trash)
	if err = cmp.Or(err, s.names.Files.MkdirAll(folder.Name())); err != nil || before.exists {
		return err
	}
	return s.names.Chmod(trash, 0o700)
}

func (s *shell) rmdir(patterns []string) error {
	return s.each(patterns, func(folder namespace.File) error {
		if !folder.IsFolder() {
			return faultAt(folder.Shown, notFolder)
		}
		switch inner, err := s.names.List(folder.Path); {
		case err != nil || len(inner) > 0 && s.options["--ignore-fail-on-non-empty"]:
			return err
		case len(inner) > 0:
			return faultAt(folder.Shown, "Directory is not empty")
		case folder.Base() == "":
			return faultAt(folder.Shown, notAllowed)
		}
		return s.names.Files.Remove(folder.Name())
	})
}
