package task

import (
	"slices"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/fieldsel"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/pipes"
)

// A Program is a mapper, combiner or reducer. With no command, records pass through.
type Program struct {
	Command string `json:",omitempty"`
	// Words, if set, are run as they are, and Command only names them.
	Words []string `json:",omitempty"`
	// Fold and Select, if set, are run in process, in place of a command.
	Fold   fold.Spec     `json:",omitzero"`
	Select fieldsel.Spec `json:",omitzero"`
	// In and Out are how it reads and prints records.
	In, Out record.Wire
}

// IsProcess reports whether the program is a command.
func (p Program) IsProcess() bool { return p.Command != "" && p.Fold.Op == "" && !p.Select.IsSet() }

// Parse returns the program's command.
func (p Program) Parse() (pipes.Command, error) {
	if len(p.Words) > 0 {
		return pipes.Exec(p.Words[0], p.Words[1:]...), nil
	}
	return pipes.Parse(p.Command)
}

// Scripts is what all the programs of a step run with.
type Scripts struct {
	// Dir, if set, holds the shipped files. Each attempt runs in a copy of it.
	Dir string   `json:",omitempty"`
	Env []string `json:",omitempty"`

	CounterLimit int
	// Longer counter names are cut to these many characters.
	GroupLength, NameLength int
	// ReportPrefix replaces "reporter:".
	ReportPrefix string `json:",omitempty"`
	// FileURIs gives paths to scripts as file: URIs.
	FileURIs bool `json:",omitempty"`
	// Mount gives the paths in one folder other URIs.
	Mount Mount `json:",omitzero"`
	// ExactStatus makes grep's status 1 a failure, and IgnoreStatus no status one.
	ExactStatus, IgnoreStatus bool `json:",omitempty"`
	// NameFirstSplit tells a task of several splits of its first, in place of none.
	NameFirstSplit bool `json:",omitempty"`
	// DropEmpty drops the output and counters of a reducer whose partition is empty.
	DropEmpty bool `json:",omitempty"`
}

// A Step is what all the tasks of one step have in common.
type Step struct {
	Number  int // from 1
	Input   format.Options
	Limits  record.Limits
	Scripts Scripts
	// Mappers has one entry unless inputs have mappers of their own.
	Mappers           []Program
	Combiner, Reducer Program
	// Shuffle is nil in a map-only step.
	Shuffle *shuffle.Spec
	Output  output.Spec
	// RunUploadMemory and PartUploadMemory are what a run's and a part's store holds while one is written.
	RunUploadMemory, PartUploadMemory int64 `json:",omitempty"`
	// StagesParts has the parts wait in Spec.Staging, in the output's store, and not in the work folder.
	StagesParts bool `json:",omitempty"`
	// Maps and Jobs, if set, are the map tasks that the step asks for, and how many tasks may run at once.
	Maps, Jobs int `json:",omitempty"`
	// WholeParts gives each part of the step before to one map task.
	WholeParts bool `json:",omitempty"`
	// InheritsSeparator is set if the input is CSV with the separator that the step before found.
	InheritsSeparator bool `json:",omitempty"`
}

// Inherit takes the separator from the header that the step before sorted. Another guess could
// differ, since a result's header may have other columns, or only one.
func (s *Step) Inherit(header fields.Header) {
	if !s.InheritsSeparator || !header.IsSet() {
		return
	}
	s.Input.CSVSeparator = string([]byte{header.Separator})
	if s.Input.PicksColumns() {
		s.Input.Columns.Separator = s.Input.CSVSeparator
	}
}

// Reducers returns the step's count of reduce tasks.
func (s *Step) Reducers() int {
	if s.Shuffle == nil {
		return 0
	}
	return s.Shuffle.Partitions
}

// RunsScripts reports whether the step's map tasks, or else its reduce tasks, start commands.
func (s *Step) RunsScripts(reduce bool) bool {
	if reduce {
		return s.Reducer.IsProcess()
	}
	return s.Combiner.IsProcess() || slices.ContainsFunc(s.Mappers, Program.IsProcess)
}

func (s *Step) combines() bool { return s.Combiner.Command != "" || s.Combiner.Fold.Op != "" }

// A Role is the place of a program in its step.
type Role string

// The roles.
const (
	Mapper   Role = "mapper"
	Combiner Role = "combiner"
	Reducer  Role = "reducer"
)
