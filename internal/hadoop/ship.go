package hadoop

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrstream/mrstream/internal/hadoop/glob"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/task/stage"
)

func (b *builder) gatherShipped() {
	shipList := func(setting, list string, unpack bool) {
		for uri := range strings.SplitSeq(list, ",") {
			if uri = strings.TrimSpace(uri); uri != "" {
				path, name, _ := strings.Cut(uri, "#")
				b.ship(setting, path, name, unpack)
			}
		}
	}
	shipList("-files", b.args.value("files"), false)
	shipList("-archives", b.args.value("archives"), true)
	shipList(cacheFiles.name, b.text(cacheFiles), false)
	shipList(cacheArchives.name, b.text(cacheArchives), true)
	for _, path := range b.args["file"] {
		b.ship("-file", path, "", false)
	}
	for _, option := range []string{"cacheFile", "cacheArchive"} {
		for _, uri := range b.args[option] {
			if _, name, _ := strings.Cut(uri, "#"); name == "" {
				b.failf("-%s %s needs a name in the task folder, as in %[2]s#NAME", option, uri)
			}
			shipList("-"+option, uri, option == "cacheArchive")
		}
	}
}

func (b *builder) ship(setting, uri, name string, unpack bool) {
	item, err := b.findShipped(setting, uri)
	if err != nil {
		b.failf("%s %s: %w", setting, uri, err)
		return
	}
	item.Name, item.Unpack = filepath.Clean(cmp.Or(name, filepath.Base(item.Source))), unpack && stage.IsArchive(item.Source)
	if unpack && !item.Unpack {
		b.warnf("%s is shipped as it is: only %s are unpacked", uri, stage.ArchiveSuffixes)
	}
	switch earlier, taken := b.shippedAs(item.Name); {
	case !filepath.IsLocal(item.Name) || item.Name == ".":
		b.failf("%s %s: %q is not a name inside the task folder", setting, uri, item.Name)
	case !taken:
		b.shipped = append(b.shipped, item)
	case !provides(earlier, item):
		b.warnf("%s is left out, since %s is already shipped as %s; give it another name with -files PATH#NAME", uri, earlier.Source, earlier.Name)
	}
}

func (b *builder) findShipped(setting, given string) (item stage.Item, _ error) {
	uri, err := b.shippedURI(setting, given)
	if err != nil {
		return item, err
	}
	if err := stores.CheckName(uri); err != nil {
		return item, err
	}
	if stores.TraitsOf(uri).OnThisMachine {
		item.Source, err = shippedSource(uri)
		return item, err
	}
	plain, err := url.PathUnescape(uri)
	if err != nil {
		return item, fmt.Errorf("it is not a URI: %w", err)
	}
	item, err = stage.Describe(b.store, plain)
	if glob.IsAbsent(err) {
		return item, errMissing
	}
	return item, store.Reason(err)
}

// provides reports whether an item puts the same file in the task folder as a later one
// that has its name, or a name inside it.
func provides(earlier, later stage.Item) bool {
	inner := strings.TrimPrefix(later.Name, earlier.Name)
	if earlier.IsRemote() {
		return stores.Canonical(earlier.Source+inner) == stores.Canonical(later.Source) && earlier.Unpack == later.Unpack
	}
	a, errA := os.Stat(earlier.Source + inner)
	b, errB := os.Stat(later.Source)
	return errA == nil && errB == nil && os.SameFile(a, b) && earlier.Unpack == later.Unpack
}

func shippedSource(uri string) (string, error) {
	path, err := localPath(uri)
	if err == nil && path != uri {
		path, err = url.PathUnescape(path)
	}
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	switch {
	case glob.IsAbsent(err):
		return "", errMissing
	case err != nil:
		return "", err
	case !info.IsDir() && !info.Mode().IsRegular():
		return "", errors.New("it is neither a file nor a folder")
	}
	return absolute(path), nil
}

// shippedAs returns the item that has, or holds, this name in the task folder.
func (b *builder) shippedAs(name string) (stage.Item, bool) {
	i := slices.IndexFunc(b.shipped, func(item stage.Item) bool { return strings.HasPrefix(name+"/", item.Name+"/") })
	if i < 0 {
		return stage.Item{}, false
	}
	return b.shipped[i], true
}
