package seqfile

import (
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/format/codec"
	"github.com/mrstream/mrstream/internal/format/writable"
)

// A block in the file is a sync point, a count of records, and four sections,
// each a size and a compressed stream: key lengths, keys, value lengths and
// values. The first three are held; values are taken from the decoder in turn.
type block struct {
	open    bool
	lengths []byte // all keys' and then all values', in the variable-length form

	// What is still to be read.
	keyLengths, valueLengths, keys []byte

	held        int64 // the size of lengths and keys, even past what is allowed
	decoderNeed int64
}

// totals sums up a section of lengths.
type totals struct {
	all     int64
	kept    int64 // those within MaxRecord
	longest int64 // of those kept
}

// popLength takes the first of some checked lengths.
func popLength(lengths *[]byte) int {
	n, size := writable.ReadVLong(*lengths)
	*lengths = (*lengths)[size:]
	return int(n)
}

func (r *Reader) nextInBlock() (key, value []byte, err error) {
	b := &r.block
	for len(b.keyLengths) == 0 {
		if err := r.nextBlock(); err != nil {
			return nil, nil, err
		}
	}
	keySize, valueSize := popLength(&b.keyLengths), popLength(&b.valueLengths)
	if keySize <= r.limits.MaxRecord {
		key, b.keys = b.keys[:keySize], b.keys[keySize:]
	}
	switch {
	case keySize+valueSize <= r.limits.MaxRecord:
		value, err = r.decoder.take(valueSize)
		return key, value, err
	case !r.limits.SkipLong:
		return nil, nil, r.tooLong(int64(keySize + valueSize))
	}
	if err := skipStored(&r.decoder.cursor, r.valueClass, valueSize); err != nil {
		return nil, nil, err
	}
	return nil, nil, errSkipped
}

func (r *Reader) nextBlock() error {
	b := &r.block
	if b.open {
		if err := r.decoder.finish(); err != nil {
			return err
		}
	}
	*b = block{open: true, lengths: b.lengths[:0]}
	count, err := r.readBlockStart()
	if err != nil {
		return err
	}

	keys, err := r.readLengths(count)
	if err != nil {
		return err
	}
	b.held += keys.kept
	if err := r.afford(b.held); err != nil {
		return err
	}
	if err := r.readKeys(keys); err != nil {
		return err
	}
	keyLengthsEnd := len(b.lengths)

	values, err := r.readLengths(count)
	if err != nil {
		return err
	}
	if err := r.afford(b.held + values.longest); err != nil {
		return err
	}
	b.keyLengths, b.valueLengths = b.lengths[:keyLengthsEnd], b.lengths[keyLengthsEnd:]
	return r.openSection(values.all)
}

func (r *Reader) readBlockStart() (count int, err error) {
	passed, err := r.passSync()
	if err != nil {
		return 0, err
	}
	if !passed {
		if _, err := r.file.take(syncSize); err != nil {
			return 0, err
		}
		return 0, errors.New("it does not start with a sync marker")
	}
	return r.file.length()
}

// need returns the Limits.Memory that it takes to hold so much of a block.
func (r *Reader) need(held int64) int64 {
	return r.block.decoderNeed + held - int64(r.limits.MaxRecord)
}

func (r *Reader) afford(held int64) error {
	if need := r.need(held); need > r.limits.Memory {
		return &codec.MemoryError{Need: need}
	}
	return nil
}

func (r *Reader) openSection(atLeast int64) error {
	size, err := r.file.length()
	if err != nil {
		return err
	}
	const streamHeader = 32
	head, err := r.file.peek(min(size, streamHeader))
	if err != nil {
		return err
	}
	r.block.decoderNeed = max(r.block.decoderNeed, r.header.Codec.ReadMemory(head))
	return r.decoder.open(&r.file, size, atLeast)
}

// readLengths adds a section to the block's lengths. Past what may be held it
// only counts, so that afford can name the need and a damaged count is found out.
func (r *Reader) readLengths(count int) (sum totals, err error) {
	if err := r.openSection(int64(count)); err != nil {
		return sum, err
	}
	b := &r.block
	for range count {
		before := r.decoder.pos
		n, err := r.decoder.length()
		if err != nil {
			return sum, err
		}
		if b.held += r.decoder.pos - before; r.need(b.held) <= r.limits.Memory {
			b.lengths = writable.AppendVLong(b.lengths, int64(n))
		}
		if sum.all += int64(n); n <= r.limits.MaxRecord {
			sum.kept, sum.longest = sum.kept+int64(n), max(sum.longest, int64(n))
		}
	}
	return sum, r.decoder.finish()
}

// readKeys holds all of a block's keys but those that are too long.
func (r *Reader) readKeys(sum totals) error {
	if err := r.openSection(sum.all); err != nil {
		return err
	}
	var err error
	if r.block.keys, err = r.keys.resize(int(sum.kept)); err != nil {
		return err
	}
	for lengths, free := r.block.lengths, r.block.keys; len(lengths) > 0; {
		switch size := popLength(&lengths); {
		case size <= r.limits.MaxRecord:
			_, err = io.ReadFull(r.decoder, free[:size])
			free = free[size:]
		case r.limits.SkipLong:
			err = skipStored(&r.decoder.cursor, r.keyClass, size)
		default:
			err = r.tooLong(int64(size))
		}
		if err != nil {
			return err
		}
	}
	return r.decoder.finish()
}
