package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
)

// terminator returns what ends the file's records of text.
func (o Options) terminator(file File) terminator {
	t := newTerminator(cmp.Or(o.asStored(file, o.Delimiter), "\n"))
	t.loneCR = o.LoneCR && o.Delimiter == ""
	return t
}

// asStored returns a delimiter or mark as it stands in a file. Where lines end in CRLF,
// each LF stands for one of those.
func (o Options) asStored(file File, mark string) string {
	if file.CRLF && o.dropsCR() {
		return strings.ReplaceAll(mark, "\n", "\r\n")
	}
	return mark
}

// dropsCR reports whether a CRLF within a record is read as LF.
func (o Options) dropsCR() bool {
	return !o.ByName && !o.Verbatim && !strings.Contains(o.Delimiter+o.Begin+o.End, "\r")
}

type textFramer struct {
	gapless
	terminator
}

func frameText(r Reader, split *Split, _ *span) (framer, error) {
	return &textFramer{terminator: r.terminator(split.File)}, nil
}

func (f *textFramer) body(data []byte, atEnd bool) (n, terminator int, ended bool, err error) {
	switch start, end := f.next(data, atEnd); {
	case start >= 0:
		return end, end - start, true, nil
	case atEnd:
		return len(data), 0, true, nil
	case f.loneCR:
		return len(bytes.TrimSuffix(data, []byte{'\r'})), 0, false, nil
	}
	return max(0, len(data)-f.width()+1), 0, false, nil
}

func (f *textFramer) leap(data []byte) int {
	if f.overlaps || f.loneCR {
		return 0
	}
	if i := bytes.LastIndex(data, f.delimiter); i >= 0 {
		return i + f.width()
	}
	return 0
}

// scanText copies the records that a span of text owns, less a byte-order mark.
func (r Reader) scanText(t terminator, in *span, begin func(offset int64) io.Writer) error {
	s := newScanner(in, t)
	defer s.free()
	if in.start == 0 && !r.Verbatim {
		if err := s.skipPrefix(record.ByteOrderMark); err != nil {
			return err
		}
	}
	return s.copyOwned(in, begin)
}

func readText(r Reader, split Split, in *span, out *record.Writer) (Stats, error) {
	switch {
	case r.Delimiter != "":
		return r.eachRecord(split, in, func(offset int64, content []byte) error {
			return out.Record(offset, writable.Value{Content: content})
		})
	case out.TakesBlocks() && r.DropFrom == 0:
		return r.copyLines(split, in, out)
	}
	return r.eachRecord(split, in, out.Line)
}

func readKV(r Reader, split Split, in *span, out *record.Writer) (Stats, error) {
	separator := []byte(cmp.Or(r.KeySeparator, "\t"))
	return r.eachRecord(split, in, func(offset int64, content []byte) error {
		key, value, _ := bytes.Cut(content, separator)
		if r.Delimiter != "" {
			return out.Pair(offset, writable.Value{Content: key}, writable.Value{Content: value})
		}
		return out.Fields(offset, key, value)
	})
}

// copyLines is the fast path: lines move in blocks, and are only counted.
func (r Reader) copyLines(split Split, in *span, out *record.Writer) (Stats, error) {
	watch := r.newLineWatch(split)
	lines := record.NewLineCopier(r.Limits, r.Room, record.WriterFunc(func(p []byte) (err error) {
		if in.local != nil && watch.isUnchanged(p) {
			_, err = out.Lend(p, in.local, watch.offset-in.localStart)
		} else {
			_, err = out.Write(p)
		}
		return err
	}))
	defer lines.Free()
	ends := &record.LineEnds{Out: lines, LoneCR: r.LoneCR}
	if watch.Writer = ends; r.Verbatim {
		watch.Writer = lines
	}
	err := r.scanText(r.terminator(split.File), in, func(offset int64) io.Writer {
		watch.offset, watch.lineStart = offset, offset
		return watch
	})
	if err == nil {
		err = ends.Finish()
	}
	if err == nil {
		err = lines.Finish()
	}
	out.Records += lines.Records
	if isTooLong(err) && !out.Failed() {
		err = split.faultAt(watch.lineStart, err)
	}
	return watch.conclude(r, in, Stats{Skipped: lines.Skipped}, err)
}

// eachRecord visits the records of text one by one, without their terminators.
func (r Reader) eachRecord(split Split, in *span, visit func(offset int64, content []byte) error) (Stats, error) {
	return r.parseText(split, &textFramer{terminator: r.terminator(split.File)}, in, visit)
}

func (r Reader) parseText(split Split, f framer, in *span, visit func(offset int64, content []byte) error) (Stats, error) {
	p := r.newParser(split, f, visit)
	p.lines = r.Delimiter == ""
	watch := r.newLineWatch(split)
	stats, err := p.run(func(begin func(int64) io.Writer) error {
		return r.scanText(r.terminator(split.File), in, func(offset int64) io.Writer {
			if r.ByName && in.start == 0 && offset > 0 {
				p.visit = countingMarkIn(visit)
			}
			watch.Writer, watch.offset = begin(offset), offset
			return watch
		})
	})
	return watch.conclude(r, in, stats, err)
}

// countingMarkIn starts the record after a byte-order mark at 0, as Hadoop does.
func countingMarkIn(visit func(offset int64, content []byte) error) func(int64, []byte) error {
	return func(offset int64, content []byte) error {
		if offset == int64(len(record.ByteOrderMark)) {
			offset = 0
		}
		return visit(offset, content)
	}
}

func isTooLong(err error) bool {
	_, is := errors.AsType[*record.TooLongError](err)
	return is
}

// A lineWatch sees what a copy of blocks does not: where a line that is too long
// starts, a file from classic Mac OS, which would read as one line, and CSV's quotes.
type lineWatch struct {
	io.Writer
	max               int
	offset, lineStart int64
	crs               int // before any LF
	sawLF             bool
	quotes            *quoteWatch
	block             []byte // the one at offset, while it is being written
}

func (r Reader) newLineWatch(split Split) *lineWatch {
	w := &lineWatch{max: r.Limits.Max}
	// A Cutter has seen the quotes of its own splits, and those of a whole file do no harm.
	if !split.Exact && !split.isWhole() {
		w.quotes = r.newQuoteWatch(split.File)
	}
	return w
}

// isUnchanged reports whether p is the very block that was read.
func (w *lineWatch) isUnchanged(p []byte) bool {
	return len(p) > 0 && len(p) == len(w.block) && &p[0] == &w.block[0]
}

func (w *lineWatch) Write(p []byte) (int, error) {
	if !w.sawLF {
		w.sawLF = bytes.IndexByte(p, '\n') >= 0
		w.crs += bytes.Count(p, []byte{'\r'})
	}
	w.quotes.scan(p)
	w.block = p
	n, err := w.Writer.Write(p)
	if w.block = nil; err != nil {
		w.passShortLines(p)
		return n, err
	}
	if last := record.LastLF(p); last >= 0 {
		w.lineStart = w.offset + int64(last+1)
	}
	w.offset += int64(len(p))
	return n, nil
}

func (w *lineWatch) passShortLines(p []byte) {
	for line := range bytes.Lines(p) {
		content, whole := bytes.CutSuffix(line, []byte{'\n'})
		content = bytes.TrimSuffix(content, []byte{'\r'})
		if !whole || w.offset+int64(len(content))-w.lineStart > int64(w.max) {
			return
		}
		w.offset += int64(len(line))
		w.lineStart = w.offset
	}
}

func (w *lineWatch) conclude(r Reader, in *span, stats Stats, err error) (Stats, error) {
	w.quotes.settle(in.file, w.offset)
	stats.CSVSign = w.quotes.sign()
	stats.OnlyCR = in.start == 0 && w.crs > 1 && !w.sawLF && !r.LoneCR && r.Delimiter == ""
	if stats.OnlyCR && isTooLong(err) {
		err = fmt.Errorf("%w; %w", err, errOnlyCR)
	}
	return stats, err
}

var errOnlyCR = errors.New(`it has CRs and no LF, so try --record-delimiter '\r'`)
