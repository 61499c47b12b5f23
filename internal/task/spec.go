// Package task runs one map or reduce task. A task is a function of its spec: it
// writes under names unique to the attempt, and says what it wrote in its result.
package task

import (
	"fmt"
	"time"

	"github.com/mrstream/mrstream/internal/fieldsel"
	"github.com/mrstream/mrstream/internal/fold"
	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/output"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/tally"
	"github.com/mrstream/mrstream/pipes"
	"github.com/mrstream/mrstream/sortspill"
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
	Dir string   `json:",omitempty"`
	Env []string `json:",omitempty"`

	CounterLimit int
	// Longer counter names are cut to these many characters.
	GroupLength, NameLength int
	// ReportPrefix replaces "reporter:".
	ReportPrefix string `json:",omitempty"`
	// FileURIs gives paths to scripts as file: URIs.
	FileURIs bool `json:",omitempty"`
	// ExactStatus makes grep's status 1 a failure, and IgnoreStatus no status one.
	ExactStatus, IgnoreStatus bool `json:",omitempty"`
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
	// RemoteRuns and RemoteParts are set where those are written to S3.
	RemoteRuns, RemoteParts bool `json:",omitempty"`
}

// Reducers returns the step's count of reduce tasks.
func (s *Step) Reducers() int {
	if s.Shuffle == nil {
		return 0
	}
	return s.Shuffle.Partitions
}

// An ID names a task within a job.
type ID struct {
	Step   int
	Reduce bool `json:",omitempty"`
	// Index is a reducer's partition, or the place of a map's source in input order.
	Index int
	// Chunk counts the tasks of a source that is cut as it streams.
	Chunk int `json:",omitempty"`
}

// A Share is a task's part of the job's budgets.
type Share struct {
	Memory int64
	// Decoder is the part of Memory that is set aside for decoding input.
	Decoder   int64 `json:",omitempty"`
	OpenFiles int
	PipeSize  int
}

// A Spec is all that one attempt of a task needs.
type Spec struct {
	Step *Step
	ID   ID
	// Job identifies the job to scripts, and differs from one start to the next.
	Job string
	// Number identifies the task to scripts. Maps is 0 while their count is unknown.
	Number, Maps int
	Attempt      int
	// Launch tells apart the executions of one attempt, which on a cluster may overlap.
	Launch string `json:",omitempty"`
	// Ticket is the scheduler's, and comes back with a result that outlives it.
	Ticket string `json:",omitempty"`

	Splits []format.Split  `json:",omitempty"`
	Mapper int             `json:",omitempty"`
	Runs   []sortspill.Run `json:",omitempty"`

	// From and To bound a reducer's keys under range partitioning; nil is no bound.
	From, To []byte `json:",omitempty"`

	// FindBounds asks for the boundaries of range partitions, in place of any output.
	FindBounds bool `json:",omitempty"`
	// Isolate, if set, asks for up to that many records that fail the mapper, in place of any output.
	Isolate int `json:",omitempty"`
	// Skip lists the input records to leave out, by rising index.
	Skip []BadRecord `json:",omitempty"`

	Share          Share
	Timeout        time.Duration `json:",omitempty"`
	CompressSpills bool          `json:",omitempty"`
	// Durable is set if the parts will be synced.
	Durable bool `json:",omitempty"`
	// Scratch is the folder for runs, Parts for output, and Logs for stderr.
	Scratch, Parts, Logs string
	// Staging takes the parts, but not the side files, of a step with RemoteParts.
	Staging string `json:",omitempty"`
}

// Name returns the start of the name of every file that the attempt writes.
func (s Spec) Name() string {
	return fmt.Sprintf("step%d-%s-%05d-attempt%d-%s%s", s.ID.Step, s.ID.Phase(), s.Number, s.Attempt+1, s.Job, s.Launch)
}

// Inputs lists the files that the task reads.
func (s Spec) Inputs() (paths []string) {
	for _, split := range s.Splits {
		if paths = append(paths, split.File.Path); split.Chunk != nil {
			paths = append(paths, split.Chunk.Path)
		}
	}
	for _, run := range s.Runs {
		paths = append(paths, run.Name)
	}
	return paths
}

// DescribeInput names the task's input for a message.
func (s Spec) DescribeInput() string {
	switch len(s.Splits) {
	case 0:
		return fmt.Sprint("partition ", s.ID.Index)
	case 1:
		return s.Splits[0].String()
	}
	return fmt.Sprintf("%s, and %d more up to %s", s.Splits[0], len(s.Splits)-1, s.Splits[len(s.Splits)-1].File.Name)
}

// Phase returns "map" or "reduce".
func (id ID) Phase() string {
	if id.Reduce {
		return "reduce"
	}
	return "map"
}

// A BadRecord is one that fails the mapper by itself.
type BadRecord struct {
	Index   int64 // among the task's records
	Place   format.Place
	Content []byte // its start, as the mapper got it
}

// A File is one piece of a step's output.
type File struct {
	Path string
	// Name is its place in the output folder. It is empty for a part, whose name has a
	// number that only the whole step knows.
	Name string `json:",omitempty"`
	// Folder is where a routed part goes in the output.
	Folder string `json:",omitempty"`
	Size   int64
	Sum    uint32
}

// A Result is what an attempt did. Only that of a successful one has files.
type Result struct {
	Runs    []sortspill.Run  `json:",omitempty"`
	Files   []File           `json:",omitempty"`
	Skipped []BadRecord      `json:",omitempty"`
	Bounds  [][]byte         `json:",omitempty"`
	HotKeys []shuffle.HotKey `json:",omitempty"`

	Totals   tally.Totals
	Counters tally.Counters `json:",omitempty"`
	Oddities tally.Oddities `json:",omitempty"`
	// PeakMemory is the most that one of its scripts had resident.
	PeakMemory int64         `json:",omitempty"`
	Elapsed    time.Duration `json:",omitempty"`
	// Log is the file with its scripts' stderr, if they wrote any.
	Log string `json:",omitempty"`
}

// Paths lists the files that the attempt left for later tasks or for the output.
func (r Result) Paths() (paths []string) {
	for _, run := range r.Runs {
		paths = append(paths, run.Name)
	}
	for _, file := range r.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// A Role is the place of a program in its step.
type Role string

// The roles.
const (
	Mapper   Role = "mapper"
	Combiner Role = "combiner"
	Reducer  Role = "reducer"
)

// Program returns the task's program in a role.
func (s Spec) Program(role Role) Program {
	switch role {
	case Combiner:
		return s.Step.Combiner
	case Reducer:
		return s.Step.Reducer
	}
	return s.Step.Mappers[s.Mapper]
}

// A ScriptError is a program's own failure.
type ScriptError struct {
	Role Role
	Exit *pipes.Error
}

func (e *ScriptError) Error() string { return fmt.Sprintf("%s %v", e.Role, e.Exit) }
