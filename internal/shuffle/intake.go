package shuffle

import (
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/keyfield"
	"github.com/mrstream/mrstream/internal/shuffle/order"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/sortspill"
)

// An intake keys the records of one script, and passes them on in batches.
type intake struct {
	Spec     Spec
	wire     record.Wire
	warnings *tally.Warnings
	pass     func([]sortspill.Record) error

	packing        packing
	sortsByContent bool

	encoder *order.Encoder
	ranges  *keyfield.Encoder // nil unless ranges order the keys
	keeper  *orderKeeper      // nil unless the records stay in the order they come in
	sampler *sampler          // nil unless the records' keys choose range boundaries
	counter *repeatCounter    // nil unless the records are a mapper's, and keyed by their first field
	batch   []sortspill.Record
	// The batch's keys and values that had to be made are in encoded, and a long one in long.
	encoded []byte
	long    *memory.Buffer

	upToPartition [][]byte // a line's fields
}

const batchSize = 64

func (c *Collector) newIntake(wire record.Wire, warnings *tally.Warnings, pass func([]sortspill.Record) error) *intake {
	return &intake{
		Spec: c.Spec, wire: wire, warnings: warnings, pass: pass,
		packing: c.Spec.packing(), ranges: c.Spec.rangeEncoder(), sortsByContent: c.Spec.sortsByContent(),
		encoder: order.NewEncoder(c.Spec.Order), batch: make([]sortspill.Record, 0, batchSize+1), long: c.Room.NewBuffer(0),
	}
}

// add takes a record whose bytes stay as they are until the batch is drained.
func (in *intake) add(partition int, key, value []byte) error {
	return in.addRepeated(partition, key, value, 0)
}

// addRepeated is add for a record that comes so many more times.
func (in *intake) addRepeated(partition int, key, value []byte, repeats int) error {
	if in.keeper != nil {
		partition = in.keeper.partition
		var err error
		if key, value, err = in.keepOrder(key, value); err != nil {
			return err
		}
	}
	n := len(in.batch)
	in.batch = in.batch[:n+1]
	r := &in.batch[n] // Field by field, which is several times as fast as copying a literal.
	r.Key, r.Value, r.Partition, r.Repeats = key, value, partition, repeats
	if in.sampler != nil {
		in.sample(r)
	}
	if len(in.batch) < batchSize {
		return nil
	}
	return in.drain()
}

func (in *intake) drain() error {
	batch := in.batch
	in.batch, in.encoded = batch[:0], in.encoded[:0]
	return in.pass(batch)
}
