package shuffle

import (
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/keyfield"
	"github.com/mrstream/mrstream/internal/shuffle/order"
)

// A packing is how a record is divided into a sort key and a value, so that its key is stored once.
type packing uint8

const (
	// wholeValue is for sort keys from which no part of the record can be had back.
	wholeValue packing = iota
	// keyPrefix is for records that start with their sort key. The value is what follows.
	keyPrefix
	// lineRest makes the value the line's rest, as package order has it, if worthCutting.
	lineRest
	// pickedRest may leave out of the value the text that the sort key starts with.
	pickedRest
	// textPairRest makes the value what follows the key on a pair's line.
	textPairRest
	// binaryPairRest makes the value the length of the key's framing (1 byte), that framing,
	// and what follows the key, less any start of an aggregate's value that the sort key holds.
	binaryPairRest
)

func (s Spec) packing() packing {
	ordered := len(s.OrderFields.List) > 0
	switch framing := s.Wire.Framing; {
	case s.IsRandom():
	case s.Picks():
		return pickedRest
	case framing == record.Lines && s.Order.IsFirstField():
		return keyPrefix
	case framing == record.Lines:
		return lineRest
	case framing == record.Pairs && s.KeyClass == writable.Text && s.sortsByContent():
		return keyPrefix
	case s.Aggregates && ordered:
	case framing == record.Pairs && s.KeyClass == writable.Text && ordered && s.Wire.Separator != "":
		return textPairRest
	case !s.Wire.IsText() && (s.sortsByContent() || s.Aggregates || ordered):
		return binaryPairRest
	}
	return wholeValue
}

// worthCutting is false where the key is so small a part of a record that a second copy costs
// less than putting the record together again. What is left of a record is worth cutting too,
// so this also tells a line's rest from a whole line.
func worthCutting(keyLength, recordLength int) bool { return 8*keyLength >= recordLength }

// wholeMark starts the value of a pair that is stored whole in spite of its packing. Every other
// value starts with the separator or a small length.
func (s *Spec) wholeMark() byte {
	if s.Wire.IsText() {
		return ^s.Wire.Separator[0]
	}
	return 0xff
}

// An Unpacker makes records of sort keys and values again.
type Unpacker struct {
	packing    packing
	aggregates bool
	mayBeWhole bool
	wholeMark  byte
	lines      *order.Encoder
	ranges     *keyfield.Encoder // nil unless ranges order the keys

	short []byte
	long  *memory.Buffer
}

// NewUnpacker returns an unpacker, which needs a Free at the end.
func NewUnpacker(spec Spec, room *memory.Room) *Unpacker {
	u := &Unpacker{
		packing: spec.packing(), aggregates: spec.Aggregates,
		lines: order.NewEncoder(spec.Order), ranges: spec.rangeEncoder(), long: room.NewBuffer(0),
	}
	if u.packing == textPairRest || u.packing == binaryPairRest || u.packing == keyPrefix && spec.CombineByPartition {
		u.mayBeWhole, u.wholeMark = true, spec.wholeMark()
	}
	return u
}

// Free releases the unpacker's memory.
func (u *Unpacker) Free() { u.long.Free() }

// pieces returns a record in two pieces, which last until the next call. A head is a start of
// the key, or else has room behind it for the tail.
func (u *Unpacker) pieces(key, value []byte) (head, tail []byte, err error) {
	switch {
	case u.mayBeWhole && value[0] == u.wholeMark:
		return nil, value[1:], nil
	case u.packing == keyPrefix:
		return key, value, nil
	case u.packing == pickedRest:
		return u.restorePicked(key, value)
	case u.packing == wholeValue, u.packing == lineRest && !worthCutting(len(key), len(value)):
		return nil, value, nil
	case u.packing == lineRest:
		if head, ok := u.lines.RestoreInPlace(key, value); ok {
			return head, value, nil
		}
	}
	head, err = u.room(u.lines.MaxLineLen(key, value))
	switch {
	case err != nil:
		return nil, nil, err
	case u.packing == lineRest:
		head, tail = u.lines.Restore(head, key, value)
		return head, tail, nil
	case u.packing == binaryPairRest:
		framed := 1 + int(value[0])
		head, value = append(head, value[1:framed]...), value[framed:]
	}
	switch {
	case u.ranges != nil:
		head = u.ranges.AppendKey(head, key)
	case u.aggregates:
		end := order.ColumnEnd(key, false)
		head = append(order.AppendField(head, key[:end], false), value[:record.ClassedHeader]...)
		head, value = append(head, key[end+1:]...), value[record.ClassedHeader:]
	default:
		head = append(head, key...)
	}
	return head, value, nil
}

// Record returns a record in one piece, which lasts until the next call.
func (u *Unpacker) Record(key, value []byte) ([]byte, error) {
	head, tail, err := u.pieces(key, value)
	if err != nil || len(head) == 0 {
		return tail, err
	}
	if len(key) == 0 || &head[0] != &key[0] {
		return append(head, tail...), nil
	}
	if joined := head[:min(len(head)+len(tail), cap(head))]; len(joined) > len(head) && &joined[len(head)] == &tail[0] {
		return joined, nil // A long record lies in one piece already.
	}
	room, err := u.room(len(head) + len(tail))
	if err != nil {
		return nil, err
	}
	return append(append(room, head...), tail...), nil
}

// room returns an empty slice with at least that capacity.
func (u *Unpacker) room(size int) ([]byte, error) {
	if size <= cap(u.short) {
		return u.short, nil
	}
	if size <= longRecord {
		u.short = make([]byte, 0, min(2*size, longRecord))
		return u.short, nil
	}
	err := u.long.Reserve(size)
	return u.long.Bytes(), err
}
