package codec

const (
	maxCodeBits   = 20
	shortCodeBits = 10
	maxSymbols    = 258
	noSymbol      = -1
)

// A huffmanCode is canonical: the codes of one length are consecutive numbers, in the
// order of their symbols, and follow on from the shorter ones.
type huffmanCode struct {
	// short has symbol<<4 | length for the bits that start with a short code, and 0 for others.
	short [1 << shortCodeBits]uint16
	// For each length: its first code, its count of codes, and where their symbols start.
	first, count, start [maxCodeBits + 1]int
	symbols             [maxSymbols]uint16
}

// assign takes the length of each symbol's code. Encoders write incomplete and overfull
// codes for tables that they never use, so those are no error here.
func (h *huffmanCode) assign(lengths []uint8) {
	*h = huffmanCode{}
	for _, length := range lengths {
		h.count[length]++
	}
	for length := 2; length <= maxCodeBits; length++ {
		h.first[length] = (h.first[length-1] + h.count[length-1]) << 1
		h.start[length] = h.start[length-1] + h.count[length-1]
	}
	var used [maxCodeBits + 1]int
	for symbol, length := range lengths {
		code := h.first[length] + used[length]
		h.symbols[h.start[length]+used[length]] = uint16(symbol)
		used[length]++
		if length <= shortCodeBits && code < 1<<length {
			spare := shortCodeBits - length
			for i := code << spare; i < (code+1)<<spare; i++ {
				h.short[i] = uint16(symbol)<<4 | uint16(length)
			}
		}
	}
}

// next reads a symbol, or returns noSymbol for bits that are no code.
func (h *huffmanCode) next(r *bitReader) int {
	bits := int(r.peek(maxCodeBits))
	if entry := h.short[bits>>(maxCodeBits-shortCodeBits)]; entry != 0 {
		r.skip(uint(entry & 15))
		return int(entry >> 4)
	}
	for length := shortCodeBits + 1; length <= maxCodeBits; length++ {
		if i := bits>>(maxCodeBits-length) - h.first[length]; 0 <= i && i < h.count[length] {
			r.skip(uint(length))
			return int(h.symbols[h.start[length]+i])
		}
	}
	return noSymbol
}
