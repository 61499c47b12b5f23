package engine

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/task/deps"
	"github.com/mrstream/mrstream/internal/task/stage"
)

// addDepends counts the paths of --depends and --ship for every program that has a command.
func (r *run) addDepends() error {
	if len(r.Depends)+len(r.ShipPaths) == 0 {
		return nil
	}
	paths := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Depends, r.ShipPaths))))
	declared, err := deps.Declared(paths, r.isOwnFile)
	if err != nil {
		return fmt.Errorf("--depends takes files and folders on this machine: %w", err)
	}
	for _, p := range r.programs {
		if len(p.scripts) > 0 {
			// Work that was done before a path was named may have used any version of it.
			p.fingerprint.Settings = ledger.Digest(p.fingerprint.Settings, paths)
			p.scripts = append(p.scripts, declared)
			maps.Copy(p.fingerprint.Scripts, declared.Digests)
		}
	}
	return nil
}

// isOwnFile reports whether a path is the job's output or cache, or a work folder.
func (r *run) isOwnFile(path string, mode fs.FileMode) bool {
	isSame := func(own string) bool {
		return own != "" && filepath.Base(own) == filepath.Base(path) && commit.IsInside(own, path)
	}
	return stage.IsWorkFolder(filepath.Base(path), mode) || isSame(r.Target.Path) || isSame(r.Cache)
}
