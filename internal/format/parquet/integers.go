package parquet

import "encoding/binary"

// batchSize is how many levels, indexes or integers are decoded at once.
const batchSize = 128

// unpack fills dst with values of a width of up to 64 bits, which start at the low bit of each
// byte. It returns how many there were, which is fewer only at the window's end.
func unpack[T uint32 | uint64](dst []T, from *window, width int) int {
	size := (len(dst)*width + 7) / 8
	if int64(size) > from.remaining() {
		size = int(from.remaining())
		if dst = dst[:size*8/width]; len(dst) == 0 {
			from.at.damaged("it ends too soon")
		}
	}
	packed := from.take(size)
	const slack = 9 // lets every value be read as a whole word and a byte
	if cap(packed) < size+slack {
		packed = append(make([]byte, 0, batchSize*8+slack), packed...)
	}
	packed, mask := packed[:size+slack], uint64(1)<<width-1
	for i := range dst {
		at, shift := uint(i*width)/8, uint(i*width)%8
		value := binary.LittleEndian.Uint64(packed[at:]) >> shift
		if width > 56 {
			value |= uint64(packed[at+8]) << (64 - shift)
		}
		dst[i] = T(value & mask)
	}
	return len(dst)
}

// A hybrid decodes Parquet's mix of repeated and bit-packed runs.
type hybrid struct {
	// ready is the part of batch that has yet to be returned.
	ready []uint32
	from  *window
	width int
	// left counts the rest of the current run. If that is not packed, it repeats value.
	left   uint64
	packed bool
	value  uint32
	batch  [batchSize]uint32
}

func (h *hybrid) start(from *window, width int) {
	if width > 32 {
		from.at.damaged("it states %d bits for each value", width)
	}
	h.ready, h.from, h.width, h.left = nil, from, width, 0
}

func (h *hybrid) next() uint32 {
	if len(h.ready) == 0 {
		h.refill()
	}
	value := h.ready[0]
	h.ready = h.ready[1:]
	return value
}

func (h *hybrid) refill() {
	for h.left == 0 {
		header := h.from.uvarint()
		if h.left, h.packed = header>>1, header&1 == 1; h.packed {
			h.left *= 8
			continue
		}
		h.value = 0
		for i, b := range h.from.take((h.width + 7) / 8) {
			h.value |= uint32(b) << (8 * i)
		}
	}
	h.ready = h.batch[:min(h.left, batchSize)]
	if h.packed {
		h.ready = h.ready[:unpack(h.ready, h.from, h.width)]
	} else {
		for i := range h.ready {
			h.ready[i] = h.value
		}
	}
	h.left -= uint64(len(h.ready))
}

// A delta decodes DELTA_BINARY_PACKED: blocks of differences, in miniblocks of one width each.
type delta struct {
	ready []uint64
	from  *window
	// left counts the values that have yet to be decoded, and inMini those of the current miniblock.
	left, inMini uint64
	perMini      uint64
	last, least  uint64
	// widths has those of a block's miniblocks, and mini is the next one's index.
	widths []byte
	mini   int
	batch  [batchSize]uint64
}

func (d *delta) start(from *window) {
	const mostMinis = 256
	perBlock, minis := from.uvarint(), from.uvarint()
	if minis == 0 || minis > mostMinis || perBlock == 0 || perBlock > 1<<30 || perBlock%(8*minis) != 0 {
		from.at.damaged("it states blocks of %d values in %d parts", perBlock, minis)
	}
	d.from, d.perMini, d.inMini = from, perBlock/minis, 0
	d.widths, d.mini = append(d.widths[:0], make([]byte, minis)...), int(minis)
	d.left, d.last = from.uvarint(), uint64(from.varint())
	d.ready, d.batch[0] = d.batch[:min(d.left, 1)], d.last
	d.left -= uint64(len(d.ready))
}

// count returns how many values are still to come.
func (d *delta) count() uint64 { return d.left + uint64(len(d.ready)) }

func (d *delta) next() uint64 {
	if len(d.ready) == 0 {
		d.refill()
	}
	value := d.ready[0]
	d.ready = d.ready[1:]
	return value
}

func (d *delta) refill() {
	if d.left == 0 {
		d.from.at.damaged("it has too few values")
	}
	if d.inMini == 0 {
		if d.mini == len(d.widths) {
			d.least, d.mini = uint64(d.from.varint()), 0
			copy(d.widths, d.from.take(len(d.widths)))
		}
		d.inMini = d.perMini
		d.mini++
	}
	width := int(d.widths[d.mini-1])
	if width > 64 {
		d.from.at.damaged("it states %d bits for each value", width)
	}
	n := uint64(unpack(d.batch[:min(d.inMini, batchSize)], d.from, width))
	d.inMini -= n
	d.ready = d.batch[:min(n, d.left)]
	d.left -= uint64(len(d.ready))
	for i, difference := range d.ready {
		d.last += d.least + difference
		d.ready[i] = d.last
	}
}

// finish moves past the padding of the last miniblock.
func (d *delta) finish() {
	if d.inMini > 0 {
		d.from.skip(min(int64(d.inMini)*int64(d.widths[d.mini-1])/8, d.from.remaining()))
	}
}
