package stores

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
)

// The names in an output without folders by which a reader tells whether it is complete.
const (
	// HiddenName is the folder that an output has until it is complete.
	HiddenName = "_mrstream/"
	// ClaimName is there while a job writes the output, and after it was killed.
	ClaimName = HiddenName + "claim"
	// IntentName is there from the start of a commit to its end.
	IntentName = HiddenName + "commit"

	successName = "_SUCCESS"
)

// checkParents looks for an unfinished output above prefix, where its listing cannot see.
func (s Set) checkParents(prefix string) error {
	for _, folder := range store.Parents(prefix) {
		if folder == prefix {
			break
		}
		if err := s.checkFinished(folder); err != nil {
			return err
		}
	}
	return nil
}

// checkFinished refuses a folder, given with its final slash, that is an unfinished output.
func (s Set) checkFinished(folder string) error {
	begun, err := s.anyExists(folder+ClaimName, folder+IntentName)
	if !begun {
		return err
	}
	if complete, err := s.anyExists(folder + successName); !complete {
		return cmp.Or(err, errUnfinished(folder))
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

// statFile is Stat, but a folder counts as missing. So does an empty object that has others
// under its name: some tools mark a folder so.
func (s Set) statFile(url string) (store.Info, error) {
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

// IsFile reports whether statFile finds anything.
func (s Set) IsFile(url string) (bool, error) { return found(s.statFile(url)) }
