package memory

import (
	"context"
	"sync"
)

// A Gate lets one task at a time hold records too long for its share of the
// budget, so that a job pays for its longest record once and not once per task.
type Gate chan struct{}

// NewGate returns an open gate.
func NewGate() Gate { return make(Gate, 1) }

// Room is one task's right to hold long records. All buffers of a task pass the
// gate together: were its input and output to queue apart, two tasks could each
// wait for the other through their scripts' pipes.
type Room struct {
	ctx  context.Context
	gate Gate
	free int

	mu      sync.Mutex
	holders int
}

// NewRoom returns a room in which a buffer may hold free bytes without passing the gate.
func NewRoom(ctx context.Context, gate Gate, free int) *Room {
	return &Room{ctx: ctx, gate: gate, free: free}
}

// Exceeds reports whether holding so many bytes takes passing the gate.
func (r *Room) Exceeds(size int) bool { return size > r.free }

// Enter waits until no other task is past the gate. Each success needs a Leave.
func (r *Room) Enter() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.holders == 0 {
		select {
		case r.gate <- struct{}{}:
		case <-r.ctx.Done():
			return context.Cause(r.ctx)
		}
	}
	r.holders++
	return nil
}

// Leave undoes one Enter.
func (r *Room) Leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.holders--; r.holders == 0 {
		<-r.gate
	}
}

// A Buffer gathers a record of unknown length. It grows without leaving garbage,
// and gives a long record's memory back as soon as the record is discarded.
type Buffer struct {
	room    *Room
	ceiling int
	bytes   []byte
	slab    []byte
	entered bool
}

// heapLimit is the size up to which growing by copying is cheaper than a slab.
const heapLimit = 64 << 10

// NewBuffer returns a buffer that is expected to stay under ceiling bytes.
func (r *Room) NewBuffer(ceiling int) *Buffer {
	if len(processLimits()) > 0 {
		ceiling = 0 // Untouched pages count against those, so the buffer grows in steps.
	}
	return &Buffer{room: r, ceiling: ceiling}
}

// Bytes returns the content, which is valid until the buffer next changes.
func (b *Buffer) Bytes() []byte { return b.bytes }

// Len returns the content's length.
func (b *Buffer) Len() int { return len(b.bytes) }

// Append adds p to the content.
func (b *Buffer) Append(p []byte) error {
	if err := b.Reserve(len(p)); err != nil {
		return err
	}
	b.bytes = append(b.bytes, p...)
	return nil
}

// Reserve makes sure that n bytes can be appended to Bytes in place.
func (b *Buffer) Reserve(n int) error {
	need := len(b.bytes) + n
	if b.room.Exceeds(need) && !b.entered {
		if err := b.room.Enter(); err != nil {
			return err
		}
		b.entered = true
	}
	switch {
	case need <= cap(b.bytes):
	case need <= heapLimit:
		b.bytes = append(make([]byte, 0, min(2*need, heapLimit)), b.bytes...)
	default:
		slab, err := allocSparse(max(b.ceiling, 2*need))
		if err != nil {
			return err
		}
		b.bytes = append(slab[:0], b.bytes...)
		Free(b.slab)
		b.slab = slab
	}
	return nil
}

// Discard drops the first n bytes of the content.
func (b *Buffer) Discard(n int) {
	rest := b.bytes[n:]
	if b.entered && len(rest) <= min(b.room.free, heapLimit) {
		kept := append([]byte(nil), rest...)
		b.Free()
		b.bytes = kept
	} else if n > 0 {
		b.bytes = b.bytes[:copy(b.bytes, rest)]
	}
}

// Reset empties the buffer.
func (b *Buffer) Reset() { b.Discard(len(b.bytes)) }

// Free empties the buffer and releases its memory. It can be used again.
func (b *Buffer) Free() {
	Free(b.slab)
	b.bytes, b.slab = nil, nil
	if b.entered {
		b.entered = false
		b.room.Leave()
	}
}
