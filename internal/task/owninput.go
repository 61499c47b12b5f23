package task

import (
	"slices"
	"sync"

	"github.com/mrstream/mrstream/internal/task/deps"
)

// A mapperKey names one of a job's mappers.
type mapperKey struct {
	job          string
	step, mapper int
}

// lastLookedInto saves reading a mapper's scripts for every task. One answer is enough, since
// a mapper's tasks follow each other.
var lastLookedInto struct {
	sync.Mutex
	key       mapperKey
	namesFile bool
}

// opensOwnInput reports whether the task has one whole file, and its mapper's scripts ask for
// that file's name. Such a mapper may well ignore its stdin.
func (a *attempt) opensOwnInput() bool {
	if len(a.Splits) != 1 || a.Splits[0].IsDecoded() || a.Splits[0].Length != a.Splits[0].File.Size {
		return false
	}
	last := &lastLookedInto
	last.Lock()
	defer last.Unlock()
	if key := (mapperKey{a.Job, a.ID.Step, a.Mapper}); key != last.key {
		mapper, scripts := a.Program(Mapper), a.Step.Scripts
		words := mapper.Words
		if scripts.Dir != "" && len(words) > 0 {
			// Shipped scripts are found in the task folder.
			words = slices.Concat([]string{"env", "-C", scripts.Dir}, words)
		}
		last.key, last.namesFile = key, deps.Take(mapper.Command, words, scripts.Env).Mentions(fileNameVariables...)
	}
	return last.namesFile
}
