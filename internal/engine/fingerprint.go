package engine

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mrstream/mrstream/internal/engine/ledger"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/task"
	"github.com/mrstream/mrstream/internal/task/deps"
	"github.com/mrstream/mrstream/internal/task/stage"
)

// A programKey names what one kind of task runs: a step's reducer, or one of its mappers with
// the combiner.
type programKey struct {
	ledger.Phase
	mapper int
}

func reducerOf(step *task.Step) programKey {
	return programKey{Phase: ledger.Phase{Step: step.Number, Reduce: true}}
}

func mapperOf(step *task.Step, mapper int) programKey {
	return programKey{ledger.Phase{Step: step.Number}, mapper}
}

func programOf(spec task.Spec) programKey {
	if spec.ID.Write {
		return programKey{Phase: ledger.Phase{Write: true}}
	}
	if spec.ID.Reduce {
		return reducerOf(spec.Step)
	}
	return mapperOf(spec.Step, spec.Mapper)
}

// A program is what was seen of a task's commands before any task ran.
type program struct {
	// fingerprint has all but the task's input.
	fingerprint ledger.Fingerprint
	scripts     []deps.Snapshot
	words       []string
}

// settings are all that shapes a task's result, beside its commands and its input. Their
// fields' names are part of the digest.
type settings struct {
	Folder  string
	Limits  record.Limits
	Scripts task.Scripts
	Input   format.Options
	Shuffle *shuffle.Spec
	Output  output.Spec
	// StagesParts is here because parts are reused only in the store where they wait.
	StagesParts bool
}

func newPrograms(steps []*task.Step, ship []stage.Item) map[programKey]*program {
	programs := map[programKey]*program{}
	folder, _ := os.Getwd()
	for _, step := range steps {
		common := settings{Folder: folder, Limits: step.Limits, Scripts: step.Scripts, Shuffle: step.Shuffle}
		writing, mapping := common, common
		writing.Output, writing.StagesParts = step.Output, step.StagesParts
		if step.Shuffle == nil {
			mapping = writing
		} else {
			programs[reducerOf(step)] = newProgram(writing, step.Reducer)
		}
		mapping.Input = step.Input
		for i, mapper := range step.Mappers {
			programs[mapperOf(step, i)] = newProgram(mapping, mapper, step.Combiner)
		}
	}
	addShipped(programs, stage.Digests(ship))
	programs[programOf(task.Spec{ID: task.ID{Write: true}})] = &program{} // It has no commands.
	return programs
}

func newProgram(with settings, commands ...task.Program) *program {
	p := &program{fingerprint: ledger.Fingerprint{Settings: ledger.Digest(with), Command: ledger.Digest(commands), Scripts: map[string]string{}}}
	for _, command := range commands {
		if command.IsProcess() {
			snapshot := deps.Take(command.Command, command.Words, with.Scripts.Env)
			p.scripts, p.words = append(p.scripts, snapshot), append(p.words, command.Words...)
			maps.Copy(p.fingerprint.Scripts, snapshot.Digests)
		}
	}
	return p
}

// unchecked returns the parts of its commands that could not be followed to their files.
func (p *program) unchecked() (parts []string) {
	for _, snapshot := range p.scripts {
		parts = append(parts, snapshot.Unchecked...)
	}
	return parts
}

// addShipped counts a shipped file for the programs that name it, or for all if none does.
// Mending a shipped reducer then keeps the maps.
func addShipped(programs map[programKey]*program, shipped map[string]string) {
	for name, digest := range shipped {
		all := slices.Collect(maps.Values(programs))
		users := slices.DeleteFunc(slices.Clone(all), func(p *program) bool {
			return !slices.ContainsFunc(p.words, func(word string) bool { return filepath.Base(word) == filepath.Base(name) })
		})
		if len(users) == 0 {
			users = all
		}
		for _, p := range users {
			p.fingerprint.Scripts[name] = digest
		}
	}
}

func (s *stepRun) mapFingerprint(source plan.Source) ledger.Fingerprint {
	fingerprint := s.run.programs[mapperOf(s.step, source.Mapper)].fingerprint
	fingerprint.Input, fingerprint.Cuts = digestSource(source)
	return fingerprint
}

func digestSource(source plan.Source) (input, cuts string) {
	for _, split := range source.Splits {
		input = ledger.Digest(input, split.File.Name, split.File.Size, cmp.Or(split.File.Version, split.File.Sum), split.File.Format)
		if table := split.File.Table; table != nil {
			input = ledger.Digest(input, *table) // Other files have a say in it.
		}
		cuts = ledger.Digest(cuts, split.File.Name, split.Start, split.Length)
		if layout := format.NamedLayout(split.File.Path); layout != "" {
			cuts = ledger.Digest(cuts, layout) // The same range owns other lines than in plain text.
		}
	}
	source.Splits = nil
	return input, ledger.Digest(cuts, source)
}

// digestJob stands for a whole job. It tells whether an output that was committed is this job's.
func (r *run) digestJob() (digest string) {
	for _, source := range r.steps[0].sources {
		input, cuts := digestSource(source)
		digest = ledger.Digest(digest, input, cuts)
	}
	for _, step := range r.Steps {
		keys := []programKey{reducerOf(step)}
		for i := range step.Mappers {
			keys = append(keys, mapperOf(step, i))
		}
		for _, key := range keys {
			if p := r.programs[key]; p != nil {
				digest = ledger.Digest(digest, p.fingerprint.Settings, p.fingerprint.Command)
				for _, name := range slices.Sorted(maps.Keys(p.fingerprint.Scripts)) {
					digest = ledger.Digest(digest, name, p.fingerprint.Scripts[name])
				}
			}
		}
	}
	if r.writing != nil {
		digest = ledger.Digest(digest, r.digestWriting())
	}
	return digest
}
