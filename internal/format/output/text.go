package output

import (
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
)

// A textEncoder copies lines, and prints any other records as lines.
type textEncoder struct {
	wire       record.Wire
	out        *record.Writer
	compressor io.WriteCloser
}

func newTextEncoder(spec Spec, c *codec.Codec, task Task, file io.Writer) (_ target, err error) {
	e := &textEncoder{wire: task.Wire}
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

func textMemory(_ Spec, c *codec.Codec) int64 {
	if c == nil {
		return 0
	}
	return c.WriteMemory()
}

func checkText(s Spec, _ *codec.Codec) error {
	if s.KeyClass+s.ValueClass != "" && !s.StrictClasses {
		return errors.New("--output-types needs --output-format seqfile")
	}
	return nil
}
