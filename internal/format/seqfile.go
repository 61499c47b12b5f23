package format

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/seqfile"
	"github.com/mrstream/mrstream/internal/format/writable"
)

// A seqFramer's records are whole blocks in a file that has blocks.
type seqFramer struct {
	gapless
	*seqfile.Framer
}

func frameSeqFile(r Reader, split *Split, in *span) (framer, error) {
	header, err := readSeqHeader(*split, in)
	if err != nil {
		return nil, err
	}
	split.Header = header.Append(nil)
	return seqFramer{Framer: seqfile.NewFramer(header, seqfile.Limits{MaxRecord: r.Limits.Max, SkipLong: r.Limits.Skip})}, nil
}

func (f seqFramer) body(data []byte, atEnd bool) (n, terminator int, ended bool, err error) {
	if n, ended, err = f.Scan(data); atEnd && !ended && err == nil {
		err = errors.New("the SequenceFile is cut short in the record or block that starts there")
	}
	return n, 0, ended, err
}

// readSeqHeader leaves in at the header's end, unless it is past that.
func readSeqHeader(split Split, in *span) (header seqfile.Header, err error) {
	switch {
	case split.Exact:
		header, err = seqfile.ReadHeader(bytes.NewReader(split.Header))
		header.Size = in.start
	case in.start == 0:
		in.Reader = bufio.NewReader(in.Reader)
		header, err = seqfile.ReadHeader(in)
		in.start = header.Size
	default:
		header, err = seqfile.ReadHeader(bufio.NewReader(io.NewSectionReader(in.file, 0, split.File.Size)))
		if err == nil && in.start < header.Size {
			in.seek(header.Size)
		}
	}
	return header, err
}

func readSeqFile(r Reader, split Split, in *span, out *record.Writer) (Stats, error) {
	start, end := in.start, in.end()
	if split.Exact {
		start = 0
	}
	header, err := readSeqHeader(split, in)
	if err != nil {
		return Stats{}, err
	}
	if split.Chunk != nil && header.ReadMemory() > largeDecoder {
		// The budget has one decoder for a stream, not one for each of its chunks.
		if err := r.Room.Enter(); err != nil {
			return Stats{}, err
		}
		defer r.Room.Leave()
	}
	taken := in.memory + seqfile.Buffers
	records := seqfile.NewReader(in, header, start, end, seqfile.Limits{
		MaxRecord: r.Limits.Max, SkipLong: r.Limits.Skip, Memory: r.Memory - taken, Room: r.Room,
	})
	defer collectDecoder(header.ReadMemory())
	defer records.Close()
	var keyText, valueText []byte
	for {
		key, value, err := records.Next()
		if err != nil {
			return Stats{Skipped: records.Skipped()}, r.seqError(split, err, taken)
		}
		if r.AsText {
			key, value = asText(key, &keyText), asText(value, &valueText)
		}
		if err := out.Pair(records.Offset(), key, value); err != nil {
			return Stats{}, err
		}
	}
}

func (r Reader) seqError(split Split, err error, taken int64) error {
	if long, ok := errors.AsType[*seqfile.TooLongError](err); ok {
		return split.faultAt(long.Offset, r.Limits.TooLong(nil))
	}
	if short, ok := errors.AsType[*codec.MemoryError](err); ok {
		return &codec.MemoryError{Need: short.Need + taken}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func asText(v writable.Value, scratch *[]byte) writable.Value {
	if v.Class == writable.Text {
		return v
	}
	*scratch = v.AppendText((*scratch)[:0])
	return writable.Value{Content: *scratch}
}

func seqFileMemory(top io.Reader) (int64, error) {
	header, err := seqfile.ReadHeader(bufio.NewReader(top))
	return header.ReadMemory(), err
}
