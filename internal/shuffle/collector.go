package shuffle

import (
	"cmp"
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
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

	// Limits bound a record of several lines.
	Limits record.Limits

	// Mapped reads the mapper's records, if the step picks fields.
	Mapped *fields.Reader
	// Spool takes them, if the step's order is random.
	Spool *Spool

	tallier *fold.Tallier
	counter *repeatCounter
	// last takes what is spilled: the combiner's output if there is one, or else the mapper's.
	last    *intake
	spiller sortspill.Spiller
	// combined reads what the combiner that is running prints, if the step picks fields.
	combined *fields.Reader
}

// Start returns the functions that take blocks of whole records, or of whole lines, from the
// mapper and the combiner. The collector needs a Free at the end.
func (c *Collector) Start(mapper, combiner record.Wire) (mapped, combined func(block []byte) error) {
	c.Arenas.spill.Reset()
	c.spiller = sortspill.Spiller{Buffer: c.Arenas.spill, Create: c.Create, Compress: c.Compress}
	var first *intake
	if c.Arenas.combine == nil {
		first = c.newIntake(mapper, c.Warnings, c.spiller.Add)
		c.last = first
	} else {
		c.Arenas.combine.Reset()
		first, c.last = c.newIntake(mapper, c.Warnings, c.addToCombine), c.newIntake(combiner, &tally.Warnings{}, c.spiller.Add)
		if c.Spec.CombineByPartition {
			c.last.keeper = &orderKeeper{warnings: c.Warnings, unpacker: NewUnpacker(c.Spec, c.Room)}
		}
	}
	if c.Spec.IsRanged() {
		c.last.sampler, c.spiller.Ranges = newSampler(c.Spec), c.Spec.Partitions
	}
	if c.Spec.IsRandom() {
		return c.startSpool(), nil
	}
	if !c.Spec.Picks() {
		if separator, bare, ok := first.firstField(); ok && len(separator) == 1 {
			c.counter, first.counter = &c.Arenas.counter, &c.Arenas.counter
			c.counter.start(first, separator, bare)
		}
		return first.addBlock, c.last.addBlock
	}
	handler := &pickedIntake{intake: first, begun: func(fields.Header) error { return nil }}
	if c.Spec.Summary.IsSet() {
		c.tallier = c.Spec.Summary.NewTallier()
		handler.tallier, c.Arenas.spill.Combine = c.tallier, c.tallier.Combine
	}
	c.Mapped = fields.NewReader(c.Spec.Fields, c.Limits, c.Room, handler)
	return c.Mapped.Add, func(block []byte) error { return c.combined.Add(block) }
}

// Free releases the collector's memory.
func (c *Collector) Free() {
	if c.Mapped != nil {
		c.Mapped.Free()
	}
	if c.Spool != nil {
		c.Spool.open.Free()
	}
}

// Finish writes out what is still in memory, and returns all the runs.
func (c *Collector) Finish() (runs []sortspill.Run, err error) {
	err = c.counter.finish()
	if c.Mapped != nil {
		err = c.Mapped.Finish()
	}
	if c.tallier != nil {
		texts, example := c.tallier.Mixed()
		c.Warnings.Note(tally.TextAmongNumbers, texts, func() string { return example })
	}
	if err == nil && c.Arenas.combine != nil {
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
	if err := c.last.addRepeated(r.Partition, r.Key, r.Value, r.Repeats); err != nil {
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
		if err := c.runCombiner(each); err != nil {
			return err
		}
	}
	return nil
}

func (c *Collector) runCombiner(each func(sortspill.Visit) error) error {
	if c.Mapped == nil {
		return c.Combine(each)
	}
	given, spec := c.Mapped.Header(), c.Spec.Fields
	if given.IsSet() {
		spec.Separator = string([]byte{given.Separator})
	}
	c.combined = fields.NewReader(spec, c.Limits, c.Room, &pickedIntake{intake: c.last, begun: func(printed fields.Header) error {
		if !printed.Equal(given) {
			return record.Faultf("the first line is %s, and not the header %s that it was given", printed, given)
		}
		return nil
	}})
	defer c.combined.Free()
	return cmp.Or(c.Combine(each), c.combined.Finish())
}
