package seqfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/mrstream/mrstream/internal/format/writable"
)

// A Framer finds where records, blocks and sync points end, from their lengths alone.
// A Reader can start at any such place if it is told that the header ends there.
type Framer struct {
	header  Header
	longest int64 // of a record as it is stored

	open     bool
	left     int // bytes before the next length, or the end
	sections int // of the block, whose lengths are still to come
}

// NewFramer returns a framer for what follows a header.
func NewFramer(h Header, limits Limits) *Framer {
	f := &Framer{header: h, longest: int64(limits.MaxRecord)}
	if h.Codec != nil {
		f.longest += f.longest/4 + bufferSize // Compression can make data longer.
	}
	if limits.SkipLong {
		f.longest = math.MaxInt32
	}
	return f
}

// Scan returns how many bytes continue the current record or block, and whether they
// end it. Bytes that it leaves must start the next data. Its errors have no offset.
func (f *Framer) Scan(data []byte) (n int, ended bool, err error) {
	if !f.open {
		if err := f.begin(data); err != nil || !f.open {
			return 0, false, err
		}
	}
	for {
		passed := min(f.left, len(data)-n)
		if n, f.left = n+passed, f.left-passed; f.left > 0 {
			return n, false, nil
		}
		if f.sections == 0 {
			f.open = false
			return n, true, nil
		}
		length, size := writable.ReadVLong(data[n:])
		switch {
		case size == 0:
			return n, false, nil
		case length < 0 || length > math.MaxInt32-writable.MaxVLongLen:
			return n, false, damaged(fmt.Errorf("%d is not a valid length", length))
		}
		f.left, f.sections = size+int(length), f.sections-1
	}
}

// begin opens a record or block if data holds enough of it.
func (f *Framer) begin(data []byte) error {
	const lengths = 8
	switch {
	case len(data) < lengths:
	case bytes.HasPrefix(data, []byte(signature)):
		return damaged(errJoined)
	case bytes.HasPrefix(data, []byte(syncEscape)):
		return f.beginSync(data)
	case f.header.Block:
		return damaged(errors.New("a block does not start with a sync marker"))
	default:
		size, keySize := readInt32(data), readInt32(data[4:])
		if keySize < 0 || keySize > size {
			return damaged(fmt.Errorf("a record's length is %d and its key's is %d", size, keySize))
		}
		if int64(size) > f.longest {
			return &TooLongError{Length: int64(size)}
		}
		f.open, f.left = true, lengths+size
	}
	return nil
}

func (f *Framer) beginSync(data []byte) error {
	switch {
	case len(data) < syncSize:
	case !bytes.HasPrefix(data, f.header.sync[:]):
		return damaged(errSyncDamaged)
	case !f.header.Block:
		f.open, f.left = true, syncSize
	default:
		_, size := writable.ReadVLong(data[syncSize:])
		f.open, f.left, f.sections = size > 0, syncSize+size, 4
	}
	return nil
}

func damaged(err error) error { return fmt.Errorf("the SequenceFile is damaged: %w", err) }
