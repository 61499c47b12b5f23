package shuffle

import (
	"io"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/order"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/tally"
	"github.com/mrstream/mrstream/sortspill"
)

// An intake keys the records of one script.
type intake struct {
	*Collector
	wire     record.Wire
	buffer   *sortspill.Buffer
	oddities *tally.Oddities

	keyIsPrefix, sortsByContent bool

	encoder *order.Encoder
	keeper  *orderKeeper // nil unless the records stay in the order they come in
	sampler *sampler     // nil unless the records' keys choose range boundaries
	batch   []sortspill.Record
	// The batch's keys and values that had to be made are in encoded, and a long one in long.
	encoded []byte
	long    *memory.Buffer
}

func (c *Collector) newIntake(wire record.Wire, buffer *sortspill.Buffer, oddities *tally.Oddities) *intake {
	buffer.Reset()
	in := &intake{
		Collector: c, wire: wire, buffer: buffer, oddities: oddities,
		keyIsPrefix: c.Spec.KeyIsPrefix(), sortsByContent: c.Spec.sortsByContent(),
		encoder: order.NewEncoder(c.Spec.Order), batch: make([]sortspill.Record, 0, batchSize+1),
		long: c.Room.NewBuffer(0),
	}
	if c.Spec.IsRanged() && buffer == c.Arenas.spill {
		in.sampler = newSampler(c.Spec)
	}
	return in
}

// batchSize records go to the buffer at once.
const batchSize = 64

// add takes a record whose bytes stay as they are until the batch is drained.
func (in *intake) add(partition int, key, value []byte) error {
	if in.keeper != nil {
		key, value = in.keepOrder(key, value)
	}
	n := len(in.batch)
	in.batch = in.batch[:n+1]
	r := &in.batch[n] // Field by field, which is several times as fast as copying a literal.
	r.Key, r.Value, r.Partition = key, value, partition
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
	for len(batch) > 0 {
		var err error
		if batch = batch[in.addToBuffer(batch):]; len(batch) == 0 {
			break
		}
		if in.buffer.Len() > 0 {
			err = in.flush()
		} else {
			err, batch = in.addOversized(batch[0]), batch[1:]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *intake) addToBuffer(batch []sortspill.Record) int {
	// The combiner's buffer may have one partition for all, and its output that of its input.
	partition := in.combining
	if in.buffer == in.Arenas.combine && !in.Spec.CombineByPartition {
		partition = 0
	} else if in != in.combined || !in.Spec.CombineByPartition {
		return in.buffer.Add(batch)
	}
	var moved [batchSize]sortspill.Record
	for i, r := range batch {
		moved[i] = sortspill.Record{Key: r.Key, Value: r.Value, Partition: partition}
	}
	return in.buffer.Add(moved[:len(batch)])
}

// addOversized sends a record that is larger than the arena past the combiner, to a run of its own.
func (in *intake) addOversized(r sortspill.Record) error {
	if r.Partition == sortspill.ByKey && (in.Spec.CombineByPartition || in.buffer == in.Arenas.spill) {
		r.Partition = in.Spec.partitionOf()(r.Key)
	}
	if in == in.combined && in.Spec.CombineByPartition {
		r.Partition = in.combining
	}
	if in.buffer == in.Arenas.combine {
		in.startCombining(r.Partition)
		if err := in.combined.add(r.Partition, r.Key, r.Value); err != nil {
			return err
		}
		return in.combined.drain()
	}
	return in.writeRun(func(w io.Writer) (sortspill.Run, error) {
		return sortspill.WriteRecord(w, in.Spec.storedPartitions(), r)
	})
}

func (in *intake) flush() error {
	if in.buffer.Len() == 0 {
		return nil
	}
	defer in.buffer.Reset()
	if in.buffer == in.Arenas.combine {
		return in.combine()
	}
	return in.writeRun(in.buffer.WriteRun)
}
