// Package task runs one task of any [Kind]. A task is a function of its spec: it
// writes under names unique to the attempt, and says what it wrote in its result.
package task

import (
	"fmt"
	"time"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/sortspill"
)

// An ID names a task within a job.
type ID struct {
	Step   int
	Reduce bool `json:",omitempty"`
	// Merge is set, beside Reduce, for a task that merges runs for the reducers.
	Merge bool `json:",omitempty"`
	// Write is set for a task that encodes what the last step has made.
	Write bool `json:",omitempty"`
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
	// Cores is how many it may keep busy. That is more than one where tasks are fewer than cores.
	Cores int `json:",omitempty"`
}

// A Kind is what a task does.
type Kind int

// The kinds.
const (
	Map Kind = iota
	Reduce
	// MergeRuns makes one run of several neighbours, so that reducers have fewer to read.
	MergeRuns
	// FindBounds finds the keys at which range partitions meet.
	FindBounds
	// FindBadRecords finds the records of a map task that fail its mapper.
	FindBadRecords
	// Narrow finds the least of a failed task's input on which its program still fails.
	Narrow
	// CopyInput prints what one of a task's programs reads.
	CopyInput
	// Write makes sized parts, or blocks of an output file, of the last step's drafts.
	Write
	// Scatter sorts map tasks' runs into a random order, once their records are counted.
	Scatter
	// Cut stores the chunks of a file that cannot be split, for a cluster's map tasks.
	Cut
	// Verify reads a file through, for --skip-bad-files on a cluster.
	Verify
)

// A Spec is all that one attempt of a task needs.
type Spec struct {
	Kind Kind `json:",omitempty"`
	Step *Step
	ID   ID
	// Job identifies the job to scripts, and differs from one start to the next.
	Job string
	// Number identifies the task to scripts. Maps counts the step's map tasks, and is 0 while that is unknown.
	Number, Maps int
	Attempt      int
	// Launch tells apart the executions of one attempt, which on a cluster may overlap.
	Launch string `json:",omitempty"`
	// Fingerprint stands for all that the task depends on. A cluster stores it with the result,
	// so that a resumed job can judge what finished after the job itself was killed.
	Fingerprint string `json:",omitempty"`

	Splits []format.Split  `json:",omitempty"`
	Mapper int             `json:",omitempty"`
	Runs   []sortspill.Run `json:",omitempty"`

	// Quota, if set, cuts the task's one file into chunks, and the cutting stops past MostChunks.
	// A Map task goes on to map the file only if it is one chunk.
	Quota      format.Quota `json:",omitzero"`
	MostChunks int          `json:",omitempty"`

	// Header starts what a reducer reads: the header of CSV, or the lines of --header-match.
	Header fields.Header `json:",omitzero"`
	// Weight, if set, estimates the bytes of runs that the task reads. The heaviest start first.
	Weight int64 `json:",omitempty"`
	// From and To bound a reducer's keys under range partitioning; nil is no bound.
	From, To []byte `json:",omitempty"`

	// FirstRecord is the index in the step of a Scatter task's first record. It leaves at most MostRuns.
	FirstRecord int64 `json:",omitempty"`
	MostRuns    int   `json:",omitempty"`

	// Cuts are the files that a write task makes, and OutputHeader is their header.
	Cuts         []output.Cut `json:",omitempty"`
	OutputHeader []byte       `json:",omitempty"`

	// MostBad is how many records the job may still skip. A FindBadRecords task stops once it has found more.
	MostBad int `json:",omitempty"`
	// Role is the program that a Narrow or CopyInput task is about.
	Role Role `json:",omitempty"`
	// Skip lists the input records to leave out, by rising index.
	Skip []BadRecord `json:",omitempty"`

	Share          Share
	Timeout        time.Duration `json:",omitempty"`
	CompressSpills bool          `json:",omitempty"`
	// FetchAhead overlaps the reads of runs, where they come over a network.
	FetchAhead bool `json:",omitempty"`
	// Durable is set if the parts will be synced.
	Durable bool `json:",omitempty"`
	// Scratch is the folder for runs, Parts for output, and Logs for stderr.
	Scratch, Parts, Logs string
	// Staging takes the parts, but not the side files, of a step with StagesParts.
	Staging string `json:",omitempty"`
	// Access is how the job opens its stores. It is for a process other than the job's: a cluster's node, or replay.
	Access store.Access `json:",omitzero"`
}

// Name returns the start of the name of every file that the attempt writes.
func (s Spec) Name() string {
	what := s.ID.Phase()
	if s.Kind == FindBounds || s.Kind == Scatter {
		what = fmt.Sprint("merge", s.Kind) // They are numbered apart from the phase's own tasks.
	}
	return fmt.Sprintf("step%d-%s-%05d-attempt%d-%s%s", s.ID.Step, what, s.Number, s.Attempt+1, s.Job, s.Launch)
}

// HasOwnRuns is false where all the tasks of a phase have the same list of runs.
func (s Spec) HasOwnRuns() bool { return s.Kind == MergeRuns || s.Kind == Scatter }

// Inputs lists the files that the task reads.
func (s Spec) Inputs() (paths []string) {
	for _, split := range s.Splits {
		paths = append(append(paths, split.File.Path), split.Copies()...)
	}
	for _, run := range s.Runs {
		paths = append(paths, run.Name)
	}
	return paths
}

// DescribeInput names the task's input for a message.
func (s Spec) DescribeInput() string {
	if s.Kind == Write {
		return s.describeCuts()
	}
	if s.Kind == MergeRuns {
		return fmt.Sprint(len(s.Runs), " sorted runs")
	}
	switch len(s.Splits) {
	case 0:
		return fmt.Sprint("partition ", s.ID.Index)
	case 1:
		return s.Splits[0].String()
	}
	return fmt.Sprintf("%s, and %d more up to %s", s.Splits[0], len(s.Splits)-1, s.Splits[len(s.Splits)-1].File.Name)
}

// Phase returns "map", "merge", "reduce" or "write".
func (id ID) Phase() string {
	switch {
	case id.Write:
		return "write"
	case id.Merge:
		return "merge"
	case id.Reduce:
		return "reduce"
	}
	return "map"
}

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
