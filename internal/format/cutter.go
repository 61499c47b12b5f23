package format

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/seqfile"
	"github.com/mrstream/mrstream/internal/memory"
)

// A Quota ends a chunk, at the first record end at which either count is reached.
type Quota struct {
	Bytes   int64
	Records int64 // 0 for any number
}

// A Cutter cuts an input into splits of whole records, as it streams. Where the cuts
// fall depends on the content and the quota alone.
type Cutter struct {
	reader Reader
	quota  Quota
	in     *span
	data   *bufio.Reader
	atEnd  bool
	framer framer
	// byLines is the framer, if the quota and the limit go by the lines of its records.
	byLines *multilineFramer
	// next is what is known of the split that is being cut.
	next Split
	// quotes, if set, looks for a CSVSign that the file's head did not show.
	quotes *quoteWatch

	records     int64 // in next
	open        bool  // a record has begun and not ended
	recordStart int64
}

// NewCutter opens a file to cut it.
func (r Reader) NewCutter(file File, quota Quota) (*Cutter, error) {
	if file.IsPlain() {
		r.Progress = nil // Reading the splits is the progress.
	}
	c := &Cutter{reader: r, quota: quota, next: Split{File: file}}
	var err error
	if c.in, err = r.openWhole(&c.next.File); err != nil {
		return nil, inputError(file, err)
	}
	if k := c.next.File.kind(); k.framesBlocks && quota.Records > 0 {
		err = fmt.Errorf("it is %s, which has no lines; use --split-size in place of --split-lines", k.title)
	} else {
		c.framer, err = k.frame(r, &c.next, c.in)
	}
	if err != nil {
		c.Close()
		return nil, inputError(file, err)
	}
	if f, ok := c.framer.(*multilineFramer); ok && f.byLines {
		c.byLines = f
	}
	c.next.Start, c.next.Exact = c.in.start, true
	c.quotes = r.newQuoteWatch(c.next.File)
	c.data = bufio.NewReaderSize(c.in, memory.BlockSize)
	return c, nil
}

// Next cuts the next split, whose Length is 0 at the end of the input. Unless the
// file is plain, and can be read again, it stores the split's bytes at path.
func (c *Cutter) Next(path string) (Split, error) {
	if c.next.File.IsPlain() {
		return c.cut(io.Discard)
	}
	spool, err := c.reader.Store.Create(path)
	if err != nil {
		return Split{}, err
	}
	split, err := c.cut(spool)
	if closeErr := spool.Close(); err == nil {
		err = closeErr
	}
	split.Chunk = &Chunk{Path: path}
	return split, err
}

// OnlyChunk returns the split that a Cutter would give, if it would give no other, and stores nothing.
func (r Reader) OnlyChunk(file File, quota Quota) (*Split, error) {
	r.Progress = nil // What comes next reads the file again.
	c, err := r.NewCutter(file, quota)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	first, err := c.cut(io.Discard)
	if err != nil {
		return nil, err
	}
	second, err := c.cut(io.Discard)
	if err != nil || second.Length > 0 {
		return nil, err
	}
	return &first, nil
}

// Close releases the input.
func (c *Cutter) Close() { c.in.close() }

func (c *Cutter) cut(spool io.Writer) (Split, error) {
	var lines int64
	var err error
	for full := false; !full && err == nil; {
		data, _ := c.data.Peek(c.data.Buffered())
		var n int
		if n, full, err = c.scan(data); err != nil {
			err = c.explain(err, data, lines)
			break
		}
		if _, err := spool.Write(data[:n]); err != nil {
			return Split{}, err
		}
		c.quotes.scan(data[:n])
		lines += int64(bytes.Count(data[:n], c.reader.lineEnd()))
		c.next.Length += int64(n)
		_, _ = c.data.Discard(n) // They are buffered.
		if full = full || c.atEnd; !full {
			if _, err = c.data.Peek(c.data.Buffered() + 1); errors.Is(err, io.EOF) {
				c.atEnd, err = true, nil
			}
		}
	}
	if err == nil && c.in.awaitsEndMarker() {
		// An empty split gets no task, so the one before it must know that the file ends.
		if _, err = c.data.Peek(1); errors.Is(err, io.EOF) {
			c.next.NoEndMarker, err = c.in.awaitsEndMarker(), nil
		}
	}
	c.next.File.CSVSign = cmp.Or(c.next.File.CSVSign, c.quotes.sign())
	split := c.next
	c.next.Start += split.Length
	c.next.LinesBefore += lines
	c.next.Length, c.next.Later, c.records = 0, true, 0
	if changed := c.reader.CheckUnchanged(split.File); changed != nil {
		return split, changed
	}
	return split, inputError(split.File, err)
}

// scan returns how much of data belongs to the split, and whether that fills it.
func (c *Cutter) scan(data []byte) (n int, full bool, err error) {
	offset := c.next.Start + c.next.Length
	for {
		if !c.open {
			left := c.quota.Bytes - c.next.Length - int64(n)
			if left <= 0 || c.quota.Records > 0 && c.records >= c.quota.Records {
				return n, true, nil
			}
			n += c.leap(data[n:], left)
			gap, found := c.framer.gap(data[n:], c.atEnd)
			// A reader that starts in a gap would not know that it is in CDATA.
			if int64(gap) >= left && !c.reader.MarksAreRegexps {
				return n + int(left), true, nil
			}
			if n += gap; !found {
				return n, false, nil
			}
			c.open, c.recordStart = true, offset+int64(n)
		}
		more, _, ended, err := c.framer.body(data[n:], c.atEnd)
		if errors.Is(err, errNoMore) {
			more, ended, err = len(data)-n, true, nil
		}
		n += more
		count := int64(1)
		if c.byLines != nil {
			count, c.recordStart = c.byLines.lines, offset+int64(n)-c.byLines.line.length
		}
		if err == nil && !ended && c.overLimit(offset+int64(n)-c.recordStart) {
			err = tooLong(c.framer, c.reader.Limits, nil)
		}
		if err != nil || !ended {
			return n, false, err
		}
		c.open = false
		c.records += count
	}
}

// A leaper is a framer that can pass many whole records at once, if it need not count them.
type leaper interface{ leap(data []byte) int }

// leap passes records without filling the split.
func (c *Cutter) leap(data []byte, left int64) int {
	if f, ok := c.framer.(leaper); ok && c.quota.Records == 0 {
		return f.leap(data[:min(int64(len(data)), left-1)])
	}
	return 0
}

// overLimit refuses an endless record before it has filled the disk. The task that
// reads a record applies the limit exactly.
func (c *Cutter) overLimit(length int64) bool {
	r := c.reader
	return !r.Limits.Skip && r.DropFrom == 0 && !c.next.File.kind().framesBlocks && !c.next.File.kind().ownLimit &&
		length > int64(r.Limits.Max+len(record.ByteOrderMark)+1)
}

func (c *Cutter) explain(err error, data []byte, lines int64) error {
	if _, long := errors.AsType[*seqfile.TooLongError](err); long {
		err = c.reader.Limits.TooLong(nil)
	}
	_, isText := c.framer.(*textFramer)
	sawLF := c.next.LinesBefore+lines > 0 || bytes.ContainsRune(data, '\n')
	if isText && c.reader.Delimiter == "" && !sawLF && bytes.ContainsRune(data, '\r') {
		err = fmt.Errorf("%w; %w", err, errOnlyCR)
	}
	return c.next.faultAt(c.recordStart, err)
}
