package engine

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mrstream/mrstream/internal/engine/cache"
	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/engine/workdir"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/system/release"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/deps"
)

// A cachedProgram is the part of a cache key that all the tasks of a mapper share.
type cachedProgram struct {
	digest string
	// numbered is set if it names its task's number, and counted if the number of tasks.
	numbered, counted bool
}

// localeVariables change what common tools print, although no command names them.
var localeVariables = []string{"LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_NUMERIC", "LC_TIME", "TZ"}

func newCachedProgram(step *task.Step, p *program) cachedProgram {
	// Another release may read the same input differently.
	parts := []string{fmt.Sprint(workdir.Version), release.Version(), p.fingerprint.Settings, p.fingerprint.Command}
	parts = append(parts, ledger.Digest(step.Reducer.Fold)) // Map tasks check their records for a built-in reducer.
	for _, name := range slices.Sorted(maps.Keys(p.fingerprint.Scripts)) {
		parts = append(parts, name, p.fingerprint.Scripts[name])
	}
	for _, snapshot := range p.scripts {
		parts = append(parts, snapshot.UnhashedVersions()...)
		for _, name := range localeVariables {
			parts = append(parts, os.Getenv(name))
		}
	}
	mentions := func(variables ...string) bool {
		return slices.ContainsFunc(p.scripts, func(s deps.Snapshot) bool { return s.Mentions(variables...) })
	}
	return cachedProgram{
		digest:   string(cache.NewKey(parts...)),
		numbered: mentions("mapreduce_task_partition", "mapred_task_partition", "mapreduce_task_id", "mapred_tip_id", "mapreduce_task_attempt_id", "mapred_task_id"),
		counted:  mentions("mapreduce_job_maps"),
	}
}

// key stands for all that shapes a task's result. It takes the whole of a source but for what is
// known not to matter, so that a new field can cause a needless miss, but no wrong hit.
func (c *mapCache) key(id task.ID) cache.Key {
	source := c.step.sources[id.Index]
	program := c.programs[source.Mapper]
	parts := []string{program.digest, fmt.Sprint(id.Chunk)}
	if image := c.step.run.Executor.Traits().Image; image != "" {
		parts = append(parts, "image "+image)
	}
	for _, split := range source.Splits {
		inode := split.File.Stamp.Inode
		split.File.Stamp = format.Stamp{} // How much it covers depends on the number of inputs.
		split.Hosts = nil
		parts = append(parts, ledger.Digest(split, inode))
	}
	source.Splits, source.Mapper, source.Name = nil, 0, ""
	parts = append(parts, ledger.Digest(source))
	if id.Chunk < 0 {
		return cache.NewKey(parts...)
	}
	if program.numbered {
		parts = append(parts, fmt.Sprint("number ", taskNumber(id.Index, id.Chunk, len(c.step.sources))))
	}
	if program.counted {
		parts = append(parts, fmt.Sprint("of ", c.tasks))
	}
	if c.step.step.FirstMapDiffers() && id.Index == 0 && id.Chunk == 0 {
		parts = append(parts, "first")
	}
	return cache.NewKey(parts...)
}

func hasPipe(source plan.Source) bool {
	return slices.ContainsFunc(source.Splits, func(split format.Split) bool { return split.File.Pipe })
}

// isAsPlanned reports whether what a task has read is surely the version that its key names.
func (c *mapCache) isAsPlanned(source plan.Source) bool {
	r := c.step.run
	return !slices.ContainsFunc(source.Splits, func(split format.Split) bool {
		file := split.File
		if stores.TraitsOf(file.Path).PinsVersions {
			return false
		}
		info, err := r.env.Store.Stat(file.Path)
		return err != nil || info.Version != file.Version || info.Status.Inode != file.Stamp.Inode || mayChangeUnseen(file.Path, r.summary.Start)
	})
}

// mayChangeUnseen reports whether a file's times are in whole seconds, and were so recent at the
// job's start that another write could have left them the same.
func mayChangeUnseen(path string, start time.Time) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) != nil || stat.Ctim.Nsec == 0 && start.Sub(time.Unix(stat.Ctim.Unix())) < 2*time.Second
}
