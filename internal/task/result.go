package task

import (
	"io/fs"
	"time"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/sortspill"
)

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
	// Mode is set for a side file that waits in a store, which keeps none.
	Mode fs.FileMode `json:",omitempty"`
}

// IsPart is false for a side file, which a script left in its output folder.
func (f File) IsPart() bool { return f.Name == "" }

// A Result is what an attempt did. Only that of a successful one has files.
type Result struct {
	Runs    []sortspill.Run `json:",omitempty"`
	Files   []File          `json:",omitempty"`
	Skipped []BadRecord     `json:",omitempty"`
	Bounds  [][]byte        `json:",omitempty"`
	Finding *Finding        `json:",omitempty"`
	// Damage is what a Verify task has found wrong with its file.
	Damage string `json:",omitempty"`
	// Chunks are those that a task with a Quota has cut; see Spec.Chunks. If it has mapped the file
	// instead, it has an OnlyChunk, even when it fails.
	Chunks    []format.Split `json:"-"`
	OnlyChunk *format.Split  `json:"-"`
	// Header is what a map task has kept out of its sort: the header of CSV, or the lines of --header-match.
	Header  fields.Header    `json:",omitzero"`
	HotKeys []shuffle.HotKey `json:",omitempty"`

	// OutputHeader is the one that the task's parts have, if the job keeps it.
	OutputHeader []byte `json:",omitempty"`

	Totals   tally.Totals
	Counters tally.Counters `json:",omitempty"`
	Fields   tally.Fields   `json:",omitempty"`
	Warnings tally.Warnings `json:",omitempty"`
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
	for _, chunk := range r.Chunks {
		paths = append(paths, chunk.Copies()...)
	}
	return paths
}
