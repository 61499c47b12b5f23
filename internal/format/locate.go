package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/memory"
)

// A Place is where a record starts in its file.
type Place struct {
	Split  Split
	Offset int64
	// Line counts from 1, and is 0 in a format without lines. Until Resolve, it
	// counts from the start of the split.
	Line int64
}

// String returns "file:line".
func (p Place) String() string {
	if p.Split.File.kind().whole {
		return p.Split.File.Name
	}
	if p.Split.File.kind().hasRows {
		return fmt.Sprintf("%s, row %d", p.Split.File.Name, p.Offset+1)
	}
	if p.Line == 0 {
		return fmt.Sprintf("%s, byte %d", p.Split.File.Name, p.Offset)
	}
	return fmt.Sprintf("%s:%d", p.Split.File.Name, p.Line)
}

func (o Options) lineEnd() []byte {
	if o.Delimiter == "\r" {
		return []byte{'\r'}
	}
	return []byte{'\n'}
}

// Locate returns the places of a split's records, given their offsets in rising order.
func (r Reader) Locate(split Split, offsets []int64) ([]Place, error) {
	r.Progress = nil
	in, err := r.open(&split)
	if err != nil {
		return nil, inputError(split.File, err)
	}
	defer in.close()
	places := make([]Place, len(offsets))
	at, line := in.start, int64(1)
	for i, offset := range offsets {
		places[i] = Place{Split: split, Offset: offset}
		if split.File.kind().hasLines {
			n, err := r.countLines(in, func() int64 { return offset - at })
			if err != nil {
				return nil, inputError(split.File, err)
			}
			at, line = offset, line+n
			places[i].Line = line
		}
	}
	return places, nil
}

// Resolve makes the lines of places count from the start of their files. It takes
// them in input order, and reads each file once.
func (r Reader) Resolve(places []Place) error {
	r.Progress = nil
	var counted Split // from its file's start
	var lines int64
	for i := range places {
		place := &places[i]
		split := place.Split
		if place.Line == 0 {
			continue
		}
		if split.Exact {
			place.Line += split.LinesBefore
			continue
		}
		if split.File.Path != counted.File.Path || split.Start < counted.Length {
			counted, lines = Split{File: split.File}, 0
		}
		if split.Start > counted.Length {
			in, err := r.open(&Split{File: split.File, Start: counted.Length, Length: split.Start - counted.Length})
			if err != nil {
				return inputError(split.File, err)
			}
			n, err := r.countLines(in, in.owned)
			if in.close(); err != nil {
				return inputError(split.File, err)
			}
			counted.Length, lines = split.Start, lines+n
		}
		place.Line += lines
	}
	return nil
}

// countLines counts the line ends in the next limit() bytes.
func (r Reader) countLines(in io.Reader, limit func() int64) (lines int64, err error) {
	buffer := memory.TakeBlock()
	defer memory.ReturnBlock(buffer)
	for read := int64(0); read < limit() && err == nil; {
		var n int
		n, err = in.Read(buffer[:min(memory.BlockSize, limit()-read)])
		lines += int64(bytes.Count(buffer[:min(int64(n), limit()-read)], r.lineEnd()))
		read += int64(n)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return lines, err
}
