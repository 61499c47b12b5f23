package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// The names in an output by which a reader tells whether it is complete.
const (
	// HiddenName is the folder that an output has until it is complete.
	HiddenName = "_mrstream/"
	// ClaimName is there while a job writes the output, and after it was killed.
	ClaimName = HiddenName + "claim"
	// IntentName is there from the start of a commit to its end.
	IntentName = HiddenName + "commit"

	successName = "_SUCCESS"
)

// ListInputs returns the objects that start with prefix and are wanted, as a job should read
// them: without those that only stand for folders. It refuses those of an unfinished output.
// It asks wanted about every object, even one that it then leaves out.
func (s Session) ListInputs(prefix string, wanted func(Object) bool) (found []Object, err error) {
	// This comes first, or a commit could end between the listing and the question.
	if err := s.checkParents(prefix); err != nil {
		return nil, err
	}
	folders, begun, complete := map[string]bool{}, map[string]bool{}, map[string]bool{}
	err = s.List(prefix, func(object Object) bool {
		url := prefix + object.Name
		for _, folder := range parents(url) {
			folders[folder] = true
			switch url[len(folder):] {
			case ClaimName, IntentName:
				begun[folder] = true
			case successName:
				complete[folder] = true
			}
		}
		if wanted(object) && !IsFolderMarker(url, object.Size) {
			found = append(found, object)
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(o Object) bool { return o.Size == 0 && folders[prefix+o.Name+"/"] })
	for _, folder := range slices.Sorted(maps.Keys(begun)) {
		isInside := func(o Object) bool { return strings.HasPrefix(prefix+o.Name, folder) }
		if !complete[folder] && (strings.HasPrefix(prefix, folder) || slices.ContainsFunc(found, isInside)) {
			return nil, errUnfinished(folder)
		}
	}
	return found, nil
}

// parents returns the folders that a URL is in, each with its final slash, from the bucket down.
func parents(url string) (folders []string) {
	_, key := Split(url)
	for i := max(len(url)-len(key)-1, 0); i < len(url); i++ {
		if url[i] == '/' {
			folders = append(folders, url[:i+1])
		}
	}
	return folders
}

// checkParents looks for an unfinished output above prefix, where its listing cannot see.
func (s Session) checkParents(prefix string) error {
	for _, folder := range parents(prefix) {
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
func (s Session) anyExists(urls ...string) (bool, error) {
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

// StatFile is Stat, but an empty object that has others under its name counts as missing:
// some tools mark a folder so.
func (s Session) StatFile(url string) (Object, error) {
	object, err := s.Stat(url)
	if err != nil || object.Size > 0 {
		return object, err
	}
	isFolder, err := s.holdsAny(url + "/")
	if isFolder {
		return Object{}, errMissing
	}
	if errors.Is(err, fs.ErrPermission) {
		err = nil // A key may read objects that it may not list.
	}
	return object, err
}

// IsFile reports whether there is an object at the URL that is not a folder's marker.
func (s Session) IsFile(url string) (bool, error) {
	_, err := s.StatFile(url)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (s Session) holdsAny(prefix string) (found bool, err error) {
	err = s.List(prefix, func(Object) bool {
		found = true
		return false
	})
	return found, err
}

// CheckInput is CheckLocation for an input. It lets an empty, . or .. name pass where
// the server lists keys that really have it, as Amazon S3 can.
func (s Session) CheckInput(url string) error {
	if err := CheckURL(url); err != nil {
		return err
	}
	if folder := ambiguousFolder(url); folder != "" {
		if found, _ := s.holdsAny(folder); !found { // MinIO refuses even to list some.
			return errAmbiguous(url)
		}
	}
	return nil
}
