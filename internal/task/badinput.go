package task

import (
	"bytes"
	"fmt"
	"io"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/output"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
)

// A recordCheck refuses the records that the rest of a map task would, and keeps none of them.
// It tells which of the task's records is to blame, which sorted ones no longer know.
type recordCheck struct {
	// rows is nil for plain lines, which line checks.
	rows *fields.Reader
	line func(line []byte) error
	// trial is set if the records go straight to Parquet.
	trial *output.Trial

	picker  *fields.Picker
	tallier *fold.Tallier
}

// newRecordCheck returns nil if the task takes any record.
func (a *attempt) newRecordCheck() *recordCheck {
	c := &recordCheck{line: a.Step.Reducer.Fold.NewCheck()}
	if a.Step.Shuffle == nil {
		c.trial = output.NewTrial(a.outputSpec(), output.Task{Limits: a.Step.Limits, Room: a.room})
	}
	switch {
	case a.Step.Shuffle == nil && a.Step.Output.Fields.Syntax != fields.Numbered:
		c.rows = fields.NewReader(a.outputSpec().Fields, a.Step.Limits, a.room, c)
	case a.Step.Shuffle != nil && a.Step.Shuffle.Picks():
		c.tallier = a.Step.Shuffle.Summary.NewTallier()
		c.rows = fields.NewReader(a.shuffleSpec().Fields, a.Step.Limits, a.room, c)
	case c.line == nil && c.trial == nil:
		return nil
	}
	return c
}

// add takes a block of whole lines.
func (c *recordCheck) add(block []byte) error {
	if c.trial != nil {
		if err := c.trial.Add(block); err != nil || c.rows == nil {
			return err
		}
	}
	if c.rows != nil {
		return c.rows.Add(block)
	}
	for line := range bytes.Lines(block) {
		if err := c.line(line); err != nil {
			return err
		}
	}
	return nil
}

func (c *recordCheck) Begin(picker *fields.Picker) error {
	c.picker = picker
	return nil
}

func (c *recordCheck) Record(line []byte) (err error) {
	if c.tallier != nil && c.tallier.IsSet() {
		_, err = c.tallier.AppendTally(nil, c.picker, line)
	}
	return err
}

func (c *recordCheck) Flush() error { return nil }

func (c *recordCheck) free() {
	if c.rows != nil {
		c.rows.Free()
	}
	if c.trial != nil {
		c.trial.Free()
	}
}

func isBadRecord(err error) bool { return is[fields.BadRecord](err) }

// checkUncombined checks the plain lines that no combiner will, since only a map task can tell
// where they came from. A line too long for the combiner is a block by itself.
func (a *attempt) checkUncombined(mapped func(block []byte) error) func(block []byte) error {
	check := recordCheck{line: a.Step.Reducer.Fold.NewCheck()}
	if check.line == nil || a.Program(Mapper).IsProcess() {
		return mapped
	}
	return func(block []byte) error {
		if !a.Step.combines() || len(block) > memory.BlockSize {
			if err := check.add(block); err != nil {
				return err
			}
		}
		return mapped(block)
	}
}

// placeBadRecord names the file and line for a complaint about a record, if no mapper printed it.
// It reads the task's input again, up to the first bad one.
func (a *attempt) placeBadRecord(err error) error {
	if !isBadRecord(err) || a.Program(Mapper).IsProcess() {
		return err
	}
	reader := a.reader()
	reader.Progress = nil
	for _, split := range a.Splits {
		offset, complaint := a.firstBadRecord(reader, split)
		if complaint == nil {
			continue
		}
		places, locateErr := reader.Locate(split, []int64{offset})
		if locateErr == nil && reader.Resolve(places) == nil {
			return fmt.Errorf("%s: %w", places[0], complaint)
		}
		break
	}
	return err
}

func (a *attempt) firstBadRecord(reader format.Reader, split format.Split) (offset int64, complaint error) {
	check := a.newRecordCheck()
	if check == nil {
		return 0, nil
	}
	defer check.free()
	lines := record.NewSplitter(record.Wire{}, a.Step.Limits, a.room, func(block []byte) error {
		complaint = check.add(block)
		return complaint
	})
	defer lines.Free()
	out := record.NewWriter(lines, a.Program(Mapper).In)
	// Each record is checked before the next one's offset replaces its own.
	out.Keep = func(_, next int64) bool {
		if out.Flush() == nil && complaint == nil {
			offset = next
		}
		return complaint == nil
	}
	_, _ = reader.Read(split, out) // The failure to report is the first.
	_ = out.Flush()
	return offset, complaint
}

// runChecked runs the mapper, if there is one, and checks what comes out.
func (a *attempt) runChecked(feed func(io.Writer) error) error {
	check := a.newRecordCheck()
	if check == nil {
		return a.run(Mapper, feed, io.Discard)
	}
	defer check.free()
	_, err := a.runToBlocks(Mapper, feed, check.add)
	if err == nil && check.rows != nil {
		err = check.rows.Finish()
	}
	return err
}
