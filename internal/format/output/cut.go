package output

import (
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// A Span owns the records that start in [From, To) of a draft, which has Size bytes of them.
type Span struct {
	Path           string
	Size, From, To int64
}

// A Cut is what goes into one sized part, or into one block of an output file.
type Cut struct {
	Folder string `json:",omitempty"`
	Spans  []Span `json:",omitempty"`
	// First is set for the first of its folder, which is written even without records.
	First bool `json:",omitempty"`
}

// Size returns about how many bytes of records the cut has.
func (c Cut) Size() (size int64) {
	for _, span := range c.Spans {
		size += span.To - span.From
	}
	return size
}

// Recuts reports whether the output is made of drafts, and not of the last step's own parts.
func (s Spec) Recuts() bool { return s.OneFile || s.PartSize > 0 }

// A Cutter encodes cuts of drafts. It needs a Close.
type Cutter struct {
	spec     Spec
	task     Task
	codec    *codec.Codec
	header   []byte
	files    stores.Set
	progress func(bytes int64)

	path  string
	file  store.Reader
	draft draftReader
}

// NewCutter returns a cutter for the drafts of an output, which all had that header.
func NewCutter(spec Spec, task Task, header []byte, files stores.Set, progress func(bytes int64)) *Cutter {
	c := &Cutter{spec: spec, task: task, header: header, files: files, progress: progress}
	c.draft.marked = spec.Draft(task.Wire).hasMarks()
	if spec.Container() == "" {
		c.task.Wire = record.Wire{} // The drafts are text already.
	}
	c.task.settleSeparator(spec)
	if own := spec.codec(); own != nil {
		c.codec = own.Serial()
	}
	return c
}

// Write writes one file, or none if a record that starts earlier covers the whole cut.
func (c *Cutter) Write(cut Cut) error {
	out := &part{spec: c.spec, task: c.task, codec: c.codec, folder: cut.Folder}
	out.spec.Lazy = !cut.First
	defer out.free()
	// Each block of a container is complete in itself until the join.
	if cut.First || !c.spec.OneFile || c.spec.Container() != "" {
		out.header = c.header
	}
	write, end := out.add, func() error { return nil }
	if c.spec.Container() != "" {
		records := record.NewSplitter(c.task.Wire, c.task.Limits, c.task.Room, out.add)
		defer records.Free()
		end, write = records.Finish, func(p []byte) error {
			_, err := records.Write(p)
			return err
		}
	}
	for _, span := range cut.Spans {
		if err := c.copy(span, write); err != nil {
			return err
		}
	}
	if err := end(); err != nil {
		return err
	}
	return out.finish()
}

func (c *Cutter) copy(span Span, write func([]byte) error) (err error) {
	if span.Path != c.path {
		c.Close()
		file, err := c.files.Open(span.Path)
		if err != nil {
			return err
		}
		c.path, c.file = span.Path, file
		c.draft.reset(file, span.Size)
	}
	err = c.draft.copyRecords(span.From, span.To, func(p []byte) error {
		c.progress(int64(len(p)))
		if err := c.files.Context().Err(); err != nil {
			return err
		}
		return write(p)
	})
	if err == io.EOF || err == io.ErrUnexpectedEOF { //nolint:errorlint // The reader's own.
		return fmt.Errorf("%s is shorter than its task left it; run the job again with --resume", span.Path)
	}
	return err
}

// Close closes the draft that was read last.
func (c *Cutter) Close() {
	if c.file != nil {
		_ = c.file.Close() // It was only read.
	}
	c.path, c.file = "", nil
}
