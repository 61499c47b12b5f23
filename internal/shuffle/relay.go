package shuffle

import (
	"cmp"
	"encoding/binary"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/sortspill"
)

const (
	// LongestRelayed bounds a record's key and value, so that copying them takes no more memory.
	LongestRelayed = behindSize / 8
	// In a batch, the lengths of a record's key and value come before those, with its count, which is
	// doubled and has one added for a new key.
	relayHeader = 16
)

// Relay merges on the caller's goroutine, and visits the records in order on another. That pays
// where there are more cores than reducers.
func Relay(merge func(sortspill.Visit) error, visit sortspill.Visit) (err error) {
	behind := newWriteBehind(record.WriterFunc(func(batch []byte) error { return visitBatch(batch, visit) }))
	batch := make([]byte, 0, behindSize)
	defer func() {
		if len(batch) > 0 { // After a failed exchange there is none, and no room for one.
			behind.full <- batch
		}
		err = cmp.Or(behind.wait(), err) // The visitor's error is about an earlier record.
	}()
	return merge(func(key, value []byte, count int, newKey bool) (err error) {
		if relayHeader+len(key)+len(value) > cap(batch)-len(batch) {
			if batch, err = behind.exchange(batch); err != nil {
				return err
			}
		}
		marked := uint64(count) << 1
		if newKey {
			marked++
		}
		batch = binary.LittleEndian.AppendUint64(batch, uint64(len(key))|uint64(len(value))<<32)
		batch = append(append(binary.LittleEndian.AppendUint64(batch, marked), key...), value...)
		return nil
	})
}

func visitBatch(batch []byte, visit sortspill.Visit) error {
	for len(batch) > 0 {
		keyEnd := relayHeader + int(binary.LittleEndian.Uint32(batch))
		end, marked := keyEnd+int(binary.LittleEndian.Uint32(batch[4:])), binary.LittleEndian.Uint64(batch[8:])
		if err := visit(batch[relayHeader:keyEnd], batch[keyEnd:end], int(marked>>1), marked&1 == 1); err != nil {
			return err
		}
		batch = batch[end:]
	}
	return nil
}
