package shuffle

import (
	"bytes"

	"github.com/mrstream/mrstream/internal/order"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/tally"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/internal/writable"
	"github.com/mrstream/mrstream/partitioner"
)

func (in *intake) addBlock(block []byte) error {
	defer in.long.Free()
	switch {
	case in.wire.Framing != record.Lines:
		return in.wire.Each(block, in.addPair)
	case in.Spec.keyIsPrefix():
		return in.addByFirstField(block)
	}
	for len(block) > 0 {
		end := bytes.IndexByte(block, '\n') + 1
		if err := in.addByFields(block[:end]); err != nil {
			return err
		}
		block = block[end:]
	}
	return nil
}

func (in *intake) addByFirstField(block []byte) error {
	separator := []byte(in.Spec.Order.Separator)
	for len(block) > 0 {
		end := bytes.IndexByte(block, '\n')
		keyEnd := bytes.Index(block[:end], separator)
		if keyEnd < 0 {
			keyEnd = end
		}
		if key, rest := block[:keyEnd], block[keyEnd:end+1]; !in.buffer.Add(key, rest) {
			if err := in.add(byKey, key, rest); err != nil {
				return err
			}
		}
		block = block[end+1:]
	}
	return nil
}

// longRecord is the length from which a copy of a record must count as one.
const longRecord = 64 << 10

// scratch returns an empty slice for about size bytes, and usual unless that is long.
func (in *intake) scratch(usual *[]byte, size int) ([]byte, error) {
	if size < longRecord {
		if cap(*usual) < size {
			*usual = make([]byte, 0, 2*size)
		}
		return (*usual)[:0], nil
	}
	err := in.long.Reserve(size)
	return in.long.Bytes(), err
}

func (in *intake) addByFields(line []byte) error {
	content := line[:len(line)-1]
	whole := in.encoder.Load(content)
	key, err := in.scratch(&in.key, in.encoder.MaxSortKeyLen())
	if err != nil {
		return err
	}
	var flaws order.Flaws
	key = in.encoder.AppendSortKey(key, &flaws)
	if !whole || flaws != (order.Flaws{}) {
		in.noteFlaws(content, whole, flaws)
	}
	partition := 0
	if in.Spec.Partitions > 1 {
		partition = partitioner.Hash(in.encoder.GroupKey(), in.Spec.Partitions)
	}
	return in.add(partition, key, line)
}

func (in *intake) noteFlaws(line []byte, whole bool, flaws order.Flaws) {
	example := func() string { return text.Excerpt(line) }
	if !whole {
		in.oddities.Note(tally.ShortLines, 1, example)
	}
	if flaws.NotNumber {
		in.oddities.Note(tally.NotNumbers, 1, example)
	}
	if flaws.PartNumber {
		in.oddities.Note(tally.PartNumbers, 1, example)
	}
}

func (in *intake) addPair(key, value writable.Value) error {
	framed, err := in.scratch(&in.value, len(key.Content)+len(value.Content)+64)
	if err != nil {
		return err
	}
	return in.add(byKey, key.Content, in.Spec.Wire.Append(framed, key, value))
}
