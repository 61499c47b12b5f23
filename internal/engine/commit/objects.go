package commit

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// Until it is complete, an output in a store without folders has a hidden folder, which readers of parts pass over.
const (
	hiddenName = stores.HiddenName
	claimName  = stores.ClaimName
	// The intent lists every name that a commit under way may remove or write. While there
	// is no success file, the objects of those names are what that commit left.
	intentName = stores.IntentName

	copiesAtOnce = 16
)

func (t Target) object(name string) string { return stores.Join(t.Path, name) }

// ClaimURL returns the object by which a job claims a target in a store without folders.
func (t Target) ClaimURL() string { return t.object(claimName) }

// Staging returns a hidden folder in which parts can wait for the commit.
func (t Target) Staging(name string) string { return t.object(hiddenName + name) }

// leftovers returns the names that an unfinished commit may have left, in order.
func (t Target) leftovers(objects stores.Set) (names []string, err error) {
	content, err := objects.ReadFile(t.object(intentName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if complete, err := objects.Exists(t.object(successName)); complete || err != nil {
		return nil, err
	}
	if err := json.Unmarshal(content, &names); err != nil {
		return nil, fmt.Errorf("%s is damaged; remove it, and any parts beside it", t.object(intentName))
	}
	return names, nil
}

// survey is Check for a store without folders. It returns the names of the output that is to be replaced.
func (t Target) survey(objects stores.Set) (earlier []string, err error) {
	isOurs := t.ownership(objects)
	left, err := t.leftovers(objects)
	if err != nil {
		return nil, fmt.Errorf("cannot write the output %s: %w", t.Path, store.Reason(err))
	}
	admit := func(object store.Entry) error {
		name := object.Name
		_, isLeft := slices.BinarySearch(left, name)
		if isLeft || object.Type.IsDir() || strings.HasPrefix(name, hiddenName) {
			return nil
		}
		if !t.Overwrite {
			return t.errExists()
		}
		if ours, err := isOurs(name); !ours {
			return cmp.Or(err, t.errHoldsOther(name))
		}
		earlier = append(earlier, name)
		return nil
	}
	for object, err := range objects.Scan(t.object("")) {
		if err != nil {
			return nil, fmt.Errorf("cannot write the output: %w", err)
		}
		if err := admit(object); err != nil {
			return nil, err
		}
	}
	isObject, err := objects.IsFile(t.Path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot write the output: %w", err)
	case isObject:
		return nil, t.errNoFolder()
	case len(earlier) > 0 && !t.Unmarked && !slices.Contains(earlier, successName):
		return nil, t.errNoOutput("has no " + successName)
	}
	return earlier, nil
}

// An ObjectCommit publishes a target in a store without folders. It copies the parts
// into place, and only the success file, which comes last, shows that they are all there.
type ObjectCommit struct {
	Target
	Store   stores.Set
	Claimer store.Claimer
	Claim   store.Claim
	// Staging is the job's own folder of waiting parts.
	Staging string

	files    []File
	identity string
}

// Recover removes what an unfinished commit left, and the waiting parts of other jobs.
func (c *ObjectCommit) Recover() error {
	objects := c.Store
	left, err := c.leftovers(objects)
	if err == nil {
		err = c.remove(objects, left)
	}
	if err != nil {
		return err
	}
	return objects.Prune(c.object(hiddenName), func(name string) bool {
		return hiddenName+name == claimName || strings.HasPrefix(c.object(hiddenName+name), c.Staging+"/")
	})
}

// Published returns the label of the success file.
func (c *ObjectCommit) Published() string {
	success, _ := c.Store.Stat(c.object(successName)) // Check reports what matters.
	return success.Label
}

// Stage uploads the files that are still local, such as side files, to wait beside the parts.
func (c *ObjectCommit) Stage(files []File) (string, error) {
	if err := checkNames(files); err != nil {
		return "", err
	}
	c.files, c.identity = slices.Clone(files), rand.Text()
	for i, file := range files {
		if strings.HasPrefix(file.Name, hiddenName) {
			return "", fmt.Errorf("%s cannot be in the output, where mrstream keeps the name %s for itself", file.Name, hiddenName)
		}
		err := stores.CheckName(c.object(file.Name))
		if err == nil && stores.TraitsOf(file.Path).OnThisMachine {
			c.files[i].Path = fmt.Sprintf("%s/%s.%d.file", c.Staging, c.identity, i)
			err = c.Store.Link(file.Path, c.files[i].Path)
		}
		if err != nil {
			return "", err
		}
	}
	if list := c.sideList(files); len(list) > 0 {
		waiting := fmt.Sprintf("%s/%s.list", c.Staging, c.identity)
		c.files = append(c.files, File{waiting, sideListName})
		return c.identity, c.Store.WriteFile(waiting, list)
	}
	return c.identity, nil
}

// Publish replaces what is at the target. On an error it takes back what it has put there.
func (c *ObjectCommit) Publish() error {
	objects := c.Store
	if err := c.Claim.Confirm(objects.Context()); err != nil {
		return err
	}
	earlier, err := c.survey(c.Store) // Hours may have passed since the first check.
	if err != nil {
		return err
	}
	names := slices.Clone(earlier)
	for _, file := range c.files {
		names = append(names, file.Name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	intent, err := json.Marshal(names)
	if err == nil {
		err = cmp.Or(c.Claim.Check(objects.Context()), context.Cause(objects.Context()))
	}
	if err == nil {
		err = objects.WriteFile(c.object(intentName), intent)
	}
	if err == nil && slices.Contains(earlier, successName) {
		err = c.remove(objects, []string{successName})
	}
	if err != nil {
		return err
	}
	if err := c.replace(earlier); err != nil {
		return c.takeBack(names, err)
	}
	if err := objects.Remove(c.object(intentName)); c.Unmarked {
		return err // With no success file, this is what completes the output.
	}
	return nil
}

func (c *ObjectCommit) replace(earlier []string) error {
	objects := c.Store
	if err := c.remove(objects, earlier); err != nil {
		return err
	}
	if err := eachFile(c.files, c.place); err != nil {
		return err
	}
	if err := c.Claim.Confirm(objects.Context()); err != nil || c.Unmarked {
		return err
	}
	return c.Claimer.WriteLabelled(objects.Context(), c.object(successName), c.identity)
}

func (c *ObjectCommit) place(file File) error {
	if err := c.Claim.Check(c.Store.Context()); err != nil {
		return err
	}
	return c.Store.Link(file.Path, c.object(file.Name))
}

// takeBack leaves the intent, in case a request that was given up on still takes effect.
func (c *ObjectCommit) takeBack(names []string, cause error) error {
	objects := c.Store.Cleanup(c.Path)
	err := c.Claim.Confirm(objects.Context())
	if errors.Is(err, store.ErrLost) {
		return err // The new claimant tidies up.
	}
	if err == nil {
		err = c.remove(objects, []string{successName})
	}
	if err == nil {
		err = c.remove(objects, names)
	}
	if err != nil {
		return fmt.Errorf("%w; some parts may be left in %s, until the job is run again with --resume", cause, c.Path)
	}
	return cause
}

func (c *ObjectCommit) remove(objects stores.Set, names []string) error {
	for batch := range slices.Chunk(names, 1000) {
		urls := make([]string, len(batch))
		for i, name := range batch {
			urls[i] = c.object(name)
		}
		if err := cmp.Or(context.Cause(objects.Context()), c.Claim.Check(objects.Context())); err != nil {
			return err
		}
		if err := objects.RemoveEach(urls); err != nil {
			return err
		}
	}
	return nil
}
