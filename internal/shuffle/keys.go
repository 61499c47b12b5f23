package shuffle

import (
	"bytes"

	"github.com/mrstream/mrstream/internal/order"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/tally"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/internal/writable"
	"github.com/mrstream/mrstream/partitioner"
	"github.com/mrstream/mrstream/sortspill"
)

func (in *intake) addBlock(block []byte) (err error) {
	defer in.long.Free()
	switch {
	case in.wire.Framing != record.Lines:
		err = in.wire.Each(block, in.addPair)
	case in.Spec.keyIsPrefix():
		err = in.addByFirstField(block)
	default:
		for len(block) > 0 && err == nil {
			end := bytes.IndexByte(block, '\n') + 1
			err, block = in.addByFields(block[:end]), block[end:]
		}
	}
	if err != nil {
		return err
	}
	return in.drain()
}

func (in *intake) addByFirstField(block []byte) (err error) {
	separator := []byte(in.Spec.Order.Separator)
	for len(block) > 0 && err == nil {
		keyEnd, end := record.FirstField(block, separator)
		err, block = in.add(sortspill.ByKey, block[:keyEnd], block[keyEnd:end+1]), block[end+1:]
	}
	return err
}

// longRecord is the length from which a copy of a record must count as one.
const longRecord = 64 << 10

// reserve returns an empty slice for about size bytes that last as long as the batch.
func (in *intake) reserve(size int) ([]byte, error) {
	if size > cap(in.encoded)-len(in.encoded) {
		if err := in.drain(); err != nil {
			return nil, err
		}
	}
	if size > cap(in.encoded) {
		err := in.long.Reserve(size)
		return in.long.Bytes(), err
	}
	in.encoded = in.encoded[:len(in.encoded)+size]
	return in.encoded[len(in.encoded)-size : len(in.encoded)-size : len(in.encoded)], nil
}

func (in *intake) addByFields(line []byte) error {
	content := line[:len(line)-1]
	whole := in.encoder.Load(content)
	key, err := in.reserve(in.encoder.MaxSortKeyLen())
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
	framed, err := in.reserve(len(key.Content) + len(value.Content) + 64)
	if err != nil {
		return err
	}
	return in.add(sortspill.ByKey, key.Content, in.Spec.Wire.Append(framed, key, value))
}
