package shuffle

import (
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/sortspill"
)

// A Collector sorts one map task's output into runs.
type Collector struct {
	Spec     Spec
	Arenas   *Arenas
	Room     *memory.Room
	Warnings *tally.Warnings
	// Create makes the file for one more run.
	Create   func() (name string, w io.WriteCloser, err error)
	Compress bool
	// Combine, if the arenas are made for it, runs the combiner on the records that each
	// visits. Without Spec.CombineByPartition, what it prints is partitioned and sorted
	// afresh, so a combiner that changes keys or their order cannot split a group.
	Combine func(each func(sortspill.Visit) error) error

	// last takes what is spilled: the combiner's output if there is one, or else the mapper's.
	last    *intake
	spiller sortspill.Spiller
}

// Start returns the functions that take blocks of whole records from the mapper and the combiner.
func (c *Collector) Start(mapper, combiner record.Wire) (mapped, combined func(block []byte) error) {
	c.Arenas.spill.Reset()
	c.spiller = sortspill.Spiller{Buffer: c.Arenas.spill, Create: c.Create, Compress: c.Compress}
	if c.Arenas.combine == nil {
		c.last = c.newIntake(mapper, c.Warnings, c.spiller.Add)
		mapped = c.last.addBlock
	} else {
		c.Arenas.combine.Reset()
		c.last = c.newIntake(combiner, &tally.Warnings{}, c.spiller.Add)
		mapped, combined = c.newIntake(mapper, c.Warnings, c.addToCombine).addBlock, c.last.addBlock
		if c.Spec.CombineByPartition {
			c.last.keeper = &orderKeeper{warnings: c.Warnings, unpacker: NewUnpacker(c.Spec, c.Room)}
		}
	}
	if c.Spec.IsRanged() {
		c.last.sampler, c.spiller.Ranges = newSampler(c.Spec), c.Spec.Partitions
	}
	return mapped, combined
}

// Finish writes out what is still in memory, and returns all the runs.
func (c *Collector) Finish() (runs []sortspill.Run, err error) {
	if c.Arenas.combine != nil {
		err = c.combine()
	}
	if err == nil {
		err = c.spiller.Flush()
	}
	return c.spiller.Runs, err
}

func (c *Collector) addToCombine(batch []sortspill.Record) (err error) {
	for buffer := c.Arenas.combine; err == nil; {
		if batch = batch[buffer.Add(batch):]; len(batch) == 0 {
			break
		}
		if buffer.Len() > 0 {
			err = c.combine()
		} else {
			err, batch = c.skipCombiner(batch[0]), batch[1:]
		}
	}
	return err
}

// skipCombiner is for a record that is larger than the combiner's buffer.
func (c *Collector) skipCombiner(r sortspill.Record) error {
	if r.Partition == sortspill.ByKey && c.Spec.CombineByPartition {
		r.Partition = c.Spec.partitionOf()(r.Key)
	}
	c.last.keeper.restart(r.Partition)
	if err := c.last.add(r.Partition, r.Key, r.Value); err != nil {
		return err
	}
	return c.last.drain()
}

// combine runs the combiner on each partition of its buffer that has records, and empties it.
func (c *Collector) combine() error {
	defer c.Arenas.combine.Reset()
	found := errors.New("a record")
	for partition := range c.Spec.combinedPartitions() {
		each := func(visit sortspill.Visit) error { return c.Arenas.combine.Each(partition, visit) }
		if each(func(_, _ []byte, _ int, _ bool) error { return found }) == nil {
			continue
		}
		c.last.keeper.restart(partition)
		if err := c.Combine(each); err != nil {
			return err
		}
	}
	return nil
}
