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
	// header comes before the records. It is set before any is added.
	header []byte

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
	newEncoder, announced := p.spec.kind().newEncoder, p.spec.Joined && p.spec.Header.Keep
	if p.spec.hasMarks() {
		newEncoder = newMarker
	}
	if announced {
		if err := announceHeader(file, p.header); err != nil {
			return err
		}
	}
	p.encoder, err = newEncoder(p.spec, p.codec, p.task, file)
	if err != nil || announced || p.spec.IsDraft {
		return err
	}
	return p.add(p.header)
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
