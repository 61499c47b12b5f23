package stage

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// Describe returns the item for a file or folder on another machine, without a name.
func Describe(files stores.Set, url string) (Item, error) {
	item := Item{Source: stores.Clean(url), Versions: map[string]string{}}
	names := []string{""}
	isFile, err := files.IsFile(item.Source)
	if err != nil {
		return item, err
	}
	if !isFile {
		names = nil
		for entry, err := range files.Scan(item.Source + "/") {
			if err != nil {
				return item, err
			}
			if !entry.Type.IsDir() && filepath.IsLocal(entry.Name) {
				names = append(names, "/"+entry.Name)
			}
		}
	}
	if len(names) == 0 {
		_, err = files.Stat(item.Source) // It may be an empty folder.
	}
	for _, name := range names {
		info, err := files.Stat(item.Source + name)
		if err != nil {
			return item, err
		}
		item.Versions[name] = info.Version
	}
	return item, err
}

// IsRemote reports whether the item has to be fetched before Build.
func (i Item) IsRemote() bool { return !stores.TraitsOf(i.Source).OnThisMachine }

// Fetch copies the items that are on other machines into a local folder, and returns all with local sources.
func Fetch(files stores.Set, folder string, items []Item) ([]Item, error) {
	items = slices.Clone(items)
	for i, item := range items {
		if !item.IsRemote() {
			continue
		}
		items[i].Source = filepath.Join(folder, strconv.Itoa(i), path.Base(item.Source))
		if err := item.fetch(files, items[i].Source); err != nil {
			return nil, fmt.Errorf("cannot ship %s: %w", item.Source, err)
		}
	}
	return items, nil
}

func (i Item) fetch(files stores.Set, local string) error {
	if len(i.Versions) == 0 {
		return files.MkdirAll(local)
	}
	for name, version := range i.Versions {
		if err := files.MkdirAll(filepath.Dir(local + name)); err != nil {
			return err
		}
		if err := files.Link(i.Source+name, local+name); err != nil {
			return err
		}
		info, err := files.Stat(i.Source + name)
		if err == nil && info.Version != version {
			err = store.ErrReplaced
		}
		if err != nil {
			return err
		}
	}
	return nil
}
