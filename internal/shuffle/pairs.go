package shuffle

import (
	"bytes"

	"github.com/mrstream/mrstream/internal/fold"
	"github.com/mrstream/mrstream/internal/order"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/writable"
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
		switch text := (writable.Value{Content: key}); {
		case in.keyIsPrefix:
			err = in.add(sortspill.ByKey, key, line[len(key):])
		case in.sortsByContent:
			err = in.add(sortspill.ByKey, key, line)
		default:
			err = in.add(spec.partition(text), spec.appendSortKey(made, text, writable.Value{}), line)
		}
		if err != nil {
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
		partition, sortKey = spec.partition(key), spec.appendSortKey(made, key, value)
		made = sortKey[len(sortKey):]
	}
	if made = spec.Wire.Append(made, key, value); in.keyIsPrefix {
		made = made[len(sortKey):]
	}
	return in.add(partition, sortKey, made)
}

// appendSortKey ends with all of the key that could still differ, so that keys that tie stay in groups of their own.
func (s *Spec) appendSortKey(dst []byte, key, value writable.Value) []byte {
	if s.Aggregates {
		group := key.Content
		if len(s.OrderFields.List) > 0 {
			group = append(s.OrderFields.AppendOrder(nil, key.Content), key.Content...)
		}
		return append(order.AppendBytes(dst, group), fold.SortValue(key.Content, value.Content)...)
	}
	if len(s.OrderFields.List) > 0 {
		if dst = s.OrderFields.AppendOrder(dst, textOf(key)); key.Class == writable.Text {
			return append(dst, key.Content[s.OrderFields.Settled(key.Content):]...)
		}
	}
	return key.AppendOrder(dst)
}
