package format

import (
	"errors"
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/text"
)

type fixedFramer struct {
	gapless
	length, seen int
}

func frameFixed(r Reader, _ *Split, _ *span) (framer, error) {
	return &fixedFramer{length: r.Length}, nil
}

func (f *fixedFramer) body(data []byte, atEnd bool) (n, terminator int, ended bool, err error) {
	n = min(len(data), f.length-f.seen)
	if f.seen += n; f.seen == f.length {
		f.seen = 0
		return n, 0, true, nil
	}
	if atEnd {
		err = fmt.Errorf("the last record has %d of its %s; check --record-length, and that the file is whole", f.seen, text.Count(f.length, "byte"))
	}
	return n, 0, false, err
}

// readFixed reads the records whose first bytes are in the split.
func readFixed(r Reader, split Split, in *span, out *record.Writer) (Stats, error) {
	p := r.newParser(split, &fixedFramer{length: r.Length}, func(offset int64, content []byte) error {
		return out.Record(offset, writable.Value{Class: writable.Bytes, Content: content})
	})
	p.withLF, p.to = false, in.end()
	if partial := in.start % int64(r.Length); partial > 0 {
		skip := int64(r.Length) - partial
		if in.start += skip; in.start >= p.to {
			return Stats{}, nil
		}
		if _, err := io.CopyN(io.Discard, in, skip); err != nil {
			return Stats{}, err
		}
	}
	return p.runOn(in)
}

func checkFixed(o Options, chosen bool) error {
	switch {
	case chosen && o.Length < 1:
		return errors.New("--input-format fixed needs a --record-length of 1 or more")
	case !chosen && o.Length != 0:
		return errors.New("--record-length needs --input-format fixed")
	}
	return nil
}
