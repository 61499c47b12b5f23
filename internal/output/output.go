package output

import (
	"io"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/writable"
)

// A Sink takes a script's output, in pieces of any size, and writes one part.
type Sink struct {
	*record.Splitter
	part *part
}

// NewSink returns a sink for records on the given wire. It calls open when the part is first needed.
func NewSink(spec Spec, wire record.Wire, limits record.Limits, room *memory.Room, open func() (io.Writer, error)) *Sink {
	p := &part{spec: spec, wire: wire, open: open}
	if wire.Framing == record.Lines {
		return &Sink{record.NewLineCopier(limits, room, record.WriterFunc(p.add)), p}
	}
	return &Sink{record.NewSplitter(wire, limits, room, p.add), p}
}

// Finish completes the part.
func (s *Sink) Finish() error {
	if err := s.Splitter.Finish(); err != nil {
		return err
	}
	return s.part.finish()
}

// A part is one file being written.
type part struct {
	spec Spec
	wire record.Wire
	open func() (io.Writer, error)

	out        io.Writer
	compressor io.WriteCloser
	pairs      *record.Writer
}

func (p *part) start() (err error) {
	if p.out, err = p.open(); err != nil {
		return err
	}
	if c := p.spec.codec(); c != nil {
		if p.compressor, err = c.NewWriter(p.out); err != nil {
			return err
		}
		p.out = p.compressor
	}
	p.pairs = record.NewWriter(p.out, record.Wire{Framing: record.Printed, Separator: p.spec.Separator})
	return nil
}

func (p *part) add(block []byte) error {
	if len(block) == 0 {
		return nil
	}
	if p.out == nil {
		if err := p.start(); err != nil {
			return err
		}
	}
	if p.wire.Framing == record.Lines {
		_, err := p.out.Write(block)
		return err
	}
	return p.wire.Each(block, func(key, value writable.Value) error { return p.pairs.Pair(0, key, value) })
}

func (p *part) finish() error {
	if p.out == nil {
		if p.spec.Lazy {
			return nil
		}
		if err := p.start(); err != nil {
			return err
		}
	}
	if err := p.pairs.Flush(); err != nil || p.compressor == nil {
		return err
	}
	return p.compressor.Close()
}
