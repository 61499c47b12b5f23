package output

import (
	"cmp"
	"io"

	"github.com/mrstream/mrstream/internal/format/parquet"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
)

// A Task is what a sink needs of the task that it writes for.
type Task struct {
	// Wire is how the script prints records.
	Wire   record.Wire
	Limits record.Limits
	Room   *memory.Room
	// OmitHeader leaves out the header of CSV that is only passed on.
	OmitHeader bool
	// Create makes the file for a part, whose folder is empty unless it is routed.
	// The sink has one open at a time, and closes it.
	Create func(folder string) (io.WriteCloser, error)
	// HeaderLines is for Peeler.Known.
	HeaderLines *int64
	// NewStarts is format.RecordStarts for the spec's Grouping.
	NewStarts func() func(line []byte) bool
	// Overflow takes what a long record adds to a row group of Parquet.
	Overflow parquet.Scratch
	// The rest is needed only for routing, and the Allowance for a long footer too.
	// PartMemory is what Create keeps for each part
	// beside its folder's name, which the sink takes from the Allowance.
	Scratch    Scratch
	PartMemory int64
	Allowance  *memory.Allowance
}

// A Sink takes a script's output, in pieces of any size, and writes its parts.
type Sink struct {
	*record.Splitter
	// Rows reads the records, if the sink cuts them into fields.
	Rows   *fields.Reader
	target ending
	peeler *Peeler
	trial  *Trial
	header *[]byte
}

// An ending completes or abandons what a sink has been given.
type ending interface {
	finish() error
	free()
}

// A target takes blocks of whole records.
type target interface {
	add(block []byte) error
	ending
}

// NewSink returns a sink, which needs a Free at the end.
func NewSink(spec Spec, task Task) *Sink {
	task.settleSeparator(spec)
	single := &part{spec: spec, task: task, codec: spec.codec()}
	var only target = nowhere{}
	if spec.kind().newEncoder != nil {
		only = single
	}
	s, add := &Sink{target: only, header: &single.header}, only.add
	found := func(header []byte) { single.header = header }
	switch {
	case spec.Routes() && spec.kind().newEncoder != nil:
		router := newRouter(spec, task)
		s.target, s.Rows, s.header = router, fields.NewReader(spec.Fields, task.Limits, task.Room, router), &router.partHeader
		add, found = s.Rows.Add, func(header []byte) { router.header = header }
	case spec.Fields.Syntax == fields.CSV:
		copier := &rowCopier{target: only}
		if spec.Header.Keep {
			copier.header = func(line []byte) error { found(line); return nil }
		} else if !task.OmitHeader {
			copier.header = only.add
		}
		s.Rows = fields.NewReader(spec.Fields, task.Limits, task.Room, copier)
		add = s.Rows.Add
	case task.Wire.Framing == record.Lines && spec.Container() == "" && !spec.Header.Keep && !spec.hasMarks() && !spec.Table.TriesDrafts:
		s.Splitter = record.NewLineCopier(task.Limits, task.Room, record.WriterFunc(add))
		return s
	}
	if spec.Header.Keep && spec.Fields.Syntax != fields.CSV { // A reader of CSV finds the header by itself.
		s.peeler = NewPeeler(spec.Header, found, add)
		s.peeler.Known, add = task.HeaderLines, s.peeler.Add
	}
	if spec.IsDraft && spec.Table.TriesDrafts {
		write := add
		s.trial = NewTrial(spec, task)
		add = func(block []byte) error { return cmp.Or(s.trial.Add(block), write(block)) }
	}
	s.Splitter = record.NewSplitter(task.Wire, task.Limits, task.Room, add)
	return s
}

func (t *Task) settleSeparator(spec Spec) {
	if t.Wire.Framing == record.Lines {
		t.Wire.Separator = cmp.Or(t.Wire.Separator, spec.Separator, "\t")
	}
}

// Header returns, after Finish, the one that belongs at the top of each part.
func (s *Sink) Header() []byte { return *s.header }

// Finish completes the parts.
func (s *Sink) Finish() error {
	if err := s.Splitter.Finish(); err != nil {
		return err
	}
	if s.peeler != nil {
		s.Records -= s.peeler.Lines
		if err := s.peeler.Finish(); err != nil {
			return err
		}
	}
	if s.Rows != nil {
		s.Records = s.Rows.Records
		if err := s.Rows.Finish(); err != nil {
			return err
		}
	}
	return s.target.finish()
}

// Free releases the sink's memory, and closes a part that was not finished.
func (s *Sink) Free() {
	s.Splitter.Free()
	s.target.free()
	if s.trial != nil {
		s.trial.Free()
	}
	if s.Rows != nil {
		s.Rows.Free()
	}
}

type nowhere struct{}

func (nowhere) add([]byte) error { return nil }
func (nowhere) finish() error    { return nil }
func (nowhere) free()            {}
