package output

import (
	"cmp"
	"io"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
)

// A Task is what a sink needs of the task that it writes for.
type Task struct {
	// Wire is how the script prints records.
	Wire   record.Wire
	Limits record.Limits
	Room   *memory.Room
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
	target target
}

// A target takes blocks of whole records.
type target interface {
	add(block []byte) error
	finish() error
	free()
}

// NewSink returns a sink, which needs a Free at the end.
func NewSink(spec Spec, task Task) *Sink {
	if task.Wire.Framing == record.Lines {
		task.Wire.Separator = cmp.Or(task.Wire.Separator, spec.Separator, "\t")
	}
	var t target
	needsWholeLines := true
	switch {
	case spec.Format == Null:
		t, needsWholeLines = nowhere{}, false
	case spec.RouteBy > 0:
		t = newRouter(spec, task)
	default:
		t, needsWholeLines = &part{spec: spec, task: task, codec: spec.codec()}, spec.Format == SeqFile
	}
	if task.Wire.Framing == record.Lines && !needsWholeLines {
		return &Sink{record.NewLineCopier(task.Limits, task.Room, record.WriterFunc(t.add)), t}
	}
	return &Sink{record.NewSplitter(task.Wire, task.Limits, task.Room, t.add), t}
}

// Finish completes the parts.
func (s *Sink) Finish() error {
	if err := s.Splitter.Finish(); err != nil {
		return err
	}
	return s.target.finish()
}

// Free releases the sink's memory, and closes a part that was not finished.
func (s *Sink) Free() {
	s.Splitter.Free()
	s.target.free()
}

type nowhere struct{}

func (nowhere) add([]byte) error { return nil }
func (nowhere) finish() error    { return nil }
func (nowhere) free()            {}
