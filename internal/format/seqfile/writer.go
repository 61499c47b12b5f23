package seqfile

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/writable"
)

const (
	defaultBlockSize = 1_000_000 // Hadoop's
	markerSeed       = "mrstream sync marker"
)

// WriterOptions describes a file to write.
type WriterOptions struct {
	KeyClass, ValueClass string       // Java names
	Codec                *codec.Codec // nil for no compression
	Block                bool         // compress by block, not by record; needs a Codec
	BlockSize            int          // plain bytes that end a block; 0 means 1,000,000
}

func (o WriterOptions) blockSize() int { return cmp.Or(max(o.BlockSize, 0), defaultBlockSize) }

// Memory returns what a writer holds, beside the compressed form of a long value.
func (o WriterOptions) Memory() int64 {
	if o.Codec == nil {
		return bufferSize
	}
	plain := int64(wholeLimit)
	if o.Block {
		plain = int64(o.blockSize())
	}
	// Keys, values and their compressed form each keep the room that they once took.
	return bufferSize + o.Codec.WriteMemory() + 4*plain
}

// A Writer writes a file. The same options and records give the same bytes.
type Writer struct {
	options              WriterOptions
	keyClass, valueClass writable.Class

	out      *bufio.Writer
	pos      int64 // 0 until the header is written
	lastSync int64
	sync     syncPoint
	scratch  []byte
	err      error

	encoder encoder
	// The block so far. A compressed record uses values alone.
	count                                  int
	keyLengths, keys, valueLengths, values []byte
}

// NewWriter returns a buffered writer, whose output is complete after Close.
func NewWriter(w io.Writer, o WriterOptions) (*Writer, error) {
	for _, name := range []string{o.KeyClass, o.ValueClass} {
		if !isClassName(name) {
			return nil, fmt.Errorf("%q is not a Java class name", name)
		}
	}
	switch {
	case o.Codec == nil && o.Block:
		return nil, errors.New("block compression needs a codec")
	case o.Codec != nil && o.Codec.HadoopClass() == "":
		return nil, fmt.Errorf("a SequenceFile cannot be compressed with %s: Hadoop has no such codec", o.Codec.Name)
	}
	return &Writer{
		options: o, keyClass: writable.ForJavaName(o.KeyClass), valueClass: writable.ForJavaName(o.ValueClass),
		out: bufio.NewWriterSize(w, bufferSize), encoder: encoder{codec: o.Codec},
	}, nil
}

// Append adds a record, whose classes must be the file's. After an error,
// every call returns that error.
func (w *Writer) Append(key, value writable.Value) error {
	switch {
	case w.err != nil:
		return w.err
	case key.Class != w.keyClass || value.Class != w.valueClass:
		w.err = fmt.Errorf("a SequenceFile of %s keys and %s values cannot hold a %s key with a %s value",
			w.keyClass, w.valueClass, key.Class, value.Class)
		return w.err
	case w.pos == 0:
		w.writeHeader(key, value)
	}
	if w.options.Block {
		w.addToBlock(key, value)
	} else {
		w.writeRecord(key, value)
	}
	return w.err
}

// Close completes the file. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.pos == 0 {
		w.writeHeader(writable.Value{}, writable.Value{})
	}
	if w.count > 0 {
		w.writeBlock(nil, nil)
	}
	err := w.err
	if err == nil {
		err = w.out.Flush()
	}
	*w = Writer{pos: -1, err: fs.ErrClosed}
	return err
}

// writeHeader derives the marker, which Hadoop draws at random. The first
// record goes into it so that a file stored as a value of another, with the
// same classes, has a different marker and does not confuse its splits.
func (w *Writer) writeHeader(key, value writable.Value) {
	header := appendHeader(nil, w.options)
	hash := sha256.New()
	for _, part := range [][]byte{[]byte(markerSeed), header, key.Content, value.Content} {
		hash.Write(part)
	}
	marker := hash.Sum(nil)[:markerSize]
	copy(w.sync[copy(w.sync[:], syncEscape):], marker)
	w.write(header)
	w.write(marker)
}

func (w *Writer) write(p []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(p)
	}
	w.pos += int64(len(p))
}

func (w *Writer) checkSize(size int) {
	if size > math.MaxInt32 && w.err == nil {
		w.err = fmt.Errorf("a record of %d bytes is more than the 2 GiB that a SequenceFile can hold", size)
	}
}

func (w *Writer) writeRecord(key, value writable.Value) {
	w.values = value.AppendPrefix(w.values[:0])
	prefix, rest := w.values, value.Content
	if w.options.Codec != nil {
		w.checkSize(value.StoredLen())
		prefix, rest = nil, w.compress(&w.values, value.Content)
	}
	size := key.StoredLen() + len(prefix) + len(rest)
	w.checkSize(size)
	if w.pos >= w.lastSync+MinSplitSize {
		w.write(w.sync[:])
		w.lastSync = w.pos
	}
	w.scratch = key.AppendPrefix(appendInt32(appendInt32(w.scratch[:0], size), key.StoredLen()))
	w.write(w.scratch)
	w.write(key.Content)
	w.write(prefix)
	w.write(rest)
	w.encoder.freeLong()
}

func (w *Writer) addToBlock(key, value writable.Value) {
	w.checkSize(key.StoredLen() + value.StoredLen())
	const twoLengths = 10
	if w.count > 0 && w.held()+twoLengths+key.StoredLen()+value.StoredLen() > w.options.Codec.SectionSize() {
		w.writeBlock(nil, nil)
	}
	w.count++
	w.keyLengths = writable.AppendVLong(w.keyLengths, int64(key.StoredLen()))
	w.valueLengths = writable.AppendVLong(w.valueLengths, int64(value.StoredLen()))
	w.keys, w.values = key.AppendPrefix(w.keys), value.AppendPrefix(w.values)
	if w.held()+len(key.Content)+len(value.Content) >= w.options.blockSize() {
		w.writeBlock(key.Content, value.Content)
		return
	}
	w.keys, w.values = append(w.keys, key.Content...), append(w.values, value.Content...)
}

// held returns the size of the block so far. Lengths count too, or a block of nulls would never end.
func (w *Writer) held() int {
	return len(w.keyLengths) + len(w.valueLengths) + len(w.keys) + len(w.values)
}

// writeBlock ends a block with its last record's content, which may be long.
func (w *Writer) writeBlock(lastKey, lastValue []byte) {
	w.write(w.sync[:])
	w.writeLength(w.count)
	w.count = 0
	w.writeSection(&w.keyLengths, nil)
	w.writeSection(&w.keys, lastKey)
	w.writeSection(&w.valueLengths, nil)
	w.writeSection(&w.values, lastValue)
}

func (w *Writer) writeSection(head *[]byte, tail []byte) {
	compressed := w.compress(head, tail)
	w.writeLength(len(compressed))
	w.write(compressed)
	w.encoder.freeLong()
}

func (w *Writer) writeLength(n int) {
	w.checkSize(n)
	w.scratch = writable.AppendVLong(w.scratch[:0], int64(n))
	w.write(w.scratch)
}

// compress returns one stream of head and tail, and empties head.
func (w *Writer) compress(head *[]byte, tail []byte) (compressed []byte) {
	if w.err == nil {
		compressed, w.err = w.encoder.encode(head, tail)
	}
	*head = (*head)[:0]
	return compressed
}
