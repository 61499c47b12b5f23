package format

import (
	"bytes"

	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/store"
)

// A Cutter cuts an input that cannot be split into chunks, as it streams. Where the
// cuts fall depends on the content and the size alone.
type Cutter struct {
	reader Reader
	file   File
	in     *span
	chunk  chunker
	size   int64

	offset, lines int64
}

// NewCutter opens a file to cut it at the first record end after each size bytes.
func (r Reader) NewCutter(file File, size int64) (*Cutter, error) {
	in, err := r.openWhole(&file)
	if err != nil {
		return nil, inputError(file, err)
	}
	chunk, err := file.kind().chunker(r, &file, in)
	if err != nil {
		in.close()
		return nil, inputError(file, err)
	}
	return &Cutter{reader: r, file: file, in: in, chunk: chunk, size: size}, nil
}

// Next stores the next chunk at path. At the end of the input its Length is 0.
func (c *Cutter) Next(path string) (Split, error) {
	spool, err := c.reader.Store.Create(path)
	if err != nil {
		return Split{}, err
	}
	split := Split{File: c.file, Start: c.offset, Chunk: &Chunk{Path: path, LinesBefore: c.lines}}
	err = c.cut(spool)
	if closeErr := spool.Close(); err == nil {
		err = closeErr
	}
	split.Length = c.offset - split.Start
	return split, err
}

func (c *Cutter) cut(spool *store.File) error {
	var spoolErr error
	start, lineEnd := c.offset, c.reader.lineEnd()
	err := c.chunk(record.WriterFunc(func(p []byte) error {
		c.offset += int64(len(p))
		c.lines += int64(bytes.Count(p, lineEnd))
		_, spoolErr = spool.Write(p)
		if spoolErr == nil && c.overLimit(c.offset-start) {
			return c.reader.Limits.TooLong(nil)
		}
		return spoolErr
	}), c.size)
	if spoolErr != nil {
		return spoolErr
	}
	if changed := c.reader.CheckUnchanged(c.file); changed != nil {
		return changed
	}
	return inputError(c.file, err)
}

// overLimit refuses an endless line before it has filled the disk.
func (c *Cutter) overLimit(length int64) bool {
	t, limits := c.reader.terminator(c.file), c.reader.Limits
	return c.file.Format == Text && !limits.Skip && !t.overlaps && length-c.size > int64(limits.Max+t.width()+len(byteOrderMark)+1)
}

// Close releases the input.
func (c *Cutter) Close() { c.in.close() }
