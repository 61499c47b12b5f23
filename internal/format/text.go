package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/writable"
)

const byteOrderMark = "\xef\xbb\xbf"

// terminator returns what ends the file's records. In a file with CRLF line ends,
// each LF of a delimiter stands for one of those.
func (o Options) terminator(file File) terminator {
	switch {
	case o.Delimiter == "":
		t := newTerminator("\n")
		t.loneCR = o.LoneCR
		return t
	case file.CRLF && o.dropsCR():
		return newTerminator(strings.ReplaceAll(o.Delimiter, "\n", "\r\n"))
	}
	return newTerminator(o.Delimiter)
}

// dropsCR reports whether a CRLF within a record is read as LF.
func (o Options) dropsCR() bool {
	return !o.ByName && !o.Verbatim && !strings.Contains(o.Delimiter, "\r")
}

func textChunker(r Reader, file *File, in io.Reader) (chunker, error) {
	return newScanner(in, r.terminator(*file)).chunk, nil
}

// scanText copies the records that a span of text owns, less a byte-order mark.
func (r Reader) scanText(file File, in *span, begin func(offset int64) io.Writer) error {
	s := newScanner(in, r.terminator(file))
	defer s.free()
	if in.start == 0 && !r.Verbatim {
		if err := s.skipPrefix(byteOrderMark); err != nil {
			return err
		}
	}
	return s.copyOwned(in, begin)
}

func readText(r Reader, file File, in *span, out *record.Writer) (Stats, error) {
	switch {
	case r.Delimiter != "":
		var scratch []byte
		return r.eachRecord(file, in, func(offset int64, content []byte) error {
			if r.dropsCR() && bytes.Contains(content, []byte("\r\n")) {
				scratch = appendWithLF(scratch[:0], content)
				content = scratch
			}
			return out.Record(offset, writable.Value{Content: content})
		})
	case out.TakesBlocks() && r.DropFrom == 0:
		return r.copyLines(file, in, out)
	}
	return r.eachRecord(file, in, out.Line)
}

func appendWithLF(dst, content []byte) []byte {
	for line := range bytes.SplitSeq(content, []byte("\r\n")) {
		dst = append(append(dst, line...), '\n')
	}
	return dst[:len(dst)-1]
}

// copyLines is the fast path: lines move in blocks, and are only counted.
func (r Reader) copyLines(file File, in *span, out *record.Writer) (Stats, error) {
	lines := record.NewLineCopier(r.Limits, r.Room, out)
	defer lines.Free()
	ends := &record.LineEnds{Out: lines, LoneCR: r.LoneCR}
	watch := crWatch{Writer: ends}
	if r.Verbatim {
		watch.Writer = lines
	}
	err := r.scanText(file, in, func(int64) io.Writer { return &watch })
	if err == nil {
		err = ends.Finish()
	}
	if err == nil {
		err = lines.Finish()
	}
	out.Records += lines.Records
	return watch.conclude(r, in, lines.Skipped, err)
}

// crWatch notices a file from classic Mac OS, which would read as one line.
type crWatch struct {
	io.Writer
	sawCR, sawLF bool
}

func (c *crWatch) Write(p []byte) (int, error) {
	if !c.sawLF {
		c.sawLF = bytes.IndexByte(p, '\n') >= 0
		c.sawCR = c.sawCR || bytes.IndexByte(p, '\r') >= 0
	}
	return c.Writer.Write(p)
}

func (c *crWatch) conclude(r Reader, in *span, skipped int64, err error) (Stats, error) {
	stats := Stats{Skipped: skipped, OnlyCR: in.start == 0 && c.sawCR && !c.sawLF && !r.LoneCR && r.Delimiter == ""}
	if _, tooLong := errors.AsType[*record.TooLongError](err); tooLong && stats.OnlyCR {
		err = fmt.Errorf(`%w; it has CRs and no LF, so try --record-delimiter '\r'`, err)
	}
	return stats, err
}

// eachRecord visits the records of text one by one, without their terminators.
func (r Reader) eachRecord(file File, in *span, visit func(offset int64, content []byte) error) (Stats, error) {
	p := delimitedParser{Reader: r, terminator: r.terminator(file), visit: visit}
	carry := record.NewCarry(r.Room, r.Limits, p.parse)
	defer carry.Free()
	watch := crWatch{Writer: carry}
	err := r.scanText(file, in, func(offset int64) io.Writer {
		p.offset = offset
		return &watch
	})
	if err == nil {
		err = carry.Finish()
	}
	return watch.conclude(r, in, p.skipped, err)
}

type delimitedParser struct {
	Reader
	terminator terminator
	visit      func(offset int64, content []byte) error

	offset   int64 // of the data's first byte
	searched int   // how much of the data is known to hold no terminator
	dropping bool  // the data starts inside a record that is too long
	skipped  int64
}

func (p *delimitedParser) parse(data []byte, atEnd bool) (used int, err error) {
	defer func() { p.offset += int64(used) }()
	for used < len(data) {
		rest := data[used:]
		start, end := p.terminator.next(rest[p.searched:], atEnd)
		if start < 0 && !atEnd {
			p.searched = max(0, len(rest)-p.terminator.width()+1)
			// One byte more may yet turn out to be the CR of a CRLF.
			if err := p.checkLength(rest[:max(0, p.searched-1)], 0); err != nil || !p.dropping {
				return used, err
			}
			used, p.searched = used+p.searched, 0
			return used, nil
		}
		if start, end = p.searched+start, p.searched+end; start < p.searched {
			start, end = len(rest), len(rest)
		}
		content := rest[:start]
		if p.Delimiter == "" && end > start && p.dropsCR() {
			content = bytes.TrimSuffix(content, []byte{'\r'})
		}
		if err = p.checkLength(content, end-len(content)); err == nil && !p.dropping {
			err = p.visit(p.offset+int64(used), content)
		}
		if err != nil {
			return used, err
		}
		used, p.searched, p.dropping = used+end, 0, false
	}
	return used, nil
}

func (p *delimitedParser) checkLength(content []byte, terminator int) error {
	dropped := p.DropFrom > 0 && len(content)+terminator >= p.DropFrom
	switch {
	case p.dropping || !dropped && len(content) <= p.Limits.Max:
	case dropped || p.Limits.Skip:
		p.dropping = true
		p.skipped++
	default:
		return p.Limits.TooLong(content)
	}
	return nil
}
