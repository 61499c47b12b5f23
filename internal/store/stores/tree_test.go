package stores

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/store"
)

const server = "far://host"

// far has folders and URLs but no inodes, unlike any store in the registry.
type far struct {
	store.Store
	root string
}

func (f far) Stat(ctx context.Context, url string) (store.Info, error) {
	info, err := f.Store.Stat(ctx, f.root+strings.TrimPrefix(url, server))
	return store.Info{Mode: info.Mode, Size: info.Size}, err
}

func (f far) List(ctx context.Context, url string) iter.Seq2[store.Entry, error] {
	return f.Store.List(ctx, f.root+strings.TrimPrefix(url, server))
}

// farTree returns the tree of a far store that has those files.
func farTree(t *testing.T, names ...string) Tree {
	t.Helper()
	root := t.TempDir()
	for _, name := range names {
		if err := os.MkdirAll(filepath.Dir(root+"/"+name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(root+"/"+name, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	before := kinds
	t.Cleanup(func() { kinds = before })
	kinds = append(slices.Clone(kinds), store.Kind{
		Traits: store.Traits{HasFolders: true}, Schemes: []string{"far"}, CheckName: func(string) error { return nil },
		Open: func(context.Context, store.Access) store.Store { return far{defaults.For(root), root} },
	})
	tree, err := Open(t.Context(), store.Access{}).Tree(server)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestTreeOfANewStore(t *testing.T) {
	tree := farTree(t, "d/a/1", "d/a-b", "d/_logs/1", "e/1")
	for pattern, want := range map[string]string{
		"": "/d/a/1 /d/a-b /e/1", "/d/": "/d/a/1 /d/a-b", "/**/1": "/d/a/1 /e/1", "/d/_*": "/d/_logs/1", "/{e,d/a}/?": "/d/a/1 /e/1",
	} {
		var got []string
		matches, err := tree.Glob(server + pattern)
		for i := 0; i < len(matches) && err == nil; i++ {
			err = tree.Walk(matches[i], func(at Visit) error {
				if !at.Type.IsDir() {
					got = append(got, at.Name)
				}
				return nil
			})
		}
		if want = server + strings.ReplaceAll(want, " ", " "+server); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v; want %s", pattern, got, err, want)
		}
	}
}
