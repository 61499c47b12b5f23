package plan

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/faulty"
	"github.com/mrstream/mrstream/internal/store/stores"
)

func TestExpandAsksOnlyWhatItNeeds(t *testing.T) {
	inFolder(t, map[string]string{"d/a/1": "", "d/a/2": "", "d/a/_logs/x": "", "d/b/deep/3": ""})
	for input, want := range map[string]string{
		"d/a":    "stat d/a, stat d/a, list d/a",
		"d/a/1":  "stat d/a/1",
		"d/a*/1": "stat d/a*/1, stat d/a*/1, list d, list d/a, stat d/a/1",
	} {
		var calls []string
		watched := faulty.Stores(func(op, name string) error {
			calls = append(calls, op+" "+name)
			return nil
		})
		if _, _, err := expandAll(watched, []string{input}, newExclusion(nil), func(string, []string) {}); err != nil || strings.Join(calls, ", ") != want {
			t.Errorf("%s: got %q, %v; want %s", input, calls, err, want)
		}
	}
}

func TestExpandFailsOnAFolderThatCannotBeListed(t *testing.T) {
	inFolder(t, map[string]string{"d/a/1": "", "d/b/1": ""})
	failing := faulty.Stores(func(op, name string) error {
		if op == "list" && name == "d/b" {
			return syscall.EIO
		}
		return nil
	})
	for _, input := range []string{"d", "d/*", "d/*/?", "**/1"} {
		if files, _, err := expandAll(failing, []string{input}, newExclusion(nil), func(string, []string) {}); !errors.Is(err, syscall.EIO) {
			t.Errorf("%s: got %q, %v", input, files, err)
		}
	}
}

// A bucket holds objects of one byte, and counts its listings.
type bucket struct {
	store.Store
	urls     []string
	listings int
}

func (b *bucket) Stat(_ context.Context, url string) (store.Info, error) {
	if slices.Contains(b.urls, url) {
		return store.Info{Size: 1}, nil
	}
	return store.Info{}, fs.ErrNotExist
}

func (b *bucket) List(_ context.Context, prefix string) iter.Seq2[store.Entry, error] {
	b.listings++
	return func(yield func(store.Entry, error) bool) {
		for _, url := range b.urls {
			if name, ok := strings.CutPrefix(url, prefix); ok && !yield(store.Entry{Name: name, Size: 1}, nil) {
				return
			}
		}
	}
}

func TestExpandListsAPrefixOnce(t *testing.T) {
	urls := func(keys string) []string { return strings.Fields(strings.ReplaceAll(keys, "@", "s3://bkt/")) }
	for _, c := range []struct {
		input, want string
		listings    int
	}{
		{"@d", "@d//e @d/a @d/a/1 @d/a-b @d/b/c/2", 1},
		{"@d/a", "@d/a", 0},
		{"@d/a/", "@d/a/1", 1},
		{"@d/**/2", "@d/b/c/2", 2}, // The first is for a folder with that very name.
	} {
		objects := &bucket{urls: urls("@d//e @d/_x/y @d/a @d/a-b @d/a/1 @d/b/c/2 @d2")}
		got, _, err := expandAll(stores.Set{}.Wrap(func(store.Store) store.Store { return objects }), urls(c.input), newExclusion(nil), func(string, []string) {})
		if err != nil || !slices.Equal(got, urls(c.want)) || objects.listings != c.listings {
			t.Errorf("%s: got %q, %v in %d listings; want %s in %d", c.input, got, err, objects.listings, c.want, c.listings)
		}
	}
}
