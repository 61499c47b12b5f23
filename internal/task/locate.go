package task

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
)

// valueCheck returns a check of blocks of lines for the step's built-in reducer. It is nil unless
// the reducer can refuse a line, and the line is the input's own, with no mapper in between.
func (a *attempt) valueCheck() func(block []byte) error {
	checkLine := a.Step.Reducer.Fold.NewCheck()
	if checkLine == nil || a.Program(Mapper).IsProcess() {
		return nil
	}
	return func(block []byte) error {
		for line := range bytes.Lines(block) {
			if err := checkLine(line); err != nil {
				return err
			}
		}
		return nil
	}
}

// checkUncombined checks the lines that no combiner will, since only a map task can tell where
// they came from. A line too long for the combiner is a block by itself.
func (a *attempt) checkUncombined(mapped func(block []byte) error) func(block []byte) error {
	check := a.valueCheck()
	if check == nil {
		return mapped
	}
	return func(block []byte) error {
		if !a.Step.combines() || len(block) > memory.BlockSize {
			if err := check(block); err != nil {
				return err
			}
		}
		return mapped(block)
	}
}

// placeBadValue names the file and line for a built-in reducer's complaint, if it can. Sorted
// records don't know theirs, so it reads the task's input again, up to the first bad one.
func (a *attempt) placeBadValue(err error) error {
	check := a.valueCheck()
	if _, bad := errors.AsType[fold.BadValue](err); !bad || check == nil {
		return err
	}
	reader := a.reader()
	reader.Progress = nil
	for _, split := range a.Splits {
		offset, complaint := a.firstBadValue(reader, split, check)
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

func (a *attempt) firstBadValue(reader format.Reader, split format.Split, check func(block []byte) error) (offset int64, complaint error) {
	lines := record.NewSplitter(record.Wire{}, a.Step.Limits, a.room, func(block []byte) error {
		complaint = check(block)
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
