package task

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mrstream/mrstream/internal/task/deps"
)

// stopsEarly matches the usual ways to ask for only the start of an input.
var stopsEarly = regexp.MustCompile(`(?s)(^|[\s|;&(/'"])(` + strings.Join([]string{
	`head($|[\s|;&)'"])`,
	`[ef]?grep\s([^|]*\s)?(-[a-zA-Z]*[mqlL]|--max-count|--quiet|--files-with)`,
	`[gmn]?awk\s.*\b(exit|nextfile)\b`,
	`g?sed\s(.*[^a-zA-Z-])?[qQ]($|[\s;}'"])`,
}, "|") + `)`)

// meansToStop reports whether a mapper that leaves input unread seems to do so on purpose.
func (a *attempt) meansToStop() bool {
	return stopsEarly.MatchString(a.Program(Mapper).Command) || a.opensOwnInput()
}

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
