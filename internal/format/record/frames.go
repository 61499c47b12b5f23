package record

import (
	"encoding/binary"
	"fmt"

	"github.com/mrstream/mrstream/internal/format/writable"
)

// A walker finds the end of one binary record after another. It looks at each byte
// once however the stream is cut, and holds none.
type walker struct {
	// open counts the items yet to start in the record, then in each container that is
	// open inside it. It is empty between records.
	open []int
	// body is what remains of the current item, and size is the record's length up to its end.
	body, size int
}

// step passes over one item's head or body. It uses nothing if data is too short for either.
func (k *walker) step(framing Framing, data []byte) (used int, err error) {
	if len(k.open) == 0 {
		k.open, k.size = append(k.open, 2), 0
	}
	switch left := &k.open[len(k.open)-1]; {
	case k.body > 0:
	case *left == writable.UntilEnd && data[0] == writable.EndOfList:
		*left, k.body = 0, 1
		k.size++
	default:
		size, items, err := itemHead(framing, data, len(k.open)-1)
		if size == 0 {
			return 0, err
		}
		if *left != writable.UntilEnd {
			*left--
		}
		if k.body, k.size = size, k.size+size; items != 0 {
			k.open = append(k.open, items)
		}
	}
	used = min(k.body, len(data))
	k.body -= used
	for k.body == 0 && len(k.open) > 0 && k.open[len(k.open)-1] == 0 {
		k.open = k.open[:len(k.open)-1]
	}
	return used, nil
}

// leastSize returns the least that the record's length can turn out to be.
func (k *walker) leastSize() int {
	if len(k.open) < 2 {
		return k.size
	}
	return k.size + max(k.open[len(k.open)-1], 0)
}

// itemHead is writable.TypedHead for any binary framing.
func itemHead(framing Framing, data []byte, depth int) (size, items int, err error) {
	if framing == TypedBytes {
		return writable.TypedHead(data, depth)
	}
	header := framing.header()
	if len(data) < header {
		return 0, 0, nil
	}
	length := int(int32(binary.BigEndian.Uint32(data[header-4:])))
	if length < 0 {
		return 0, 0, fmt.Errorf("negative length %d", length)
	}
	return header + length, 0, nil
}

// ClassedHeader is the length of the class and the length before each half of a Classed pair.
const ClassedHeader = 5

// header returns the bytes before a key or value that don't count toward the record limit.
func (f Framing) header() int {
	switch f {
	case RawBytes:
		return 4
	case Classed:
		return ClassedHeader
	}
	return 0
}

const framingHint = "is the script printing the binary framing that --io names?"

// cutFrames checks each length field before the bytes it announces are gathered.
// The data starts with the open record, or with the rest of one that is being skipped.
func (s *Splitter) cutFrames(data []byte, atEnd bool) (used int, err error) {
	framing, emitted := s.wire.Framing, 0
	at, limit := s.walked, s.limits.Max+2*framing.header()
	for at < len(data) {
		n, err := s.frames.step(framing, data[at:])
		if err != nil {
			return used, Faultf("binary record %d is malformed: %w; %s", s.Records+s.Skipped+1, err, framingHint)
		}
		if n == 0 {
			break
		}
		at += n
		ended := len(s.frames.open) == 0
		if !s.skipping && s.frames.leastSize() > limit {
			if !s.limits.Skip {
				return used, Faultf("%w; if the length is nonsense, %s", s.limits.TooLong(data[used:]), framingHint)
			}
			if err := s.emit(data[emitted:used]); err != nil {
				return used, err
			}
			s.skipping = true
		}
		switch {
		case s.skipping:
			if used, emitted, s.skipping = at, at, !ended; ended {
				s.Skipped++
			}
		case ended:
			used = at
			s.Records++
		}
	}
	s.walked = at - used
	if err := s.emit(data[emitted:used]); err != nil {
		return used, err
	}
	if atEnd && len(s.frames.open) > 0 {
		return used, Faultf("binary record %d is cut short; %s", s.Records+s.Skipped+1, framingHint)
	}
	return used, nil
}
