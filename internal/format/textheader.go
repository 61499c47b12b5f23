package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/text"
)

// passHeader moves in from a text file's start past the lines that --header-match matches,
// and keeps them in the split as they are stored.
func (r Reader) passHeader(split *Split, in *span) error {
	if r.Multiline.Header == "" {
		return nil
	}
	pattern := regexp.MustCompile(r.Multiline.Header)
	lines := bufio.NewReaderSize(in.Reader, len(record.ByteOrderMark)+record.PatternSight+len("\r\n"))
	var header []byte
	var count int64
	// Blank lines belong to the header only if more of it follows. These count it without them.
	var sureSize, sureCount int64
	for atLineStart := true; ; {
		piece, err := lines.ReadSlice('\n')
		if err != nil && err != io.EOF && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		line := piece
		if header == nil {
			line = bytes.TrimPrefix(line, []byte(record.ByteOrderMark))
		}
		top, _ := lineTop(line, record.PatternSight)
		matches := !atLineStart || pattern.Match(top)
		isBlank := !matches && err == nil && len(bytes.TrimSpace(line)) == 0 && len(header)+len(piece) <= record.MaxHeader
		if len(line) == 0 || !matches && !isBlank {
			in.Reader = io.MultiReader(bytes.NewReader(slices.Concat(header[sureSize:], piece)), lines)
			break
		}
		if header = append(header, piece...); len(header) > record.MaxHeader {
			return &lineError{count + 1, fmt.Errorf("the lines that --header-match matches are longer than %s; see that it matches only the header, or give --whole-files in its place", text.Size(record.MaxHeader))}
		}
		if atLineStart = err == nil; atLineStart {
			count++
		}
		if !isBlank {
			sureSize, sureCount = int64(len(header)), count
		}
	}
	if header, count = header[:sureSize], sureCount; sureSize == 0 {
		header = nil
	}
	if count == 0 && bytes.Count(header, []byte{'\r'}) > 1 {
		return errors.New("it has CRs and no LF, so --header-match would take all of it for one line; turn its CRs into LFs first")
	}
	split.Header, split.LinesBefore, in.start = header, count, int64(len(header))
	return nil
}

// writeTextHeader writes the lines of a split's header, if a mapper or a listing is to have them.
func (r Reader) writeTextHeader(split Split, out *record.Writer) error {
	// The files of one task have the same header, which the first has written.
	if out.Written() > 0 || r.NoMapper && !r.Multiline.KeepsHeader && (!r.Listing || !split.IsFirst()) {
		return nil
	}
	pattern := regexp.MustCompile(r.Multiline.Header)
	lines := bytes.TrimPrefix(split.Header, []byte(record.ByteOrderMark))
	offset := int64(len(split.Header) - len(lines))
	for line := range bytes.Lines(lines) {
		start := offset
		offset += int64(len(line))
		content, _ := lineTop(line, len(line))
		if len(bytes.TrimSpace(content)) == 0 && !pattern.Match(content) {
			continue
		}
		if r.HeaderLine != nil {
			r.HeaderLine()
		}
		if err := writeHeader(out, start, content); err != nil {
			return err
		}
	}
	return nil
}

func textHeader(r Reader, file File) (string, error) {
	split, _, err := r.readTop(file, r.passHeader, 0)
	return string(appendWithLF(nil, bytes.TrimPrefix(split.Header, []byte(record.ByteOrderMark)))), err
}
