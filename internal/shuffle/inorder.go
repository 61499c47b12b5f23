package shuffle

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/mrstream/mrstream/internal/task/tally"
)

// An orderKeeper makes one run of a combiner leave the sort in the order it was printed.
// A record whose key is too low gets a stand-in just above the highest so far, which is
// where a merge of the unsorted stream would put it.
type orderKeeper struct {
	warnings  *tally.Warnings
	unpacker  *Unpacker
	partition int // that of the combiner's input, which its output stays in
	highest   []byte
	// standIn is the latest one, which stands for lowKey. It is nil while keys rise.
	standIn, lowKey []byte
	issued          uint64
}

// restart is for each run of the combiner. A nil keeper does nothing.
func (k *orderKeeper) restart(partition int) {
	if k != nil {
		k.partition, k.highest, k.standIn = partition, k.highest[:0], nil
	}
}

// place returns the stand-in for the next key, or nil if it needs none.
func (k *orderKeeper) place(key []byte) []byte {
	switch rise := bytes.Compare(key, k.highest); {
	case rise > 0:
		k.highest, k.standIn = append(k.highest[:0], key...), nil
	case rise == 0 && k.standIn == nil:
	case k.standIn == nil || !bytes.Equal(key, k.lowKey):
		k.issued++
		k.lowKey, k.standIn = append(k.lowKey[:0], key...), binary.BigEndian.AppendUint64(slices.Clip(k.highest), k.issued)
	}
	return k.standIn
}

// keepOrder stores a record whole if it gets a stand-in, from which its key cannot be had back.
func (in *intake) keepOrder(key, value []byte) (sortKey, rest []byte, err error) {
	standIn := in.keeper.place(key)
	if standIn == nil {
		return key, value, nil
	}
	in.keeper.warnings.Note(tally.UnsortedCombiner, 1, func() string { return "" })
	if in.packing == wholeValue {
		return standIn, value, nil
	}
	defer in.keeper.unpacker.Free()
	head, tail, err := in.keeper.unpacker.pieces(key, value)
	return standIn, slices.Concat([]byte{in.Spec.wholeMark()}, head, tail), err
}
