package format

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/mrstream/mrstream/internal/format/record"
)

// lineTop returns up to sight bytes of data's first line, without its end. It is not sure
// of them if more data could change them.
func lineTop(data []byte, sight int) (top []byte, sure bool) {
	top = data[:min(len(data), sight+len("\r\n"))]
	sure = len(top) == sight+len("\r\n")
	if end := bytes.IndexByte(top, '\n'); end >= 0 {
		top, sure = bytes.TrimSuffix(top[:end], []byte{'\r'}), true
	}
	return top[:min(len(top), sight)], sure
}

// A lineShape is what is remembered of a line that has passed. Its length is without its end.
type lineShape struct {
	first  byte
	length int64
}

func shapeOf(line []byte) lineShape {
	if len(line) == 0 {
		return lineShape{}
	}
	return lineShape{line[0], int64(len(line))}
}

// A lineRule says where the records of several lines meet.
type lineRule struct {
	// ends is asked about every line in turn, and sees sight bytes of the next.
	ends  func(line lineShape, next []byte) bool
	sight int
	// starts is set if the next line alone decides.
	starts func(line []byte) bool
	// most, if set, ends a record at that many lines.
	most int64
	// byLines is set if only the cuts go by the records, and counts and limits by lines.
	byLines bool
}

func startRule(starts func(line []byte) bool, sight int) *lineRule {
	return &lineRule{ends: func(_ lineShape, next []byte) bool { return starts(next) }, sight: sight, starts: starts}
}

// newLineRule returns nil for a file in which every line is a record.
func (o Options) newLineRule(file File) *lineRule {
	switch {
	case o.Multiline.Start != "":
		return startRule(regexp.MustCompile(o.Multiline.Start).Match, record.PatternSight)
	case o.Multiline.Lines > 0:
		return &lineRule{ends: func(lineShape, []byte) bool { return false }, most: int64(o.Multiline.Lines)}
	case file.Layout == FASTA:
		return fastaRule()
	case file.Layout == FASTQ:
		return fastqRule()
	}
	return nil
}

// movesCuts reports whether a text file cannot be cut at every line end.
func (o Options) movesCuts(file File) bool {
	return o.Multiline != Multiline{} || file.Layout.KeepsRecords()
}

func textIsSequential(r Reader, file File) bool {
	return r.Multiline.Lines > 0 || file.Codec != "" && r.movesCuts(file)
}

// A multilineFramer ends a record at the line end at which its rule says so. What stands
// before a file's first start is a record too, so that no line is lost.
type multilineFramer struct {
	gapless
	*lineRule
	// atTop is set while a byte-order mark may come.
	atTop bool
	line  lineShape
	last  byte // of the open line
	// lines counts those of the latest record that have ended.
	lines int64
	// endedShort is set if the input ended before a record had its number of lines.
	endedShort bool
}

func (f *multilineFramer) gap(data []byte, atEnd bool) (int, bool) {
	f.lines = 0
	return f.gapless.gap(data, atEnd)
}

func (f *multilineFramer) body(data []byte, atEnd bool) (n, terminator int, ended bool, err error) {
	if f.atTop {
		if !atEnd && len(data) < len(record.ByteOrderMark) && strings.HasPrefix(record.ByteOrderMark, string(data)) {
			return 0, 0, false, nil
		}
		f.atTop, n = false, len(data)-len(bytes.TrimPrefix(data, []byte(record.ByteOrderMark)))
	}
	for {
		length := bytes.IndexByte(data[n:], '\n')
		if length < 0 {
			f.extendLine(data[n:])
			f.endedShort = atEnd && f.lines+1 < f.most
			return len(data), 0, atEnd, nil
		}
		f.extendLine(data[n : n+length])
		n += length
		next, sure := lineTop(data[n+1:], f.sight)
		isFull := f.lines+1 == f.most
		if !sure && !atEnd && !isFull {
			return n, 0, false, nil // The LF waits, since it may be the record's terminator.
		}
		n++
		line := f.endLine()
		if isFull || atEnd && n == len(data) || f.ends(line, next) {
			f.endedShort = f.lines < f.most
			return n, 1, true, nil
		}
	}
}

func (f *multilineFramer) extendLine(piece []byte) {
	if len(piece) == 0 {
		return
	}
	if f.line.length == 0 {
		f.line.first = piece[0]
	}
	f.line.length += int64(len(piece))
	f.last = piece[len(piece)-1]
}

func (f *multilineFramer) endLine() lineShape {
	line := f.line
	if f.last == '\r' {
		line.length--
	}
	f.line, f.last = lineShape{}, 0
	f.lines++
	return line
}

// leap looks from the end for the last start, which spares matching all other lines.
func (f *multilineFramer) leap(data []byte) int {
	if f.starts == nil || f.atTop {
		return 0
	}
	for end := record.LastLF(data); end >= 0; end = record.LastLF(data[:end]) {
		if top, sure := lineTop(data[end+1:], f.sight); sure && f.starts(top) {
			return end + 1
		}
	}
	return 0
}

func (f *multilineFramer) explain(tooLong error) error {
	if f.starts == nil || f.byLines || f.lines == 0 {
		return tooLong
	}
	return fmt.Errorf("no further line matches --record-start, so %w", tooLong)
}

func frameTextFile(r Reader, split *Split, in *span) (framer, error) {
	if err := r.passHeader(split, in); err != nil {
		return nil, err
	}
	if rule := r.newLineRule(split.File); rule != nil {
		return &multilineFramer{lineRule: rule, atTop: in.start == 0}, nil
	}
	return frameText(r, split, in)
}

// readTextFile moves a split's edges to where the file may be cut, and reads what lies between.
func readTextFile(r Reader, split Split, in *span, out *record.Writer) (_ Stats, err error) {
	switch {
	case split.Exact || !r.movesCuts(split.File):
	case split.isWhole():
		err = r.passHeader(&split, in)
	default:
		err = r.moveEdges(&split, in)
	}
	if err == nil {
		err = r.writeTextHeader(split, out)
	}
	if err != nil {
		return Stats{}, err
	}
	switch {
	case r.Multiline.HasRecords():
		f := &multilineFramer{lineRule: r.newLineRule(split.File)}
		stats, err := r.parseText(split, f, in, out.Lines)
		stats.ShortRecord = f.endedShort
		return stats, err
	case r.Continues != nil && split.File.Layout.KeepsRecords():
		return r.readTellingCuts(split, in, out)
	}
	return readText(r, split, in, out)
}

func (r Reader) readTellingCuts(split Split, in *span, out *record.Writer) (Stats, error) {
	rule := r.newLineRule(split.File)
	var previous lineShape
	return r.eachRecord(split, in, func(offset int64, line []byte) error {
		if !rule.ends(previous, line) {
			r.Continues(offset)
		}
		previous = shapeOf(line)
		return out.Line(offset, line)
	})
}
