package output

import (
	"cmp"
	"io"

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
	// The rest is needed only for routing. PartMemory is what Create keeps for each part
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
	if task.Wire.Framing == record.Lines {
		task.Wire.Separator = cmp.Or(task.Wire.Separator, spec.Separator, "\t")
	}
	var only target = nowhere{}
	if spec.kind().newEncoder != nil {
		only = &part{spec: spec, task: task, codec: spec.codec()}
	}
	s, add := &Sink{target: only}, only.add
	switch {
	case spec.Routes() && spec.kind().newEncoder != nil:
		router := newRouter(spec, task)
		s.target, s.Rows = router, fields.NewReader(spec.Fields, task.Limits, task.Room, router)
		add = s.Rows.Add
	case spec.Fields.Syntax == fields.CSV:
		s.Rows = fields.NewReader(spec.Fields, task.Limits, task.Room, &rowCopier{target: only, withHeader: !task.OmitHeader})
		add = s.Rows.Add
	case task.Wire.Framing == record.Lines && spec.Container() == "":
		s.Splitter = record.NewLineCopier(task.Limits, task.Room, record.WriterFunc(add))
		return s
	}
	s.Splitter = record.NewSplitter(task.Wire, task.Limits, task.Room, add)
	return s
}

// Finish completes the parts.
func (s *Sink) Finish() error {
	if err := s.Splitter.Finish(); err != nil {
		return err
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
	if s.Rows != nil {
		s.Rows.Free()
	}
}

type nowhere struct{}

func (nowhere) add([]byte) error { return nil }
func (nowhere) finish() error    { return nil }
func (nowhere) free()            {}
