package shuffle

import (
	"bytes"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/sortspill"
)

// addTextPairs is addPair for the usual case, lines in and lines out, without taking values apart.
func (in *intake) addTextPairs(block []byte) error {
	spec, separator := &in.Spec, []byte(in.wire.Separator)
	for len(block) > 0 {
		end := bytes.IndexByte(block, '\n')
		key, value := record.CutKey(block[:end], separator, in.wire.KeyFields)
		line, size := block[:end+1], 0
		rejoin := len(key) == end || in.wire.Separator != spec.Wire.Separator
		if rejoin {
			size += len(line) + len(spec.Wire.Separator)
		}
		if !in.sortsByContent {
			size += len(key) + spec.OrderFields.MaxOrderLen(len(key))
		}
		made, err := in.reserve(size)
		if err != nil {
			return err
		}
		if rejoin {
			line = append(append(append(append(made, key...), spec.Wire.Separator...), value...), '\n')
			made = line[len(line):]
		}
		partition, sortKey := sortspill.ByKey, key
		if !in.sortsByContent {
			text := writable.Value{Content: key}
			partition, sortKey = spec.partition(text), in.appendSortKey(made, text, writable.Value{})
		}
		if in.packing != wholeValue {
			line = line[len(key):]
		}
		if err := in.add(partition, sortKey, line); err != nil {
			return err
		}
		block = block[end+1:]
	}
	return nil
}

func (in *intake) addPair(key, value writable.Value) error {
	spec := &in.Spec
	size := len(key.Content) + len(value.Content) + len(spec.Wire.Separator) + 64
	if !in.sortsByContent {
		size += 2*size + spec.OrderFields.MaxOrderLen(len(key.Content))
	}
	made, err := in.reserve(size)
	if err != nil {
		return err
	}
	partition, sortKey := sortspill.ByKey, key.Content
	if !in.sortsByContent {
		partition, sortKey = spec.partition(key), in.appendSortKey(made, key, value)
		made = sortKey[len(sortKey):]
	}
	return in.add(partition, sortKey, in.packPair(made, key, value))
}

// packPair returns a pair's value for the sort, which it makes in room.
func (in *intake) packPair(room []byte, key, value writable.Value) []byte {
	wire := in.Spec.Wire
	inSortKey := key.Class == writable.Text || in.sortsByContent && (key.Class == writable.Bytes || key.Class == writable.Typed)
	sorted := 0 // how much of the value the sort key holds
	if in.Spec.Aggregates {
		sorted = len(fold.SortValue(key.Content, value.Content))
	}
	switch {
	case in.packing == wholeValue:
		return wire.Append(room, key, value)
	case in.packing == keyPrefix, in.packing == textPairRest && inSortKey:
		return wire.Append(room, writable.Value{}, value)
	case in.packing == binaryPairRest && inSortKey && worthCutting(len(key.Content)+sorted, len(key.Content)+len(value.Content)):
		room = wire.AppendHead(append(room, 0), key)
		room[0] = byte(len(room) - 1)
		if sorted > 0 {
			return append(wire.AppendHead(room, value), value.Content[sorted:]...)
		}
		return wire.AppendBinary(room, value)
	}
	return wire.Append(append(room, in.Spec.wholeMark()), key, value)
}

// appendSortKey ends with all of the key that could still differ, so that keys that tie stay in groups of their own.
func (in *intake) appendSortKey(dst []byte, key, value writable.Value) []byte {
	switch {
	case in.Spec.Aggregates:
		group := key.Content
		if in.ranges != nil {
			group = in.ranges.AppendSortKey(nil, key.Content)
		}
		return append(order.AppendBytes(dst, group), fold.SortValue(key.Content, value.Content)...)
	case in.ranges == nil:
		return key.AppendOrder(dst)
	case key.Class == writable.Text:
		return in.ranges.AppendSortKey(dst, key.Content)
	}
	return key.AppendOrder(in.Spec.OrderFields.AppendOrder(dst, textOf(key)))
}
