package output

import (
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
)

// A part is one file, which is created when it is first needed.
type part struct {
	spec   Spec
	task   Task
	codec  *codec.Codec
	folder string

	file    io.WriteCloser
	encoder target
}

func (p *part) start() error {
	if p.encoder != nil {
		return nil
	}
	file, err := p.task.Create(p.folder)
	if err != nil {
		return err
	}
	if p.file = file; p.spec.Format == SeqFile {
		p.encoder = newSeqEncoder(p.spec, p.codec, p.task, file)
		return nil
	}
	p.encoder, err = newTextEncoder(p.spec, p.codec, p.task.Wire, file)
	return err
}

func (p *part) add(block []byte) error {
	if len(block) == 0 {
		return nil
	}
	if err := p.start(); err != nil {
		return err
	}
	return p.encoder.add(block)
}

func (p *part) finish() error {
	if p.encoder == nil && p.spec.Lazy {
		return nil
	}
	if err := p.start(); err != nil {
		return err
	}
	if err := p.encoder.finish(); err != nil {
		return err
	}
	file := p.file
	p.file = nil
	return file.Close()
}

func (p *part) free() {
	if p.encoder != nil {
		p.encoder.free()
	}
	if p.file != nil {
		_ = p.file.Close() // The task has failed already.
		p.file = nil
	}
}

// A textEncoder copies lines, and prints any other records as lines.
type textEncoder struct {
	wire       record.Wire
	out        *record.Writer
	compressor io.WriteCloser
}

func newTextEncoder(spec Spec, c *codec.Codec, wire record.Wire, file io.Writer) (_ target, err error) {
	e := &textEncoder{wire: wire}
	if c != nil {
		if e.compressor, err = c.NewWriter(file); err != nil {
			return nil, err
		}
		file = e.compressor
	}
	e.out = record.NewWriter(file, record.Wire{Framing: record.Printed, Separator: spec.Separator, Escape: spec.OneLine})
	return e, nil
}

func (e *textEncoder) add(block []byte) error {
	if e.wire.Framing == record.Lines {
		_, err := e.out.Write(block)
		return err
	}
	return e.wire.Each(block, func(key, value writable.Value) error { return e.out.Pair(0, key, value) })
}

func (e *textEncoder) finish() error {
	if err := e.out.Flush(); err != nil || e.compressor == nil {
		return err
	}
	return e.compressor.Close()
}

func (e *textEncoder) free() {}
