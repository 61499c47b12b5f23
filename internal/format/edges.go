package format

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"github.com/mrstream/mrstream/internal/format/record"
)

// IsFirst reports whether no other split of the file comes before.
func (s Split) IsFirst() bool { return !s.Later && (s.Exact || s.Start == 0) }

// A cutTest tells from a few lines, wherever they stand in a file, whether it may be cut before the first.
type cutTest struct {
	lines, sight int
	passes       func(lines [][]byte) bool
}

func (o Options) newCutTest(file File) cutTest {
	rule := o.newLineRule(file)
	switch {
	case rule == nil:
		return cutTest{lines: 1, passes: func([][]byte) bool { return true }}
	case rule.starts == nil:
		return fastqCutTest
	}
	return cutTest{lines: 1, sight: rule.sight, passes: func(lines [][]byte) bool { return rule.starts(lines[0]) }}
}

// moveEdges makes the span of a plain file's split hold just the records that it owns. Each edge
// moves on to the next cut, so two neighbours meet at the same byte.
func (r Reader) moveEdges(split *Split, in *span) (err error) {
	progress := r.Progress
	r.Progress = nil
	if split.Header, err = r.readPlainHeader(split.File); err != nil {
		return err
	}
	test, body, edge := r.newCutTest(split.File), int64(len(split.Header)), split.Start+split.Length
	start := body
	if split.Start > 0 {
		start, err = r.findCut(split.File, test, max(split.Start, body), edge)
	}
	end := start
	if err == nil && start < split.File.Size {
		end, err = r.findCut(split.File, test, max(edge, body), unbounded)
	}
	if start == end && progress != nil {
		progress(split.Length)
	}
	in.Reader = io.LimitReader(in.seek(start).Reader, end-start)
	in.aligned, in.owned = true, allOwned
	return err
}

// openNear opens a plain file to read on from an offset, probably not far.
func (r Reader) openNear(file File, offset int64) (*span, error) {
	return r.open(&Split{File: file, Start: offset, Length: min(2*record.PatternSight, file.Size-offset)})
}

func (r Reader) readPlainHeader(file File) ([]byte, error) {
	if r.Multiline.Header == "" {
		return nil, nil
	}
	in, err := r.openNear(file, 0)
	if err != nil {
		return nil, err
	}
	defer in.close()
	var top Split
	err = r.passHeader(&top, in)
	return top.Header, err
}

// findCut returns the first line start after from at which a plain file may be cut. If there
// is none up to limit, it returns the file's size, and has read little beyond the limit.
func (r Reader) findCut(file File, test cutTest, from, limit int64) (int64, error) {
	if from >= min(limit, file.Size) {
		return file.Size, nil
	}
	in, err := r.openNear(file, from)
	if err != nil {
		return 0, err
	}
	defer in.close()
	pieces := bufio.NewReaderSize(in, record.PatternSight+len("\r\n"))
	// The latest lines, of which the first is the candidate.
	tops, starts := make([][]byte, test.lines), make([]int64, 0, test.lines)
	for offset, atLineStart := from, false; offset <= limit || len(starts) > 0 && starts[0] <= limit; {
		piece, err := pieces.ReadSlice('\n')
		if err != nil && err != io.EOF && !errors.Is(err, bufio.ErrBufferFull) {
			return 0, err
		}
		if len(piece) == 0 {
			break
		}
		if atLineStart {
			top, _ := lineTop(piece, test.sight)
			tops[len(starts)] = append(tops[len(starts)][:0], top...)
			starts = append(starts, offset)
		}
		if len(starts) == test.lines {
			if test.passes(tops) {
				return starts[0], nil
			}
			spare := tops[0]
			tops, starts = append(slices.Delete(tops, 0, 1), spare), slices.Delete(starts, 0, 1)
		}
		offset, atLineStart = offset+int64(len(piece)), err == nil
	}
	return file.Size, nil
}
