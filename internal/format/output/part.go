package output

import (
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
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
	p.file = file
	p.encoder, err = p.spec.kind().newEncoder(p.spec, p.codec, p.task, file)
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
