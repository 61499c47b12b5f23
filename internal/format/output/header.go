package output

import (
	"bytes"
	"encoding/binary"
	"io"
	"regexp"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/text"
)

// A HeaderRule says which of a task's first lines are a header. The zero rule finds none.
type HeaderRule struct {
	Keep bool `json:",omitempty"`
	// Match is the pattern of the header's lines. Without one, the header is the first row.
	Match string `json:",omitempty"`
}

// A Peeler takes the header off a stream that comes in blocks of whole lines.
type Peeler struct {
	// Lines counts those of the header.
	Lines int64
	// Known, if set, points to the number of header lines, which may grow as long as they come. No
	// pattern is then tried, so a record may look like one.
	Known *int64

	pattern *regexp.Regexp
	row     csvRows
	header  []byte
	done    bool
	found   func(header []byte)
	rest    func(block []byte) error
}

// NewPeeler returns a peeler that calls found once, before it calls rest. A stream without a header gives nil.
func NewPeeler(rule HeaderRule, found func(header []byte), rest func(block []byte) error) *Peeler {
	p := &Peeler{found: found, rest: rest}
	if rule.Match != "" {
		p.pattern = regexp.MustCompile(rule.Match)
	}
	return p
}

// Add takes the next lines.
func (p *Peeler) Add(block []byte) error {
	for !p.done && len(block) > 0 {
		line := block[:bytes.IndexByte(block, '\n')+1]
		if !p.continues(line) {
			p.done = true
			p.found(p.header)
			break
		}
		if len(p.header)+len(line) > record.MaxHeader {
			return record.Faultf("the header is longer than %s; look for a quote that is not closed, or a --header-match that matches too much", text.Size(record.MaxHeader))
		}
		p.header, block = append(p.header, line...), block[len(line):]
		p.Lines++
	}
	if len(block) == 0 {
		return nil
	}
	return p.rest(block)
}

func (p *Peeler) continues(line []byte) bool {
	if p.Lines == 0 {
		line = bytes.TrimPrefix(line, []byte(record.ByteOrderMark))
	}
	if p.Known != nil {
		return p.Lines < *p.Known
	}
	if p.pattern == nil {
		return p.row.starts(line) == (p.Lines == 0)
	}
	line = record.WithoutLineEnd(line)
	return p.pattern.Match(line[:min(len(line), record.PatternSight)])
}

// Finish ends the stream.
func (p *Peeler) Finish() error {
	switch {
	case p.done:
	case p.row.quoted:
		return record.Faultf("the header %s has a quote that is never closed", text.Excerpt(p.header))
	default:
		p.found(p.header)
	}
	return nil
}

// Under a HeaderRule, each part that goes to stdout starts with its header's length and that
// header, neither of them encoded. Only the job can know which task's header is the first.
const headerLength = 4

func announceHeader(w io.Writer, header []byte) error {
	_, err := w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(header))), header...))
	return err
}

// TakeHeader returns a writer for such a part. It calls found with the header, which may be
// empty, and passes the rest on to w.
func TakeHeader(w io.Writer, found func(header []byte) error) io.Writer {
	var start []byte
	taken := false
	return record.WriterFunc(func(p []byte) error {
		if !taken {
			start = append(start, p...)
			if len(start) < headerLength {
				return nil
			}
			end := headerLength + int(binary.BigEndian.Uint32(start))
			if len(start) < end {
				return nil
			}
			if err := found(start[headerLength:end]); err != nil {
				return err
			}
			p, start, taken = start[end:], nil, true
		}
		if len(p) == 0 {
			return nil
		}
		_, err := w.Write(p)
		return err
	})
}

// WriteHeader writes a header as text that the rest of a part can follow.
func (s Spec) WriteHeader(w io.Writer, header []byte) error {
	s.Level = "" // The job does this beside its tasks, where the budget has no room for a large encoder.
	encoder, err := newTextEncoder(s, s.codec(), Task{}, w)
	if err == nil {
		err = encoder.add(header)
	}
	if err != nil {
		return err
	}
	return encoder.finish()
}
