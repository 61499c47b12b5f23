package shuffle

import (
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/tally"
	"github.com/mrstream/mrstream/sortspill"
)

// Arenas are the sort buffers that one worker uses for task after task of a step.
type Arenas struct {
	spill   *sortspill.Buffer
	combine *sortspill.Buffer
}

const (
	// usualArena is where fewer runs stop paying for more memory to clear and to miss in.
	usualArena = 32 << 20
	maxArena   = 1 << 30
)

// NewArenas divides size bytes among the buffers that a step needs, for tasks of about so
// much input. Large splits mean a large job, where every reducer pays for every run, so
// they get the room to make just one.
func NewArenas(spec Spec, size int, input int64, combines, compress bool) (_ *Arenas, err error) {
	a, most := &Arenas{}, usualArena
	if input > 2*usualArena {
		most = int(min(2*input, maxArena))
	}
	if combines {
		size /= 2
		if a.combine, err = sortspill.NewBuffer(min(size, most), spec.combinedPartitions(), spec.partitionOf()); err != nil {
			return nil, err
		}
	}
	if a.spill, err = sortspill.NewBuffer(min(size, most), spec.storedPartitions(), spec.partitionOf()); err != nil {
		a.Free()
		return nil, err
	}
	a.spill.Compress = compress
	return a, nil
}

// Free releases the buffers.
func (a *Arenas) Free() {
	for _, buffer := range []*sortspill.Buffer{a.spill, a.combine} {
		if buffer != nil {
			buffer.Close()
		}
	}
}

// A Collector sorts one map task's output into runs.
type Collector struct {
	Spec     Spec
	Arenas   *Arenas
	Room     *memory.Room
	Oddities *tally.Oddities
	// Create makes the file for one more run.
	Create func() (name string, w io.WriteCloser, err error)
	// Combine, if the arenas are made for it, runs the combiner on the records that each
	// visits. Without Spec.CombineByPartition, what it prints is partitioned and sorted
	// afresh, so a combiner that changes keys or their order cannot split a group.
	Combine func(each func(sortspill.Visit) error) error

	Runs []sortspill.Run

	mapped, combined *intake
	combining        int // the partition that the combiner has
}

// Start returns the functions that take blocks of whole records from the mapper and the combiner.
func (c *Collector) Start(mapper, combiner record.Wire) (mapped, combined func(block []byte) error) {
	if c.Arenas.combine == nil {
		c.mapped = c.newIntake(mapper, c.Arenas.spill, c.Oddities)
		return c.mapped.addBlock, nil
	}
	c.mapped = c.newIntake(mapper, c.Arenas.combine, c.Oddities)
	c.combined = c.newIntake(combiner, c.Arenas.spill, &tally.Oddities{})
	if c.Spec.CombineByPartition {
		c.combined.keeper = &orderKeeper{}
	}
	return c.mapped.addBlock, c.combined.addBlock
}

// Finish writes out what is still in memory.
func (c *Collector) Finish() error {
	if err := c.mapped.flush(); err != nil || c.combined == nil {
		return err
	}
	return c.combined.flush()
}

func (c *Collector) startCombining(partition int) {
	if c.combining = partition; c.combined.keeper != nil {
		c.combined.keeper.reset()
	}
}

// combine runs the combiner on each partition of its buffer that has records.
func (c *Collector) combine() error {
	found := errors.New("a record")
	for partition := range c.Spec.combinedPartitions() {
		c.startCombining(partition)
		each := func(visit sortspill.Visit) error { return c.Arenas.combine.Each(c.combining, visit) }
		if each(func(_, _ []byte, _ int, _ bool) error { return found }) == nil {
			continue
		}
		if err := c.Combine(each); err != nil {
			return err
		}
	}
	return nil
}

func (c *Collector) writeRun(write func(io.Writer) (sortspill.Run, error)) error {
	name, file, err := c.Create()
	if err != nil {
		return err
	}
	run, err := write(file)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	run.Name = name
	c.Runs = append(c.Runs, run)
	return err
}
