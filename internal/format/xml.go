package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
)

// An xmlFramer's record runs from a begin mark through the first end mark after it.
type xmlFramer struct {
	Options
	begin, end finder
	opening    int // the length of a begin mark that is still to be passed
}

// A finder returns the place of the first mark in data. If there is none yet, it
// returns how many bytes cannot be part of one.
type finder func(data []byte, atEnd bool) (start, end int, found bool)

func frameXML(r Reader, split *Split, _ *span) (framer, error) {
	if !r.MarksAreRegexps {
		return &xmlFramer{Options: r.Options, begin: literal(r.asStored(split.File, r.Begin)), end: literal(r.asStored(split.File, r.End))}, nil
	}
	begin, beginErr := pattern(r.Begin)
	end, endErr := pattern(r.End)
	return &xmlFramer{Options: r.Options, begin: begin, end: end}, errors.Join(beginErr, endErr)
}

func literal(text string) finder {
	mark := []byte(text)
	return func(data []byte, atEnd bool) (start, end int, found bool) {
		if start = bytes.Index(data, mark); start >= 0 {
			return start, start + len(mark), true
		}
		if end = len(data); !atEnd {
			end = max(0, end-len(mark)+1)
		}
		return end, end, false
	}
}

// pattern finds matches of up to MaxDelimiter bytes that are not in CDATA.
func pattern(expression string) (finder, error) {
	const cdataStart = "<![CDATA["
	marks, err := regexp.Compile(regexp.QuoteMeta(cdataStart) + "|(?:" + expression + ")")
	cdataEnd, inCDATA := literal("]]>"), false
	return func(data []byte, atEnd bool) (start, end int, found bool) {
		sure := len(data) // More data could change a match that starts later.
		if !atEnd {
			sure -= MaxDelimiter
		}
		for at := 0; ; inCDATA = true {
			if inCDATA {
				_, end, closed := cdataEnd(data[at:], atEnd)
				if at, inCDATA = at+end, !closed; inCDATA {
					return at, at, false
				}
			}
			match := marks.FindIndex(data[at:])
			if match == nil || at+match[0] >= sure {
				return max(at, sure), max(at, sure), false
			}
			if start, at = at+match[0], at+match[1]; string(data[start:at]) != cdataStart {
				return start, max(at, start+1), true
			}
		}
	}, err
}

func (f *xmlFramer) gap(data []byte, atEnd bool) (int, bool) {
	start, end, found := f.begin(data, atEnd)
	f.opening = end - start
	return start, found
}

func (f *xmlFramer) body(data []byte, atEnd bool) (n, terminator int, ended bool, err error) {
	_, end, ended := f.end(data[f.opening:], atEnd)
	n, f.opening = f.opening+end, 0
	switch {
	case ended || !atEnd:
	case f.DropUnclosed:
		err = errNoMore
	default:
		err = fmt.Errorf("a record starts with %q and has no %q; check --xml-end, and that the file is whole", f.Begin, f.End)
	}
	return n, 0, ended, err
}

func (f *xmlFramer) explain(tooLong error) error {
	return fmt.Errorf("found no %q, so %w", f.End, tooLong)
}

// endMarkIsSure reports whether no record is open after an end mark, whatever came
// before. That is so unless it can share bytes with another mark.
func (o Options) endMarkIsSure(file File) bool {
	begin, end := o.asStored(file, o.Begin), o.asStored(file, o.End)
	return !o.MarksAreRegexps && !strings.Contains(begin, end) && !strings.Contains(end, begin) &&
		!runsInto(begin, end) && !runsInto(end, begin) && !runsInto(end, end)
}

// runsInto reports whether b can start within a, after a's first byte.
func runsInto(a, b string) bool {
	for i := 1; i < len(a); i++ {
		if strings.HasPrefix(b, a[i:]) {
			return true
		}
	}
	return false
}

func readXML(r Reader, split Split, in *span, out *record.Writer) (Stats, error) {
	f, err := frameXML(r, &split, in)
	if err != nil {
		return Stats{}, err
	}
	p := r.newParser(split, f, func(offset int64, content []byte) error {
		if r.RecordIsKey {
			return out.Pair(offset, writable.Value{Content: content}, writable.Value{})
		}
		return out.Record(offset, writable.Value{Content: content})
	})
	if split.File.Codec != "" && !split.isWhole() && !split.Exact {
		// There is no looking back in bzip2, so its splits meet at end marks.
		return p.run(func(begin func(int64) io.Writer) error {
			return r.scanText(newTerminator(r.asStored(split.File, r.End)), in, begin)
		})
	}
	p.from, p.to = in.start, in.end()
	if in.aligned {
		return p.runOn(in)
	}
	// Only the text before a begin mark tells whether it is nested in a record.
	begin, end := r.asStored(split.File, r.Begin), r.asStored(split.File, r.End)
	mark, err := findMark(in, begin)
	if err != nil || mark == unbounded {
		return Stats{}, err
	}
	from, err := afterLastMark(in.file, end, mark)
	if err != nil {
		return Stats{}, err
	}
	return p.runOn(in.seek(from))
}

// findMark returns the offset of the first mark that starts in a span's own bytes, or unbounded.
func findMark(in *span, mark string) (int64, error) {
	s := newScanner(in, terminator{delimiter: []byte(mark)})
	defer s.free()
	anchor, err := s.copyThrough(io.Discard, func() int64 { return 0 }, in.owned)
	if err != nil || anchor >= in.owned() {
		return unbounded, err
	}
	return in.start + anchor, nil
}

// afterLastMark returns the end of the last mark before an offset, or 0.
func afterLastMark(file io.ReaderAt, mark string, before int64) (int64, error) {
	buffer := make([]byte, 4*MaxDelimiter)
	for {
		from := max(0, before-int64(len(buffer)))
		data := buffer[:before-from]
		if _, err := file.ReadAt(data, from); err != nil {
			return 0, err
		}
		if i := bytes.LastIndex(data, []byte(mark)); i >= 0 {
			return from + int64(i+len(mark)), nil
		}
		if from == 0 {
			return 0, nil
		}
		before = from + int64(len(mark)-1)
	}
}
