package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/task/deps"
)

// addDepends counts the paths of --depends for every program that has a command.
func addDepends(programs map[programKey]*program, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	declared, err := deps.Declared(paths)
	if err != nil {
		return fmt.Errorf("--depends takes files and folders on this machine: %w", err)
	}
	for _, p := range programs {
		if len(p.scripts) > 0 {
			// Work that was done before a path was named may have used any version of it.
			p.fingerprint.Settings = ledger.Digest(p.fingerprint.Settings, paths)
			p.scripts = append(p.scripts, declared)
			maps.Copy(p.fingerprint.Scripts, declared.Digests)
		}
	}
	return nil
}
