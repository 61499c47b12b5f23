package parquet

import (
	"encoding/binary"
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
)

const (
	// matchReach is the farthest that LZ4 can refer back, and that Snappy's writers do.
	matchReach  = 64 << 10
	matchMemory = 2 * matchReach
)

// A matchReader streams one block of Snappy or LZ4, which their libraries decode only whole.
// DuckDB writes such blocks of up to 100 MB. Both are literal bytes and matches of earlier ones.
type matchReader struct {
	page *pageReader
	// element reads what comes next, and sets literal or match.
	element func(*matchReader)
	// size is that of the output, of which left has yet to be made.
	size, left int

	literal, match, distance int
	// token is that of an LZ4 sequence whose match is still to be read, if inSequence.
	token      byte
	inSequence bool
	started    bool

	// history ends with the output that has been made, of which returned bytes have been read.
	history  []byte
	returned int
}

func (r *pageReader) newMatchReader(element func(*matchReader), size int) *matchReader {
	return &matchReader{page: r, element: element, size: size, left: size, history: make([]byte, 0, matchMemory)}
}

func (m *matchReader) Read(p []byte) (int, error) {
	if m.returned == len(m.history) {
		if m.left == 0 {
			return 0, io.EOF
		}
		m.decode()
	}
	n := copy(p, m.history[m.returned:])
	m.returned += n
	return n, nil
}

func (m *matchReader) decode() {
	out := m.history[:copy(m.history, m.history[max(0, len(m.history)-matchReach):])]
	m.returned = len(out)
	for end := min(cap(out), len(out)+m.left); len(out) < end; {
		switch {
		case m.literal > 0:
			taken := m.page.stored.some(int64(min(m.literal, end-len(out))))
			out, m.literal = append(out, m.note(taken)...), m.literal-len(taken)
		case m.match > 0:
			if m.distance == 0 || m.distance > len(out) {
				m.refuseDistance(len(out))
			}
			// A match may overlap its own output, which then doubles with each copy.
			from, n := len(out)-m.distance, min(m.match, end-len(out))
			for stop := len(out) + n; len(out) < stop; {
				out = append(out, out[from:min(len(out), from+stop-len(out))]...)
			}
			m.match -= n
		default:
			m.element(m)
		}
	}
	m.history, m.left = out, m.left-(len(out)-m.returned)
	if m.left == 0 && m.literal+m.match > 0 {
		m.page.at.damaged("it is longer than it states")
	}
}

func (m *matchReader) refuseDistance(held int) {
	if made := m.size - m.left + held - m.returned; m.distance == 0 || m.distance > made {
		m.page.at.damaged("it refers to bytes before its start")
	}
	// Snappy's format allows this, and the page must then be held whole.
	whole := int64(m.size + m.page.header.stored)
	fail(&codec.MemoryError{Need: m.page.budget.limit + whole*m.page.allowanceCost})
}

func (m *matchReader) note(taken []byte) []byte {
	if len(taken) > m.page.body.left {
		m.page.at.damaged("it ends too soon")
	}
	return m.page.body.note(taken)
}

// number reads n bytes, the lowest first.
func (m *matchReader) number(n int) (number int) {
	for i, b := range m.note(m.page.stored.take(n)) {
		number |= int(b) << (8 * i)
	}
	return number
}

func snappyElement(m *matchReader) {
	if !m.started {
		size, n := binary.Uvarint(m.page.stored.peek(binary.MaxVarintLen32))
		if n <= 0 || size != uint64(m.size) {
			m.page.at.damaged("it cannot be decompressed: %v", errOtherSize)
		}
		m.note(m.page.stored.take(n))
		m.started = true
	}
	switch tag := m.number(1); tag & 3 {
	case 0:
		if m.literal = tag>>2 + 1; m.literal > 60 {
			m.literal = m.number(m.literal-60) + 1
		}
	case 1:
		m.match, m.distance = tag>>2&7+4, tag>>5<<8|m.number(1)
	case 2:
		m.match, m.distance = tag>>2+1, m.number(2)
	default:
		m.match, m.distance = tag>>2+1, m.number(4)
	}
}

func lz4Element(m *matchReader) {
	const shortestMatch = 4
	if m.inSequence = !m.inSequence; m.inSequence {
		m.token = byte(m.number(1))
		m.literal = m.lz4Length(m.token >> 4)
	} else {
		m.distance = m.number(2)
		m.match = shortestMatch + m.lz4Length(m.token&15)
	}
}

func (m *matchReader) lz4Length(nibble byte) int {
	length := int(nibble)
	for more := nibble == 15; more; {
		b := m.number(1)
		length, more = length+b, b == 255
	}
	return length
}
