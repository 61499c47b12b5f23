package stores

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
)

// The names in an output on another machine by which a reader tells whether it is complete.
const (
	// HiddenName is the folder that an output has until it is complete.
	HiddenName = "_mrstream/"
	// ClaimName is there while a job writes the output, and after it was killed.
	ClaimName = HiddenName + "claim"
	// IntentName is there from the start of a commit to its end.
	IntentName = HiddenName + "commit"

	successName = "_SUCCESS"
)

// IsHidden reports whether jobs pass over a file or folder with that base name.
func IsHidden(base string) bool {
	return base != "." && base != ".." && (strings.HasPrefix(base, "_") || strings.HasPrefix(base, "."))
}

// IsVisible reports whether no part of a name is hidden.
func IsVisible(name string) bool { return !slices.ContainsFunc(strings.Split(name, "/"), IsHidden) }

// ByComponent compares names in the order in which a folder is walked.
func ByComponent(a, b string) int {
	return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
}

// ListInputs returns the objects that start with prefix and are wanted, as a job should read
// them: in order, and without those that only stand for folders. It refuses those of an unfinished output.
// It asks wanted about every object, even one that it then leaves out.
func (s Set) ListInputs(prefix string, wanted func(store.Entry) bool) (found []store.Entry, _ error) {
	// This comes first, or a commit could end between the listing and the question.
	if err := s.checkParents(prefix); err != nil {
		return nil, err
	}
	folders, begun, complete := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for object, err := range s.Scan(prefix) {
		if err != nil {
			return nil, err
		}
		url := prefix + object.Name
		for _, folder := range store.Parents(url) {
			folders[folder] = true
			switch url[len(folder):] {
			case ClaimName, IntentName:
				begun[folder] = true
			case successName:
				complete[folder] = true
			}
		}
		if wanted(object) && !object.Type.IsDir() {
			found = append(found, object)
		}
	}
	found = slices.DeleteFunc(found, func(o store.Entry) bool { return o.Size == 0 && folders[prefix+o.Name+"/"] })
	for _, folder := range slices.Sorted(maps.Keys(begun)) {
		isInside := func(o store.Entry) bool { return strings.HasPrefix(prefix+o.Name, folder) }
		if !complete[folder] && (strings.HasPrefix(prefix, folder) || slices.ContainsFunc(found, isInside)) {
			return nil, errUnfinished(folder)
		}
	}
	slices.SortFunc(found, func(a, b store.Entry) int { return ByComponent(a.Name, b.Name) })
	return found, nil
}

// checkParents looks for an unfinished output above prefix, where its listing cannot see.
func (s Set) checkParents(prefix string) error {
	for _, folder := range store.Parents(prefix) {
		if folder == prefix {
			break
		}
		begun, err := s.anyExists(folder+ClaimName, folder+IntentName)
		if err != nil {
			return err
		}
		if !begun {
			continue
		}
		if complete, err := s.anyExists(folder + successName); !complete {
			return cmp.Or(err, errUnfinished(folder))
		}
	}
	return nil
}

// anyExists passes over what the key may not see, since it may be good for one folder only.
func (s Set) anyExists(urls ...string) (bool, error) {
	for _, url := range urls {
		if exists, err := s.Exists(url); exists || err != nil && !errors.Is(err, fs.ErrPermission) {
			return exists, err
		}
	}
	return false, nil
}

func errUnfinished(folder string) error {
	return fmt.Errorf("%s is the output of a job that has not finished: it has %s and no %s; wait for that job, or run it again with --resume",
		strings.TrimSuffix(folder, "/"), HiddenName, successName)
}

// StatFile is Stat, but a folder counts as missing. So does an empty object that has others
// under its name: some tools mark a folder so.
func (s Set) StatFile(url string) (store.Info, error) {
	info, err := s.Stat(url)
	if info.Mode.IsDir() {
		return store.Info{}, fs.ErrNotExist
	}
	if err != nil || info.Size > 0 || TraitsOf(url).HasFolders {
		return info, err
	}
	for _, err := range s.Scan(url + "/") {
		if !errors.Is(err, fs.ErrPermission) { // A key may read objects that it may not list.
			return store.Info{}, cmp.Or(err, fs.ErrNotExist)
		}
	}
	return info, nil
}

// IsFile reports whether StatFile finds anything.
func (s Set) IsFile(url string) (bool, error) { return found(s.StatFile(url)) }

// CheckInput is CheckName for an input, about which it may ask the store.
func (s Set) CheckInput(url string) error {
	err := CheckName(url)
	if checker, ok := store.As[store.InputChecker](s.For(url)); ok && err == nil {
		return checker.CheckInput(s.Context(), url)
	}
	return err
}
