package codec

import (
	"bytes"
	"cmp"
	"io"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/system/bug"
)

const (
	// mostDecoding members at once give more bytes than one reader can take.
	mostDecoding = 8
	// A batch takes members until it has usualBatch bytes, to be worth a goroutine.
	usualBatch   = 1 * mib
	largestBatch = 128 * mib
	// batchOverhead is what a batch's decoder holds, and outputSlack what it may write past its output.
	batchOverhead = zstdOverhead
	outputSlack   = 4 * kib
)

// A batchDecoder is a decoder whose members may tell their lengths without being decoded.
type batchDecoder interface {
	// measure passes the next member to take, section by section: its length in src, and the most
	// that it decodes to. It reports whether the member was whole, and all of it was taken.
	// It leaves alone a member that would need more than memory to be streamed.
	measure(src *source, memory int64, take func(packed int, plain int64) bool) bool
	// decodeAll appends whole members to plain, and fails rather than exceed its capacity.
	decodeAll(packed, plain []byte) ([]byte, error)
}

// A batch is neighbouring members, which one goroutine decodes.
type batch struct {
	decoder batchDecoder
	// The slab holds packed, and then plain.
	slab, packed, plain []byte
	// offset is that of packed in the file. Its first whole bytes are whole members, which decode to at most bound.
	offset int64
	whole  int
	bound  int64

	done chan struct{}
	err  error // set before done is closed
}

// ahead decodes the members that follow side by side. It reports no error itself: whatever it cannot
// decode goes back to the source, and is streamed as if it had never been looked at.
type ahead struct {
	codec *Codec
	src   *source
	cores int
	// The file's need for memory leaves room for so many batches, of that size.
	batches, size int

	queue   []*batch // in file order
	current *batch   // the one being read
	unused  []*batch
	// stopped is set once a member could not be queued.
	stopped bool
	again   rereader
}

// DecodeAhead lets the reader decode bgzip's members and zstd's frames on so many cores, in the
// memory that streaming leaves unused. It then reads far ahead, so its source should not be one that waits.
func (z *Reader) DecodeAhead(cores int) {
	if _, can := z.decoder.(batchDecoder); can && cores > 1 {
		z.ahead = &ahead{codec: z.codec, src: &z.src, cores: min(cores, mostDecoding)}
	}
}

// start is called after a member of so many plain bytes has been streamed. The next ones are
// likely to be as large, and a file of one member never gets here.
func (a *ahead) start(streamed int64) {
	if streamed == 0 || len(a.again.pieces) > 0 {
		return
	}
	// A parallel compressor's frames hold four windows, and their packed bytes need room too.
	room, wanted := a.room(), 8*a.src.need+batchOverhead
	a.batches = int(min(max(room/wanted, 2), int64(a.cores+2)))
	a.size = int(min(room/int64(a.batches)-batchOverhead, largestBatch))
	a.stopped = false
	if int64(a.size) >= max(streamed+streamed/4, usualBatch) {
		a.fill()
	}
}

// room leaves half of what is spare to a later member that needs more than those so far.
func (a *ahead) room() int64 { return (a.src.memory - a.src.need) / 2 }

// next returns the next batch, decoded, or nil if the source is to be streamed from here.
func (a *ahead) next() *batch {
	if b := a.current; b != nil {
		a.current = nil
		if b.whole < len(b.packed) {
			a.giveBack(b, b.whole)
			return nil
		}
		a.unused = append(a.unused, b)
		a.fill()
	}
	if len(a.queue) == 0 {
		a.freeUnused()
		return nil
	}
	b := a.queue[0]
	a.queue = a.queue[1:]
	<-b.done
	if b.err != nil {
		a.giveBack(b, 0)
		return nil
	}
	a.current = b
	return b
}

func (a *ahead) fill() {
	for !a.stopped && len(a.queue) < a.batches {
		b := a.gather()
		if len(b.packed) == 0 {
			a.unused = append(a.unused, b)
			return
		}
		a.queue, b.done = append(a.queue, b), make(chan struct{})
		go func() {
			defer close(b.done)
			b.err = bug.Catch(b.decode)
		}()
	}
}

func (b *batch) decode() (err error) {
	start := len(b.packed)
	b.plain, err = b.decoder.decodeAll(b.packed[:b.whole], b.slab[start:start:start+int(b.bound)+outputSlack])
	return err
}

// gather moves members from the source to a batch.
func (a *ahead) gather() (b *batch) {
	if last := len(a.unused) - 1; last >= 0 {
		b, a.unused = a.unused[last], a.unused[:last]
	} else {
		b = &batch{decoder: a.codec.newDecoder().(batchDecoder)}
	}
	b.packed, b.offset, b.whole, b.bound = nil, a.src.offset(), 0, 0
	var bound int64
	take := func(packed int, plain int64) bool {
		start, end := len(b.packed), len(b.packed)+packed
		bound += plain
		if int64(end)+bound+outputSlack > int64(a.size) {
			return false
		}
		if b.slab == nil {
			b.slab, _ = memory.Alloc(a.size) // Streaming does without.
		}
		if b.slab == nil {
			return false
		}
		n, err := io.ReadFull(a.src, b.slab[start:end])
		b.packed = b.slab[:start+n]
		return err == nil
	}
	for int64(b.whole)+b.bound < usualBatch {
		a.stopped = !b.decoder.measure(a.src, a.src.memory-a.room(), take)
		if a.stopped {
			break
		}
		b.whole, b.bound = len(b.packed), bound
	}
	return b
}

// giveBack has the source give again what it has given since that place in a batch.
func (a *ahead) giveBack(b *batch, from int) {
	a.again.add(b.packed[from:], b.slab)
	for _, later := range a.queue {
		<-later.done
		a.again.add(later.packed, later.slab)
	}
	a.queue = nil
	a.freeUnused()
	raw := &a.src.raw
	a.again.add(bytes.Clone(a.src.peekUpTo(a.src.Buffered())), nil)
	if a.again.rest == nil {
		a.again.rest = raw.r
	}
	a.again.err = cmp.Or(a.again.err, raw.err)
	*raw = countingReader{r: &a.again, n: b.offset + int64(from)}
	a.src.Reset(raw)
}

func (a *ahead) freeUnused() {
	for _, b := range a.unused {
		memory.Free(b.slab)
	}
	a.unused = nil
}

func (a *ahead) close() {
	for _, b := range a.queue {
		<-b.done
	}
	a.unused = append(a.unused, a.queue...)
	if a.current != nil {
		a.unused = append(a.unused, a.current)
	}
	a.freeUnused()
	for _, piece := range a.again.pieces {
		memory.Free(piece.slab)
	}
}
