package shuffle

import (
	"io"

	"github.com/mrstream/mrstream/internal/memory"
)

// A Renderer writes sorted records as the bytes that a reducer or combiner reads.
type Renderer struct {
	// Kept counts the records that were among the top ones.
	Kept int64
	// groups is nil unless only the top records of each group are written, of which so many are left.
	groups    *Grouper
	top, left int

	counts *Counts
	out    io.Writer
	// lender is out, if that has a buffer to render into.
	lender   *rangeOutput
	unpacker *Unpacker
	// plain is set if every record is its key and then its value.
	plain   bool
	block   []byte
	pending []byte
	written int64
}

// NewRenderer returns a renderer, which needs a Finish at the end. Counts may be nil.
func NewRenderer(spec Spec, room *memory.Room, out io.Writer, counts *Counts) *Renderer {
	r := &Renderer{counts: counts, out: out, unpacker: NewUnpacker(spec, room), block: memory.TakeBlock()}
	r.pending, r.plain = r.block[:0], r.unpacker.packing == keyPrefix && !r.unpacker.mayBeWhole
	if lender, ok := out.(*rangeOutput); ok {
		r.lender, r.pending = lender, lender.AvailableBuffer()
	}
	if spec.Top > 0 {
		r.groups, r.top = NewGrouper(spec), spec.Top
	}
	return r
}

// Visit is a sortspill.Visit.
func (r *Renderer) Visit(key, value []byte, count int, newKey bool) error {
	head, tail := key, value
	if !r.plain {
		var err error
		if head, tail, err = r.unpacker.pieces(key, value); err != nil {
			return err
		}
	}
	if r.counts != nil {
		r.counts.Add(key, head, tail, count, newKey)
	}
	if r.groups != nil {
		count = r.keepTop(key, count, newKey)
	}
	size := len(head) + len(tail)
	if count == 1 && size <= cap(r.pending)-len(r.pending) {
		r.pending = memory.AppendShort(memory.AppendShort(r.pending, head), tail)
		return nil
	}
	for count > 0 && size > 0 {
		fit := min(count, (cap(r.pending)-len(r.pending))/size)
		if fit > 0 {
			r.repeat(head, tail, fit)
			count -= fit
			continue
		}
		err := r.flush()
		if size > cap(r.pending) {
			count--
			// A long record is written from where it lies.
			for _, piece := range [][]byte{head, tail} {
				if err == nil {
					err = r.write(piece)
				}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keepTop returns how many of a record's copies are among its group's first.
func (r *Renderer) keepTop(key []byte, count int, newKey bool) int {
	if r.groups.Starts(key, newKey) {
		r.left = r.top
	}
	count = min(count, r.left)
	r.left, r.Kept = r.left-count, r.Kept+int64(count)
	return count
}

// Header writes a line before any record.
func (r *Renderer) Header(line []byte) error { return r.write(line) }

// repeat appends a record count times, by doubling.
func (r *Renderer) repeat(head, tail []byte, count int) {
	start := len(r.pending)
	r.pending = append(append(r.pending, head...), tail...)
	all := r.pending[start : start+count*(len(head)+len(tail))]
	for done := len(head) + len(tail); done < len(all); {
		done += copy(all[done:], all[:done])
	}
	r.pending = r.pending[:start+len(all)]
}

// Written returns the bytes rendered so far.
func (r *Renderer) Written() int64 { return r.written + int64(len(r.pending)) }

// Finish writes what is left, unless visiting ended with an error, and releases the renderer.
func (r *Renderer) Finish(err error) error {
	if err == nil {
		err = r.flush()
	}
	memory.ReturnBlock(r.block)
	r.unpacker.Free()
	return err
}

func (r *Renderer) flush() error {
	err := r.write(r.pending)
	r.pending = r.pending[:0]
	return err
}

func (r *Renderer) write(p []byte) (err error) {
	if r.written += int64(len(p)); len(p) > 0 {
		_, err = r.out.Write(p)
	}
	if r.lender != nil {
		r.pending = r.lender.AvailableBuffer()
	}
	return err
}
