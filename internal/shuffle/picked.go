package shuffle

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/text"
	"github.com/mrstream/mrstream/partitioner"
)

// pickedIntake is the intake of a step that picks fields, as the handler of a fields.Reader.
type pickedIntake struct {
	*intake
	picker *fields.Picker
	// tallier is nil unless the step's reducer is a summary.
	tallier   *fold.Tallier
	keyFields []int
	group     []byte
	// begun is told of the header.
	begun func(fields.Header) error
}

func (in *pickedIntake) Begin(picker *fields.Picker) error {
	in.picker, in.keyFields = picker, in.Spec.Order.KeyFields()
	if err := in.refuseTwoSpellings(); err != nil {
		return err
	}
	return in.begun(picker.Header)
}

// refuseTwoSpellings is for a column that --key and --sort name differently. The order was settled
// before the header was known, with the column as two fields, so the sort would have no effect.
func (in *pickedIntake) refuseTwoSpellings() error {
	refs := in.picker.Refs
	if in.picker.Syntax != fields.CSV {
		return nil
	}
	columns, err := in.picker.Header.Find(refs)
	if err != nil {
		return err
	}
	for _, sorted := range in.Spec.Order.Sort {
		for _, key := range in.keyFields {
			if columns[key-1] == columns[sorted.Number-1] && !slices.Contains(in.keyFields, sorted.Number) {
				return record.Faultf("--key %s and --sort %s are one column; name it the same way in both", refs[key-1], refs[sorted.Number-1])
			}
		}
	}
	return nil
}

func (in *pickedIntake) Flush() error {
	defer in.long.Free()
	return in.drain()
}

func (in *pickedIntake) Record(line []byte) error {
	// This is what a key and a value mostly take. If they take more, they move to the heap.
	size := 3*len(line) + 64
	room, err := in.reserve(size)
	if err != nil {
		return err
	}
	partition, err := in.partition(room, line)
	if err != nil {
		return err
	}
	var flaws order.Flaws
	made := in.encoder.AppendPicked(room, in.picker.Values, &flaws)
	if flaws != (order.Flaws{}) {
		in.noteFlaws(line[:len(line)-1], true, flaws)
	}
	key, value := made, line
	if in.tallier != nil {
		made, err = in.tallier.AppendTally(made, in.picker, line)
		if err != nil {
			return err
		}
	} else {
		made = in.appendWithoutKey(made, line)
	}
	if len(made) > len(key) {
		value = made[len(key):]
	}
	if size <= cap(in.encoded) {
		in.encoded = in.encoded[:len(in.encoded)-max(0, size-len(made))]
	}
	if err := in.add(partition, key, value); err != nil || in.tallier == nil {
		return err
	}
	return in.addDistinct(partition, key, len(line))
}

func (in *pickedIntake) addDistinct(partition int, group []byte, lineLength int) error {
	for i := range in.tallier.Aggregates {
		if in.tallier.Aggregates[i].Op != fold.Distinct {
			continue
		}
		// Reserving may drain the batch, and reuse the bytes of its keys.
		in.group = append(in.group[:0], group...)
		group = in.group
		room, err := in.reserve(len(group) + lineLength + 16)
		if err != nil {
			return err
		}
		if key, value := in.tallier.AppendDistinct(append(room, group...), in.picker, i); value != nil {
			if err := in.add(partition, key, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// partition hashes the text of the key's fields, as for numbered ones. A JSON value that is no
// string has many spellings, so its sort key stands for it.
func (in *pickedIntake) partition(room, line []byte) (int, error) {
	spec, values := &in.Spec, in.picker.Values
	switch {
	case spec.Hash == Named:
		v := &values[spec.PartitionField-1]
		number := v.Text()
		if v.Kind == fields.Number {
			number = order.Canonical(number)
		}
		return spec.namedPartition(number, spec.Fields.Refs[spec.PartitionField-1], line[:len(line)-1])
	case spec.Partitions == 1 || spec.Hash == Ranges || spec.Order.OneGroup:
		return 0, nil
	}
	for i, field := range in.keyFields {
		if i > 0 {
			room = append(room, in.picker.Between()...)
		}
		if v := &values[field-1]; v.Kind == fields.String || spec.Fields.Syntax != fields.JSON {
			room = v.AppendText(room)
		} else {
			room = order.AppendValue(room, v)
		}
	}
	return partitioner.Hash(room, spec.Partitions), nil
}

// namedPartition reads the partition that a field of a record names.
func (s *Spec) namedPartition(field []byte, ref fields.Ref, content []byte) (int, error) {
	partition, err := strconv.Atoi(string(bytes.TrimSpace(field)))
	if err != nil || partition < 0 || partition >= s.Partitions {
		return 0, record.Faultf("field %s of the record %s is not a partition: with --reducers %d it must be a number from 0 to %d",
			ref, text.Excerpt(content), s.Partitions, s.Partitions-1)
	}
	return partition, nil
}

// A record is stored whole, and so ends with its LF, unless its sort key starts with much of its
// text. It is then stored without that text, and followed by where that was (4 bytes) and where
// it starts in the key (1 byte).
const cutTrailer = 5

// appendWithoutKey appends to a sort key the record without its text, if that is worth it.
func (in *pickedIntake) appendWithoutKey(key, line []byte) []byte {
	const leastCut = 24
	first := in.encoder.FirstTextColumn()
	if first < 0 {
		return key
	}
	v := &in.picker.Values[first]
	start := v.TextStart()
	if len(v.Raw) < leastCut || start < 0 || v.Kind != fields.String && v.Kind != fields.Text {
		return key
	}
	length, tag := len(v.Text()), 0
	if v.Kind == fields.String {
		tag = 1
	}
	// A column with escapes is longer than its text.
	if !worthCutting(length, len(line)) || key[tag+length] != 0 {
		return key
	}
	rest := append(append(key, line[:start]...), line[start+length:]...)
	return append(binary.LittleEndian.AppendUint32(rest, uint32(start)), byte(tag))
}

// restorePicked undoes appendWithoutKey.
func (u *Unpacker) restorePicked(key, value []byte) (head, tail []byte, err error) {
	last := len(value) - 1
	if value[last] == '\n' {
		return nil, value, nil
	}
	rest, start := value[:len(value)-cutTrailer], binary.LittleEndian.Uint32(value[len(value)-cutTrailer:])
	cut := key[value[last]:order.ColumnEnd(key, false)]
	head, err = u.room(len(rest) + len(cut))
	return append(append(head, rest[:start]...), cut...), rest[start:], err
}

// pickedKeyOf is KeyOf for a step that picks fields. The record may lack its end.
func (s Spec) pickedKeyOf(line []byte) (key []byte) {
	picker, err := fields.NewPicker(s.Fields, s.Header)
	if err != nil {
		return line
	}
	_ = picker.Load(line) // What comes before a fault is found all the same.
	for i, field := range s.Order.KeyFields() {
		if i > 0 {
			key = append(key, ',')
		}
		v := &picker.Values[field-1]
		content := v.Raw // Decoding a long key would copy all of it.
		if len(content) <= comparedKey || !v.IsEscaped() {
			content = v.Text()
		}
		key = append(key, content[:min(len(content), 2*hotKeyLength)]...)
	}
	return key
}
