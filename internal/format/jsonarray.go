package format

import (
	"errors"
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
)

// jsonArrayKind holds its records to the limit as the mapper gets them, without their indentation.
func jsonArrayKind() kind {
	return kind{
		name: JSONArray, read: readJSONArray, frame: frameJSONArray, hasLines: true, ownLimit: true,
		sequential: func(Reader, File) bool { return true },
	}
}

// A jsonFramer gives each record all that follows it, up to the next one. So every later split
// starts with a record, and none is left with only the closing bracket.
type jsonFramer struct {
	gapless
	*jsonScanner
	limits record.Limits
	// split is the Cutter's. Its Header tells later splits that they are inside an array.
	split *Split
}

func frameJSONArray(r Reader, split *Split, _ *span) (framer, error) {
	return &jsonFramer{jsonScanner: newJSONScanner(*split), limits: r.Limits, split: split}, nil
}

func (f *jsonFramer) body(data []byte, atEnd bool) (n, terminator int, ended bool, err error) {
	for n < len(data) {
		hasRecord := f.size > 0
		more, event, err := f.scan(data[n:])
		n += more
		switch {
		case err != nil:
			return n, 0, false, err
		case f.size > f.limits.Max && !f.limits.Skip:
			return n, 0, false, f.tooLong(f.limits, nil)
		case event == recordBegins && hasRecord:
			return n, 0, true, nil
		case event == recordBegins && f.inArrays:
			f.split.Header = []byte{'['}
		}
	}
	if atEnd {
		_, err = f.finish()
	}
	return n, 0, atEnd, err
}

func (s *jsonScanner) tooLong(limits record.Limits, start []byte) error {
	err := limits.TooLong(start)
	if !s.inArrays {
		err = fmt.Errorf("%w; the file does not start with [, so each top-level value is one record", err)
	}
	return err
}

// A jsonReader writes each record that its scanner finds as one line.
type jsonReader struct {
	*jsonScanner
	split  Split
	limits record.Limits
	out    *record.Writer
	// held is what earlier pieces had of the record that starts at start.
	held    *memory.Buffer
	start   int64
	skipped int64
}

func readJSONArray(r Reader, split Split, in *span, out *record.Writer) (Stats, error) {
	j := &jsonReader{jsonScanner: newJSONScanner(split), split: split, limits: r.Limits, out: out, held: r.Room.NewBuffer(r.Limits.Max)}
	defer j.held.Free()
	j.compact = []byte{}
	block := memory.TakeBlock()
	defer memory.ReturnBlock(block)
	for {
		n, readErr := in.Read(block)
		err := j.add(block[:n])
		switch {
		case err == nil && errors.Is(readErr, io.EOF):
			err = j.end()
			return Stats{Skipped: j.skipped}, err
		case err != nil:
			return Stats{}, err
		case readErr != nil:
			return Stats{}, readErr
		}
	}
}

func (j *jsonReader) add(data []byte) error {
	for len(data) > 0 {
		n, event, err := j.scan(data[:min(len(data), pieceSize)])
		if err == nil {
			err = j.handle(event)
		}
		if err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

func (j *jsonReader) end() error {
	if j.split.Exact && !j.inRecord {
		return nil // Its array goes on in the next split, and the Cutter sees that it is closed.
	}
	event, err := j.finish()
	if err != nil {
		return err
	}
	return j.handle(event)
}

func (j *jsonReader) handle(event jsonEvent) error {
	line := j.compact
	j.compact = j.compact[:0]
	switch {
	case event == recordBegins:
		j.start = j.offset
		return nil
	case j.size > j.limits.Max && !j.limits.Skip:
		if j.held.Len() > 0 {
			line = j.held.Bytes()
		}
		return j.split.faultAt(j.start, j.tooLong(j.limits, line))
	case j.size > j.limits.Max:
		j.held.Reset()
		if event == recordEnds {
			j.skipped++
		}
		return nil
	case event == recordEnds && j.held.Len() == 0:
		return j.out.Line(j.start, line)
	}
	err := j.held.Append(line)
	if err != nil || event != recordEnds {
		return err
	}
	defer j.held.Reset()
	return j.out.Line(j.start, j.held.Bytes())
}
