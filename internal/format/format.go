// Package format reads the records of an input. It finds out what a file is, says
// whether it can be split, cuts streams into chunks, and reads a split or chunk so
// that each record of a file is read exactly once, wherever the cuts fall.
package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/store/stores"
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
	// BlockSize is set in a store that cuts its files into blocks.
	BlockSize int64 `json:",omitempty"`
	// Sum stands for the content of a step's own output, which has no Version.
	Sum string `json:",omitempty"`
	// Stamp is set for a local file that was probed. A step's own output has none.
	Stamp Stamp `json:",omitzero"`

	Format string `json:",omitempty"`
	Codec  string `json:",omitempty"`
	// Memory is what its decoder needs.
	Memory int64 `json:",omitempty"`
	// CRLF is set if its first line ends so.
	CRLF bool `json:",omitempty"`
	// Sequential is set if its records can be found only from its start.
	Sequential bool `json:",omitempty"`
	// CSVSign is set for a file that is named as CSV and read as text, if it needs to be read as CSV.
	CSVSign CSVSign `json:",omitempty"`
	// Layout is set for text of a known kind, unless a flag has said how to cut that.
	Layout Layout `json:",omitempty"`
	// Table is set by the plan for Parquet. RawParquet is set for Parquet that is not read as such.
	Table      *Table `json:",omitempty"`
	RawParquet bool   `json:",omitempty"`
}

// IsPlain reports whether any range of the file can be read, and read again.
func (f File) IsPlain() bool { return !f.Pipe && f.Codec == "" }

// Splittable reports whether reading can start in the middle of the file.
func (f File) Splittable() bool {
	return !f.Pipe && !f.Sequential && (f.Codec == "" || f.codec().Splittable())
}

// A Split is a range of a file's stored bytes, which owns the records that start there.
type Split struct {
	File   File
	Start  int64
	Length int64
	// Hosts hold most of its bytes, the best first. They are looked up only for a cluster, and no result depends on them.
	Hosts []string `json:",omitempty"`

	// An Exact split is from a Cutter. Its range is of decoded bytes and holds whole
	// records, and the other fields tell what came before them.
	Exact       bool  `json:",omitempty"`
	LinesBefore int64 `json:",omitempty"`
	// Later is set for all of a file's exact splits but the first.
	Later bool `json:",omitempty"`
	// Header is that of a CSV file, a SequenceFile, or text with --header-match. Inside a JSON array it is "[".
	Header     []byte `json:",omitempty"`
	Separators string `json:",omitempty"`
	Chunk      *Chunk `json:",omitempty"`
	// Bookmark, if set, is that of a Parquet split's first row group.
	Bookmark parquet.Bookmark `json:",omitzero"`
	// NoEndMarker is set for the last split of a bgzip file that lacks its end marker.
	NoEndMarker bool `json:",omitempty"`
}

// A Chunk holds the bytes of an exact split that its file cannot give again. A compressed file's
// only split may do without one, and is then decoded anew.
type Chunk struct{ Path string }

// Copies lists the file that holds the split's chunk, if it has one.
func (s Split) Copies() []string {
	if s.Chunk == nil {
		return nil
	}
	return []string{s.Chunk.Path}
}

// IsDecoded reports whether the split's range is not one of a file's stored bytes.
func (s Split) IsDecoded() bool { return s.Exact && !s.File.IsPlain() }

func (s Split) isWhole() bool {
	return !s.Exact && (!s.File.Splittable() || s.Start == 0 && s.Length == s.File.Size)
}

// faultAt places an error that does not name its line.
func (s Split) faultAt(offset int64, err error) error {
	if _, placed := errors.AsType[*lineError](err); placed {
		return err
	}
	switch {
	case s.File.Codec == "":
		return fmt.Errorf("byte %d: %w", offset, err)
	case s.Exact || s.Start == 0:
		return fmt.Errorf("byte %d once decompressed: %w", offset, err)
	}
	return fmt.Errorf("byte %d of the blocks from byte %d on, once decompressed: %w", offset-s.Start, s.Start, err)
}

// String names the split for a message.
func (s Split) String() string {
	if s.Exact && s.File.Codec != "" {
		return fmt.Sprintf("%s, bytes %d-%d once decompressed", s.File.Name, s.Start, s.Start+s.Length)
	}
	return fmt.Sprintf("%s, bytes %d-%d", s.File.Name, s.Start, s.Start+s.Length)
}

// A Reader reads inputs for one task.
type Reader struct {
	Options
	Context context.Context
	Store   stores.Set
	Stdin   io.Reader
	Limits  record.Limits
	Room    *memory.Room
	// Memory is what a decoder may take.
	Memory int64
	// Cores, if set, is how many may decode one file.
	Cores int
	// SumSize is the size up to which Probe takes a checksum of all of a file; see Stamp.
	SumSize int64
	// NoMapper is set where the records go on without a script to read them.
	NoMapper bool
	// Continues, if set, is told of each line of FASTQ or FASTA that no cut may come before, just before it is written.
	Continues func(offset int64)
	// HeaderLine, if set, is called before each line that is written for --header-match.
	HeaderLine func()
	// Progress, if set, is told of the stored bytes as they are read.
	Progress func(bytes int64)
}

// Stats tell of what was odd about a split.
type Stats struct {
	Skipped int64 // records over the limit
	OnlyCR  bool  // the file has several CRs and no LF
	// CSVSign is the file's, or else what the split has shown.
	CSVSign CSVSign
	// ShortRecord is set where the file ends before its last record has all of --record-lines.
	ShortRecord bool
	// Layout is the file's, which for a pipe or a compressed one is not known earlier.
	Layout Layout
	// NoEndMarker is set where a bgzip file has ended without its end marker.
	NoEndMarker bool
}

// Read writes a split's records to out. An error of its own names the file.
func (r Reader) Read(split Split, out *record.Writer) (Stats, error) {
	in, err := r.open(&split)
	if err != nil {
		return Stats{}, inputError(split.File, err)
	}
	defer in.close()
	out.Prefix = r.namePrefix(split.File)
	stats, err := split.File.kind().read(r, split, in, out)
	stats.CSVSign, stats.Layout = cmp.Or(split.File.CSVSign, stats.CSVSign), split.File.Layout
	stats.NoEndMarker = err == nil && (split.NoEndMarker || in.awaitsEndMarker())
	if err != nil && !out.Failed() {
		if changed := r.CheckUnchanged(split.File); changed != nil {
			return stats, changed
		}
		err = inputError(split.File, err)
	}
	return stats, err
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
