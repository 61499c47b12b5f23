package shuffle

import (
	"cmp"
	"io"

	"github.com/mrstream/mrstream/internal/memory"
)

// A Renderer writes sorted records as the bytes that a reducer or combiner reads.
type Renderer struct {
	counts      *Counts
	behind      *writeBehind
	out         io.Writer
	keyIsPrefix bool
	mayBeWhole  bool
	wholeMark   byte
	block       []byte
	pending     []byte
	written     int64
}

// NewRenderer returns a renderer, which needs a Finish at the end. Counts may be nil.
func NewRenderer(spec Spec, out io.Writer, counts *Counts) *Renderer {
	r := &Renderer{counts: counts, out: out, keyIsPrefix: spec.KeyIsPrefix(), block: memory.TakeBlock()}
	r.pending = r.block[:0]
	if r.keyIsPrefix && spec.CombineByPartition {
		r.mayBeWhole, r.wholeMark = true, spec.wholeMark()
	}
	return r
}

// Visit is a sortspill.Visit.
func (r *Renderer) Visit(key, value []byte, count int, newKey bool) error {
	if r.counts != nil {
		r.counts.Add(key, value, count, newKey)
	}
	if !r.keyIsPrefix {
		key = nil
	} else if r.mayBeWhole && value[0] == r.wholeMark {
		key, value = nil, value[1:]
	}
	size := len(key) + len(value)
	if count == 1 && size <= cap(r.pending)-len(r.pending) {
		r.pending = append(append(r.pending, key...), value...)
		return nil
	}
	for count > 0 && size > 0 {
		fit := min(count, (cap(r.pending)-len(r.pending))/size)
		if fit > 0 {
			r.repeat(key, value, fit)
			count -= fit
			continue
		}
		err := r.flush()
		if size > cap(r.pending) {
			count--
			err = cmp.Or(err, r.catchUp()) // A long record is written from where it lies.
			for _, piece := range [][]byte{key, value} {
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

// repeat appends a record count times, by doubling.
func (r *Renderer) repeat(key, value []byte, count int) {
	start := len(r.pending)
	r.pending = append(append(r.pending, key...), value...)
	all := r.pending[start : start+count*(len(key)+len(value))]
	for done := len(key) + len(value); done < len(all); {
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
	err = cmp.Or(err, r.catchUp())
	memory.ReturnBlock(r.block)
	return err
}

func (r *Renderer) flush() (err error) {
	if r.behind != nil && len(r.pending) > 0 {
		r.written += int64(len(r.pending))
		r.pending, err = r.behind.exchange(r.pending)
		return err
	}
	err = r.write(r.pending)
	r.pending = r.pending[:0]
	return err
}

func (r *Renderer) write(p []byte) (err error) {
	if r.written += int64(len(p)); len(p) > 0 {
		_, err = r.out.Write(p)
	}
	return err
}
