package shuffle

import (
	"bytes"
	"slices"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/partitioner"
	"github.com/mrstream/mrstream/sortspill"
)

func (in *intake) addBlock(block []byte) (err error) {
	defer in.long.Free()
	separator, bare, byFirstField := in.firstField()
	switch spec := &in.Spec; {
	case in.counter != nil:
		err = in.counter.add(block)
	case byFirstField:
		err = in.addByFirstField(block, []byte(separator), []byte(bare))
	case in.wire.Framing == record.Pairs && spec.Wire.Framing == record.Pairs && !spec.Aggregates:
		err = in.addTextPairs(block)
	case in.wire.Framing != record.Lines:
		err = in.wire.Each(block, in.addPair)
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

// firstField reports whether records are lines whose first field is their sort key. It returns
// what ends that, and what is stored of a line that is all key.
func (in *intake) firstField() (separator, bare string, ok bool) {
	switch spec := &in.Spec; {
	case in.packing != keyPrefix:
	case in.wire.Framing == record.Pairs && in.wire.KeyFields <= 1 && in.wire.Separator == spec.Wire.Separator:
		return in.wire.Separator, in.wire.Separator + "\n", true
	case in.wire.Framing == record.Lines && spec.Hash != Named:
		return spec.Order.Separator, "\n", true
	}
	return "", "", false
}

// addByFirstField is the fast path. A line without a separator is ended by bare.
func (in *intake) addByFirstField(block, separator, bare []byte) (err error) {
	for len(block) > 0 && err == nil {
		keyEnd, end := record.FirstField(block, separator)
		rest := block[keyEnd : end+1]
		if keyEnd == end || in.Spec.KeysOnly {
			rest = bare
		}
		err, block = in.add(sortspill.ByKey, block[:keyEnd], rest), block[end+1:]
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
		in.encoded = slices.Grow(in.encoded, longRecord)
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
	partition := 0
	if in.Spec.Hash == Named || in.Spec.Partitions > 1 && in.Spec.Hash != Ranges {
		var err error
		if partition, err = in.partitionOfLine(content); err != nil {
			return err
		}
	}
	if in.packing == keyPrefix {
		key := in.encoder.GroupKey(nil)
		return in.add(partition, key, line[len(key):])
	}
	size := in.encoder.MaxSortKeyLen()
	if !in.Spec.KeysOnly && worthCutting(size, len(line)) {
		size += len(line)
	}
	key, err := in.reserve(size)
	if err != nil {
		return err
	}
	var flaws order.Flaws
	key = in.encoder.AppendSortKey(key, &flaws)
	if !whole || flaws != (order.Flaws{}) {
		in.noteFlaws(content, whole, flaws)
	}
	switch {
	case in.Spec.KeysOnly:
		line = line[len(content):]
	case worthCutting(len(key), len(line)):
		line = in.encoder.Rest(key[len(key):], line)
	}
	return in.add(partition, key, line)
}

func (in *intake) partitionOfLine(content []byte) (int, error) {
	spec := &in.Spec
	if spec.Hash != Named {
		room, err := in.reserve(in.encoder.JoinedKeyLen())
		return partitioner.Hash(in.encoder.GroupKey(room), spec.Partitions), err
	}
	if in.upToPartition == nil {
		in.upToPartition = make([][]byte, spec.PartitionField)
	}
	fields.Split(in.upToPartition, content, []byte(spec.Order.Separator))
	return spec.namedPartition(in.upToPartition[spec.PartitionField-1], fields.Ref{Number: spec.PartitionField}, content)
}

func (in *intake) noteFlaws(line []byte, whole bool, flaws order.Flaws) {
	example := func() string { return text.Excerpt(line) }
	if !whole {
		in.warnings.Note(tally.ShortLines, 1, example)
	}
	if flaws.NotNumber {
		in.warnings.Note(tally.NotNumbers, 1, example)
	}
	if flaws.MinusInfinity {
		in.warnings.Note(tally.MinusInfinity, 1, example)
	}
	if flaws.PartNumber {
		in.warnings.Note(tally.PartNumbers, 1, example)
	}
}
