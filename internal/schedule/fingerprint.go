package schedule

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/internal/plan"
	"github.com/mrstream/mrstream/internal/scripts"
	"github.com/mrstream/mrstream/internal/stage"
	"github.com/mrstream/mrstream/internal/task"
)

// A fingerprint stands for all that a task's result depends on, in pieces, so that a
// difference can be named.
type fingerprint struct {
	Input   string
	Cuts    string        `json:",omitempty"`
	Program *programPrint `json:",omitempty"`
}

type programPrint struct {
	Settings, Command string
	// Scripts has a digest for each file that the commands name.
	Scripts map[string]string `json:",omitempty"`

	words []string
}

type programKey struct {
	step   int
	mapper int // -1 for the reducer
}

// ticket is the print as it travels with a task.
func (f fingerprint) ticket() string {
	content, _ := json.Marshal(f) // Strings always encode.
	return string(content)
}

// digest takes values without pointers. It uses %#v, since JSON would merge strings that are not UTF-8.
func digest(values ...any) string {
	sum := xxhash.New()
	fmt.Fprintf(sum, "%#v", values)
	return fmt.Sprintf("%016x", sum.Sum64())
}

// programPrints looks at the scripts once, before any of them runs.
func programPrints(steps []*task.Step, ship []stage.Item) map[programKey]*programPrint {
	prints := map[programKey]*programPrint{}
	dir, _ := os.Getwd()
	for _, step := range steps {
		common := digest(dir, step.Limits, step.Scripts)
		produces := digest(step.Output, step.RemoteParts)
		if step.Shuffle != nil {
			prints[programKey{step.Number, -1}] = newProgramPrint(step, digest(common, produces, *step.Shuffle), step.Reducer)
			produces = digest(*step.Shuffle)
		}
		for i, mapper := range step.Mappers {
			prints[programKey{step.Number, i}] = newProgramPrint(step, digest(common, produces, step.Input), mapper, step.Combiner)
		}
	}
	addShipped(prints, stage.Digests(ship))
	return prints
}

// addShipped counts a shipped file for the programs that name it, or for all if none does.
// Mending a shipped reducer then keeps the maps.
func addShipped(prints map[programKey]*programPrint, shipped map[string]string) {
	for name, digest := range shipped {
		all := slices.Collect(maps.Values(prints))
		users := slices.DeleteFunc(slices.Clone(all), func(print *programPrint) bool {
			return !slices.ContainsFunc(print.words, func(word string) bool { return filepath.Base(word) == filepath.Base(name) })
		})
		if len(users) == 0 {
			users = all
		}
		for _, print := range users {
			print.Scripts[name] = digest
		}
	}
}

func newProgramPrint(step *task.Step, settings string, programs ...task.Program) *programPrint {
	print := &programPrint{Settings: settings, Command: digest(programs), Scripts: map[string]string{}}
	for _, program := range programs {
		print.words = append(print.words, program.Words...)
		maps.Copy(print.Scripts, scripts.Named(program.Command, program.Words, step.Scripts.Env))
	}
	return print
}

func sourcePrint(source plan.Source) (input, cuts string) {
	for _, split := range source.Splits {
		input = digest(input, split.File.Name, split.File.Size, split.File.Version, split.File.Format)
		cuts = digest(cuts, split.File.Name, split.Start, split.Length)
	}
	source.Splits = nil
	return input, digest(cuts, source)
}

func jobPrint(sources []plan.Source, programs map[programKey]*programPrint) (print string) {
	for _, source := range sources {
		input, cuts := sourcePrint(source)
		print = digest(print, input, cuts, source.Mapper)
	}
	for _, key := range slices.SortedFunc(maps.Keys(programs), func(a, b programKey) int { return cmp.Or(a.step-b.step, a.mapper-b.mapper) }) {
		print = digest(print, programs[key].Settings, programs[key].Command)
	}
	return print
}

func (l *ledger) mapPrint(s *stepRun, source plan.Source) fingerprint {
	input, cuts := sourcePrint(source)
	return fingerprint{input, cuts, l.programs[programKey{s.step.Number, source.Mapper}]}
}

// reducePrint rests on the runs' content, so that a map that was run again, to the
// same effect, costs no reducer its work, and one that was not costs them all.
func (l *ledger) reducePrint(s *stepRun) fingerprint {
	print := fingerprint{Program: l.programs[programKey{s.step.Number, -1}]}
	for _, result := range l.results(s.step.Number, false) {
		for _, run := range result.Runs {
			print.Input = digest(print.Input, run.Sum, run.Size)
		}
	}
	return print
}

// differs says why work with this print doesn't do for now, or returns "". Only files that
// existed when the work was done count as its scripts: a later one may be its own log.
func (was fingerprint) differs(now fingerprint, input string) string {
	switch {
	case was.Program == nil || was.Program.Settings != now.Program.Settings:
		return "the settings changed"
	case was.Program.Command != now.Program.Command:
		return "the command changed"
	}
	for _, name := range slices.Sorted(maps.Keys(was.Program.Scripts)) {
		if was.Program.Scripts[name] != now.Program.Scripts[name] {
			return name + " changed"
		}
	}
	switch {
	case was.Input != now.Input && was.Cuts != now.Cuts:
		return "the input changed, at or before " + input
	case was.Input != now.Input:
		return input + " changed"
	case was.Cuts != now.Cuts:
		return "the split size changed"
	}
	return ""
}
