package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestStoredOutputsCanBeOverwritten(t *testing.T) {
	markers, err := filepath.Glob("testdata/stored/*/*/_SUCCESS")
	if err != nil || len(markers) == 0 {
		t.Fatalf("no stored outputs: %v", err)
	}
	f := newJobFolder(t)
	f.write("in", "a\n")
	for _, marker := range markers {
		output := filepath.Dir(marker)
		f.must(os.CopyFS(f.path(output), os.DirFS(output)))
		f.expect(f.start("in", "-o", output, "--overwrite", "--no-sync"), 0, "")
	}
}
