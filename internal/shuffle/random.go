package shuffle

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/sortspill"
)

// A random order sorts records by a key that is drawn from the seed and the record's index in the
// whole step. No map task knows how many records come before its own. So it stores them under one
// empty key, which keeps their order, and Scatter gives them their keys once all are counted.

// IsRandom reports whether records are put in a random order, and not sorted by their content.
func (s Spec) IsRandom() bool { return s.Seed != "" }

// A draw makes the keys of one seed. Users rely on a seed for the same order in every version,
// so this must never change.
type draw struct {
	cipher cipher.Block
	block  [aes.BlockSize]byte
}

func newDraw(seed string) *draw {
	digest := sha256.Sum256([]byte(seed))
	block, _ := aes.NewCipher(digest[:16]) // Fails only for another length.
	return &draw{cipher: block}
}

const drawnKeySize = 8

func (d *draw) key(index int64) uint64 {
	clear(d.block[:8])
	binary.BigEndian.PutUint64(d.block[8:], uint64(index))
	d.cipher.Encrypt(d.block[:], d.block[:])
	return binary.BigEndian.Uint64(d.block[:])
}

// RandomOrder returns the indexes of so many records, in the order that the step gives them.
func (s Spec) RandomOrder(count int) []int {
	draw, keys, indexes := newDraw(s.Seed), make([]uint64, count), make([]int, count)
	for i := range count {
		keys[i], indexes[i] = draw.key(int64(i)), i
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	return indexes
}

// A Spool stores a map task's records in the order that they come in.
type Spool struct {
	// Records counts those that it has stored, and Skipped those that were too long.
	Records, Skipped int64

	in     *intake
	limits record.Limits
	// open holds the lines so far of a record, while gathering is set.
	open      *memory.Buffer
	gathering bool
	skipping  bool
}

// EndRecord says that the lines since the last call are one record. Until it is first called, each line is one.
func (s *Spool) EndRecord() error {
	s.gathering, s.skipping = true, false
	if s.open.Len() == 0 {
		return nil
	}
	defer s.open.Reset()
	return cmp.Or(s.Record(s.open.Bytes()), s.Flush())
}

func (s *Spool) gather(lines []byte) error {
	switch {
	case s.skipping:
	case s.open.Len()+len(lines)-1 <= s.limits.Max:
		return s.open.Append(lines)
	case !s.limits.Skip:
		return s.limits.TooLong(s.open.Bytes())
	default:
		s.open.Reset()
		s.skipping, s.Skipped = true, s.Skipped+1
	}
	return nil
}

func (s *Spool) addBlock(block []byte) (err error) {
	switch {
	case s.gathering:
		return s.gather(block)
	case !s.in.wire.IsText():
		err = s.in.wire.Each(block, s.addPair)
	default:
		for len(block) > 0 && err == nil {
			end := bytes.IndexByte(block, '\n') + 1
			err, block = s.Record(block[:end]), block[end:]
		}
	}
	if err != nil {
		return err
	}
	return s.Flush()
}

func (s *Spool) addPair(key, value writable.Value) error {
	room, err := s.in.reserve(len(key.Content) + len(value.Content) + 64)
	if err != nil {
		return err
	}
	return s.Record(s.in.packPair(room, key, value))
}

// Begin makes the spool a fields.Handler for rows of CSV, as do Record and Flush.
func (s *Spool) Begin(*fields.Picker) error { return nil }

// Record takes a record whose bytes last until Flush.
func (s *Spool) Record(whole []byte) error {
	s.Records++
	return s.in.add(0, nil, whole)
}

// Flush copies the records that it has taken.
func (s *Spool) Flush() error {
	defer s.in.long.Free()
	return s.in.drain()
}

// startSpool is the rest of Start for a random order.
func (c *Collector) startSpool() (mapped func(block []byte) error) {
	c.Spool = &Spool{in: c.last, limits: c.Limits, open: c.Room.NewBuffer(c.Limits.Max)}
	if !c.Spec.Picks() {
		return c.Spool.addBlock
	}
	c.Mapped = fields.NewReader(c.Spec.Fields, c.Limits, c.Room, c.Spool)
	return c.Mapped.Add
}

// Scatter sorts spooled runs by their records' random keys, and returns the new runs. The first
// record has that index in the step. Each partition is a range of keys, so the order of all
// partitions together does not depend on their number.
func (c *Collector) Scatter(spooled []sortspill.Run, first int64, merge Merger) ([]sortspill.Run, error) {
	c.spiller = sortspill.Spiller{Buffer: c.Arenas.spill, Create: c.Create, Compress: c.Compress}
	in, draw, index := c.newIntake(c.Spec.Wire, nil, c.spiller.Add), newDraw(c.Spec.Seed), first
	add := func(whole []byte) error {
		// A long record is not copied, and so must be passed on before the visit ends.
		copied := whole
		if len(whole) > longRecord-drawnKeySize {
			copied = nil
		}
		made, err := in.reserve(drawnKeySize + len(copied))
		if err != nil {
			return err
		}
		key := draw.key(index)
		partition, _ := bits.Mul64(key, uint64(c.Spec.Partitions))
		index, made = index+1, append(binary.BigEndian.AppendUint64(made, key), copied...)
		if copied == nil {
			return cmp.Or(in.add(int(partition), made, whole), in.drain())
		}
		return in.add(int(partition), made[:drawnKeySize], made[drawnKeySize:])
	}
	for i := range spooled {
		err := merge(spooled[i:i+1], 0, func(_, whole []byte, count int, _ bool) (err error) {
			for ; count > 0 && err == nil; count-- {
				err = add(whole)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if err := in.drain(); err != nil {
		return nil, err
	}
	err := c.spiller.Flush()
	return c.spiller.Runs, err
}
