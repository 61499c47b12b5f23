package output

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/seqfile"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/text"
)

// A seqEncoder writes records as a SequenceFile.
type seqEncoder struct {
	spec   Spec
	codec  *codec.Codec
	wire   record.Wire
	file   io.Writer
	writer *seqfile.Writer // made at the first pair, which may decide the classes

	key, value converter
}

func newSeqEncoder(spec Spec, c *codec.Codec, task Task, file io.Writer) (target, error) {
	half := func() converter {
		return converter{unescape: spec.Unescape && task.Wire.Framing == record.Lines, scratch: task.Room.NewBuffer(0)}
	}
	return &seqEncoder{spec: spec, codec: c, wire: task.Wire, file: file, key: half(), value: half()}, nil
}

func seqMemory(s Spec, c *codec.Codec) int64 { return s.seqOptions(c).Memory() }

func checkSeqFile(s Spec, c *codec.Codec) error {
	if c != nil && c.HadoopClass() == "" {
		return fmt.Errorf("--output-format seqfile cannot take --compress %s, since Hadoop has no such codec; try zstd, gzip or bzip2", s.Codec)
	}
	return nil
}

func (s Spec) seqOptions(c *codec.Codec) seqfile.WriterOptions {
	return seqfile.WriterOptions{
		KeyClass: s.KeyClass, ValueClass: s.ValueClass,
		Codec: c, Block: s.BlockCompress && c != nil, BlockSize: s.BlockSize,
	}
}

// start takes the classes to use where the spec names none.
func (e *seqEncoder) start(key, value writable.Class) (err error) {
	options := e.spec.seqOptions(e.codec)
	options.KeyClass = cmp.Or(options.KeyClass, key.JavaName(), writable.Bytes.JavaName())
	options.ValueClass = cmp.Or(options.ValueClass, value.JavaName(), writable.Bytes.JavaName())
	e.spec.KeyClass, e.spec.ValueClass = options.KeyClass, options.ValueClass
	e.key.class, e.value.class = writable.ForJavaName(options.KeyClass), writable.ForJavaName(options.ValueClass)
	e.writer, err = seqfile.NewWriter(e.file, options)
	return err
}

func (e *seqEncoder) add(block []byte) error {
	defer e.key.scratch.Reset()
	defer e.value.scratch.Reset()
	return e.wire.Each(block, e.addPair)
}

func (e *seqEncoder) addPair(key, value writable.Value) error {
	if e.writer == nil {
		if err := e.start(key.Class, value.Class); err != nil {
			return err
		}
	}
	if e.spec.StrictClasses && (key.Class != e.key.class || value.Class != e.value.class) {
		return record.Faultf("a pair of %s and %s cannot go into a SequenceFile of %s and %s",
			className(key.Class), className(value.Class), e.spec.KeyClass, e.spec.ValueClass)
	}
	newKey, err := e.key.convert(key)
	if err != nil {
		return e.misfit("key", key, value, err)
	}
	newValue, err := e.value.convert(value)
	if err != nil {
		return e.misfit("value", key, value, err)
	}
	return e.writer.Append(newKey, newValue)
}

func className(c writable.Class) string { return cmp.Or(c.JavaName(), "a class of the user's") }

func (e *seqEncoder) misfit(half string, key, value writable.Value, err error) error {
	if _, ok := err.(record.Fault); !ok { //nolint:errorlint // The converter's own.
		return err
	}
	shown := record.Wire{Framing: record.Printed, Separator: cmp.Or(e.wire.Separator, "\t")}.Append(nil, shorten(key), shorten(value))
	return record.Faultf("the %s of the record %s does not fit --output-types: %w", half, text.Excerpt(bytes.TrimSuffix(shown, []byte("\n"))), err)
}

// shorten cuts a value that can be cut to more than a message shows.
func shorten(v writable.Value) writable.Value {
	if v.Class != writable.Typed {
		v.Content = v.Content[:min(len(v.Content), 200)]
	}
	return v
}

func (e *seqEncoder) finish() error {
	if e.writer == nil {
		if err := e.start(e.wire.Classes()); err != nil {
			return err
		}
	}
	return e.writer.Close()
}

func (e *seqEncoder) free() {
	e.key.scratch.Free()
	e.value.scratch.Free()
}

// A converter makes values of one class. Each way is the inverse of how a script
// reads such a value, so a file that is copied through one keeps its bytes.
type converter struct {
	class    writable.Class
	unescape bool
	scratch  *memory.Buffer
}

var typedNull = writable.Value{Class: writable.Null}.AppendTyped(nil)

// convert returns a value that lasts until the next call. One that doesn't fit is a record.Fault.
func (c *converter) convert(v writable.Value) (writable.Value, error) {
	escaped := c.unescape && (c.class == writable.Text || c.class == writable.Typed) && bytes.IndexByte(v.Content, '\\') >= 0
	if v.Class == c.class && !escaped {
		return v, nil
	}
	size := len(v.Content) + 64
	c.scratch.Reset()
	if err := c.scratch.Reserve(size); err != nil {
		return v, err
	}
	scratch := c.scratch.Bytes()
	if escaped {
		// A typed string is then made in place, by putting its head before the text.
		const head = 5
		v.Content = record.AppendUnescaped(scratch[head:head], v.Content)
	}
	v, err := c.change(v, scratch)
	if err != nil {
		return v, record.Fault{Err: err}
	}
	return v, nil
}

func (c *converter) change(v writable.Value, scratch []byte) (writable.Value, error) {
	switch {
	case v.Class == writable.Text:
		return writable.Parse(c.class, v.Content, scratch)
	case c.class == writable.Null && v.Class == writable.Typed && bytes.Equal(v.Content, typedNull):
		return writable.Value{Class: writable.Null}, nil
	case v.Class == writable.Bytes && c.class == writable.Typed: // Like bytes, it travels without its length.
		return writable.FromStored(c.class, append(v.AppendPrefix(scratch), v.Content...))
	case v.Class == writable.Bytes:
		return writable.FromStored(c.class, v.Content)
	case c.class == writable.Typed:
		return writable.Value{Class: writable.Typed, Content: v.AppendTyped(scratch)}, nil
	case v.Class == writable.Typed:
		v = writable.FromTyped(v.Content)
	}
	switch {
	case v.Class == c.class, isString(v.Class) && isString(c.class):
		return writable.Value{Class: c.class, Content: v.Content}, nil
	case isString(v.Class) && v.Class != writable.Text, isString(c.class) && c.class != writable.Text:
		return v, fmt.Errorf("expected %s, got %s", c.class, v.Class)
	}
	shown := v.AppendText(scratch)
	return writable.Parse(c.class, shown, shown[len(shown):])
}

// isString reports whether any bytes are a valid content for the class.
func isString(c writable.Class) bool {
	return c == writable.Text || c == writable.Bytes || c == writable.Opaque
}
