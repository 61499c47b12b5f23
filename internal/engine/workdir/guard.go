package workdir

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/commit"
	"github.com/mrstream/mrstream/internal/task/stage"
)

// CheckPaths refuses a job that needs something in a folder that it will remove: its
// work folder, or the output that it replaces.
func CheckPaths(target commit.Target, inputs []string, shipped []stage.Item, tmpDir string) error {
	if target.Path == "" {
		return nil // Its work folder is a new one.
	}
	if err := cmp.Or(target.CheckInputs(inputs), target.CheckTmpDir(tmpDir)); err != nil {
		return err
	}
	// A job may ship the output that it replaces, as each round of an iteration does.
	needed := slices.Clone(inputs)
	for _, item := range shipped {
		needed = append(needed, item.Source)
	}
	work := For(target.Path)
	if path, found := commit.FindInside(work, needed); found {
		return fmt.Errorf("the job needs %s, which lies in %s, the work folder that it clears; copy that elsewhere, or choose another output", path, work)
	}
	return nil
}
