package seqfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/mrstream/mrstream/internal/format/writable"
)

// nextRecord reads from a plain or record-compressed file. A record is its
// length, its key's length, the key, and the value or its compressed stream.
func (r *Reader) nextRecord() (key, value []byte, err error) {
	for passed := true; passed; {
		if passed, err = r.passSync(); err != nil {
			return nil, nil, err
		}
	}
	lengths, err := r.file.take(8)
	if err != nil {
		return nil, nil, err
	}
	size, keySize := readInt32(lengths), readInt32(lengths[4:])
	switch {
	case keySize < 0 || keySize > size:
		return nil, nil, fmt.Errorf("its length is %d and its key's is %d", size, keySize)
	case r.decoder != nil:
		return r.compressedRecord(keySize, size-keySize)
	case size > r.limits.MaxRecord:
		return nil, nil, r.passLongRecord(keySize, size-keySize)
	}
	record, err := r.file.take(size)
	if err != nil {
		return nil, nil, err
	}
	return record[:keySize], record[keySize:], nil
}

func (r *Reader) passLongRecord(keySize, valueSize int) error {
	if !r.limits.SkipLong {
		return r.tooLong(int64(keySize + valueSize))
	}
	if err := skipStored(&r.file, r.keyClass, keySize); err != nil {
		return err
	}
	if err := skipStored(&r.file, r.valueClass, valueSize); err != nil {
		return err
	}
	return errSkipped
}

// skipStored passes over a key or value. It checks size against the value's
// own account of it, or a damaged length could skip good records.
func skipStored(c *cursor, class writable.Class, size int) error {
	if class != writable.Opaque {
		own, err := storedSize(c, class)
		if err != nil {
			return err
		}
		if own != size {
			return fmt.Errorf("a %s value of %d bytes is given the length %d", class, own, size)
		}
	}
	return c.skip(size)
}

// storedSize looks ahead for the size of a value of any class but Opaque.
func storedSize(c *cursor, class writable.Class) (int, error) {
	head, err := c.peek(writable.MaxVLongLen)
	if err != nil {
		return 0, err
	}
	size, known := writable.StoredSize(class, head)
	switch {
	case !known:
		return 0, c.errShort
	case size < 0 || size > math.MaxInt32:
		return 0, errors.New("a value's length prefix is not valid")
	}
	return int(size), nil
}

func (r *Reader) compressedRecord(keySize, compressedSize int) (key, value []byte, err error) {
	room := r.limits.MaxRecord - keySize
	switch {
	case room >= 0:
		if key, err = r.keys.resize(keySize); err == nil {
			_, err = io.ReadFull(&r.file, key)
		}
	case r.limits.SkipLong:
		err = skipStored(&r.file, r.keyClass, keySize)
	default:
		err = r.tooLong(int64(keySize))
	}
	if err == nil {
		err = r.decoder.open(&r.file, compressedSize, 0)
	}
	if err != nil {
		return nil, nil, err
	}
	value, size, err := r.decodeValue(room)
	switch {
	case err != nil:
		return nil, nil, err
	case size <= room:
		return key, value, r.decoder.finish()
	case !r.limits.SkipLong:
		return nil, nil, r.tooLong(int64(keySize + size))
	}
	if r.valueClass == writable.Opaque {
		err = r.decoder.drain()
	} else if err = r.decoder.skip(size); err == nil {
		err = r.decoder.finish()
	}
	return nil, nil, cmp.Or(err, errSkipped)
}

// decodeValue returns the value that the decoder holds, or only a lower bound
// for its size if that is more than room.
func (r *Reader) decodeValue(room int) (value []byte, size int, err error) {
	if r.valueClass == writable.Opaque {
		value, err = r.decoder.takeRest(room)
		return value, len(value), err
	}
	if size, err = storedSize(&r.decoder.cursor, r.valueClass); err != nil || size > room {
		return nil, size, err
	}
	value, err = r.decoder.takeCopy(size)
	return value, size, err
}
