package store

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

// A package that names one kind of store would have to change for the next.
func TestOnlyTheRegistryImportsAStore(t *testing.T) {
	var importers []string
	err := fs.WalkDir(os.DirFS("../.."), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if _, below, ok := strings.Cut(spec.Path.Value, "/mrstream/internal/store/"); ok && below != `stores"` && below != `ranged"` {
				importers = append(importers, path)
			}
		}
		return nil
	})
	const registry = "internal/store/stores/registry.go"
	if importers = slices.Compact(importers); err != nil || !slices.Equal(importers, []string{registry}) {
		t.Errorf("%q import a kind of store, and only %s may; ask a stores.Set what the store can do (error %v)", importers, registry, err)
	}
}
