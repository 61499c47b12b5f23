// Package format reads the records of an input. It finds out what a file is, says
// whether it can be split, cuts streams into chunks, and reads a split or chunk so
// that each record of a file is read exactly once, wherever the cuts fall.
package format

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/store"
)

// Stdin is the Path of the standard input.
const Stdin = "-"

// A File is an input, and what probing it has shown.
type File struct {
	Name string // as the user knows it
	Path string
	// A Pipe can be read only once. Nothing else is known of it until then.
	Pipe    bool   `json:",omitempty"`
	Size    int64  `json:",omitempty"`
	Version string `json:",omitempty"`

	Format string `json:",omitempty"`
	Codec  string `json:",omitempty"`
	// Memory is what its decoder needs.
	Memory int64 `json:",omitempty"`
	// CRLF is set if its first line ends so.
	CRLF bool `json:",omitempty"`
}

// A Split is a range of a file's stored bytes, which owns the records that start
// there. If it is a Chunk, the range is of decoded bytes and holds whole records.
type Split struct {
	File   File
	Start  int64
	Length int64
	Chunk  *Chunk `json:",omitempty"`
}

// A Chunk is what a Cutter has cut.
type Chunk struct {
	Path        string // of the file that holds its bytes
	LinesBefore int64
}

// String names the split for a message.
func (s Split) String() string {
	if s.Chunk != nil && s.File.Codec != "" {
		return fmt.Sprintf("%s, bytes %d-%d once decompressed", s.File.Name, s.Start, s.Start+s.Length)
	}
	return fmt.Sprintf("%s, bytes %d-%d", s.File.Name, s.Start, s.Start+s.Length)
}

// A Reader reads inputs for one task.
type Reader struct {
	Options
	Context context.Context
	Store   store.Store
	Stdin   io.Reader
	Limits  record.Limits
	Room    *memory.Room
	// Memory is what a decoder may take.
	Memory int64
	// NoMapper is set where the records go on without a script to read them.
	NoMapper bool
	// Progress, if set, is told of the stored bytes as they are read.
	Progress func(bytes int64)
}

// Stats tell of what was odd about a split.
type Stats struct {
	Skipped int64 // records over the limit
	OnlyCR  bool  // the file has CRs and no LF
}

// A kind is one row of the table of formats.
type kind struct {
	name string
	// hasLines is set where a record's place is better told by line than by byte.
	hasLines bool
	// read writes the records that a span owns.
	read func(r Reader, file File, in *span, out *record.Writer) (Stats, error)
	// chunker prepares to cut a whole, decoded stream.
	chunker func(r Reader, file *File, in io.Reader) (chunker, error)
}

// A chunker copies whole records to w, up to the first record end at or after size bytes.
type chunker func(w io.Writer, size int64) error

var kinds = []kind{
	{name: Text, hasLines: true, read: readText, chunker: textChunker},
}

func (f File) kind() kind { return kinds[slices.Index(Names(), f.Format)] }

// Read writes a split's records to out. An error of its own names the file.
func (r Reader) Read(split Split, out *record.Writer) (Stats, error) {
	in, err := r.open(&split)
	if err != nil {
		return Stats{}, inputError(split.File, err)
	}
	defer in.close()
	stats, err := split.File.kind().read(r, split.File, in, out)
	if err != nil && !out.Failed() {
		if changed := r.CheckUnchanged(split.File); changed != nil {
			return stats, changed
		}
		err = inputError(split.File, err)
	}
	return stats, err
}

// CheckUnchanged fails if a file's size is not what it was when it was probed.
func (r Reader) CheckUnchanged(file File) error {
	if file.Pipe {
		return nil
	}
	info, err := r.Store.Stat(file.Path)
	if err == nil && info.Size != file.Size {
		err = fmt.Errorf("it changed size from %d to %d bytes while the job was reading it; run the job once the file is complete, or on a copy", file.Size, info.Size)
	}
	return inputError(file, err)
}

// An InputError is a fault of an input, which no second attempt will cure.
type InputError struct {
	Name string
	Err  error
}

func (e *InputError) Error() string { return fmt.Sprintf("cannot read %s: %v", e.Name, e.Err) }
func (e *InputError) Unwrap() error { return e.Err }

func inputError(file File, err error) error {
	if err == nil {
		return nil
	}
	return &InputError{file.Name, err}
}
