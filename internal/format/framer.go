package format

import (
	"bytes"
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
)

// A framer finds the edges of one format's records, for reading and for cutting alike.
// It is offered a stream in pieces. Bytes that it leaves, never more than a few KiB,
// start the next piece.
type framer interface {
	// gap returns how many bytes belong to no record, and whether one starts after them.
	gap(data []byte, atEnd bool) (n int, found bool)
	// body returns how many bytes continue the record. If it has ended, as it must
	// atEnd, the last terminator of them are not its content.
	body(data []byte, atEnd bool) (n, terminator int, ended bool, err error)
}

// gapless is for formats in which each record starts where the last one ended.
type gapless struct{}

func (gapless) gap(data []byte, _ bool) (int, bool) { return 0, len(data) > 0 }

// errNoMore ends reading early and well.
var errNoMore = errors.New("no more records")

// tooLong words the error for a record over the limit, whose cause may be a missing end.
func tooLong(f framer, limits record.Limits, start []byte) error {
	err := limits.TooLong(start)
	if f, ok := f.(interface{ explain(error) error }); ok {
		return f.explain(err)
	}
	return err
}

// A parser gathers the records that a framer finds, and holds them to the limits.
type parser struct {
	Reader
	split  Split
	framer framer
	visit  func(offset int64, content []byte) error
	// visitLines, if set, takes the records that the framer can leap over, with their LFs.
	visitLines func(lines []byte) error
	// Only records that start in [from, to) are visited.
	from, to int64
	// lines end in LF, so a CR before the terminator is part of it.
	lines bool
	// withLF turns each CRLF within a record into LF.
	withLF bool

	offset   int64 // of the data's first byte
	start    int64 // of the record
	open     bool  // the data starts inside a record
	scanned  int   // how much of the data the framer has seen
	dropping bool
	skipped  int64
	scratch  *memory.Buffer
}

func (r Reader) newParser(split Split, f framer, visit func(offset int64, content []byte) error) *parser {
	return &parser{Reader: r, split: split, framer: f, visit: visit, to: unbounded, withLF: r.dropsCR()}
}

// pieceSize keeps ordinary records from passing for long ones, as a Carry holds a whole write.
const pieceSize = 48 << 10

// run parses what feed writes. Feed first calls begin with the offset of its first byte.
func (p *parser) run(feed func(begin func(offset int64) io.Writer) error) (Stats, error) {
	carry := record.NewCarry(p.Room, p.Limits, p.parse)
	defer carry.Free()
	p.scratch = p.Room.NewBuffer(p.Limits.Max)
	defer p.scratch.Free()
	err := feed(func(offset int64) io.Writer {
		p.offset = offset
		return record.WriterFunc(func(data []byte) (err error) {
			for n := 0; len(data) > 0 && err == nil; data = data[n:] {
				n, err = carry.Write(data[:min(len(data), pieceSize)])
			}
			return err
		})
	})
	if err == nil {
		err = carry.Finish()
	}
	if errors.Is(err, errNoMore) {
		err = nil
	}
	return Stats{Skipped: p.skipped}, err
}

// runOn parses a span that starts between records.
func (p *parser) runOn(in *span) (Stats, error) {
	return p.run(func(begin func(int64) io.Writer) error {
		buffer := memory.TakeBlock()
		defer memory.ReturnBlock(buffer)
		_, err := io.CopyBuffer(begin(in.start), in, buffer)
		return err
	})
}

func (p *parser) parse(data []byte, atEnd bool) (used int, err error) {
	defer func() { p.offset += int64(used) }()
	for {
		if !p.open && p.visitLines != nil {
			// No record of these can be over the limit.
			lines := data[used:min(len(data), used+min(p.Limits.Max, 2*pieceSize))]
			lines = lines[:p.framer.(leaper).leap(lines)]
			used += len(lines)
			if err := p.deliver(lines, func(_ int64, lines []byte) error { return p.visitLines(lines) }); err != nil {
				return used, err
			}
		}
		if !p.open {
			n, found := p.framer.gap(data[used:], atEnd)
			used += n
			if p.start = p.offset + int64(used); p.start >= p.to {
				return used, errNoMore
			}
			if !found {
				return used, nil
			}
			p.open, p.dropping = true, p.start < p.from
		}
		n, terminator, ended, err := p.framer.body(data[used+p.scanned:], atEnd)
		if err != nil {
			return used, p.split.faultAt(p.start, err)
		}
		p.scanned += n
		content := data[used : used+p.scanned-terminator]
		// Until the record ends, its last CR may yet turn out to be that of a CRLF.
		if p.lines && p.withLF && (terminator > 0 || !ended) {
			content = bytes.TrimSuffix(content, []byte{'\r'})
		}
		if err = p.checkLength(content); err == nil && ended && !p.dropping {
			err = p.deliver(content, p.visit)
		}
		if ended || p.dropping {
			used, p.scanned = used+p.scanned, 0
		}
		if p.open = !ended; p.open || err != nil {
			return used, err
		}
	}
}

func (p *parser) checkLength(content []byte) error {
	dropped := p.DropFrom > 0 && p.scanned >= p.DropFrom
	switch {
	case p.dropping || !dropped && len(content) <= p.Limits.Max:
	case dropped || p.Limits.Skip:
		p.dropping = true
		p.skipped++
	default:
		return p.split.faultAt(p.start, tooLong(p.framer, p.Limits, content))
	}
	return nil
}

func (p *parser) deliver(content []byte, visit func(offset int64, content []byte) error) error {
	if !p.withLF || !bytes.Contains(content, []byte("\r\n")) {
		return visit(p.start, content)
	}
	defer p.scratch.Reset()
	if err := p.scratch.Reserve(len(content)); err != nil {
		return err
	}
	return visit(p.start, appendWithLF(p.scratch.Bytes(), content))
}

func appendWithLF(dst, content []byte) []byte {
	for {
		line, rest, found := bytes.Cut(content, []byte("\r\n"))
		if dst = append(dst, line...); !found {
			return dst
		}
		dst, content = append(dst, '\n'), rest
	}
}
