package task

import (
	"io"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/format/writable"
	"github.com/mrstream/mrstream/internal/memory"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/shuffle/fields"
	"github.com/mrstream/mrstream/internal/shuffle/fold"
)

// fold gives a built-in reducer each distinct record once, with its count.
func (a *attempt) fold(folder *fold.Folder, records sorted, counts *shuffle.Counts) error {
	unpacker := shuffle.NewUnpacker(*a.Step.Shuffle, a.room)
	defer unpacker.Free()
	err := records(func(key, value []byte, count int, newKey bool) error {
		whole, err := unpacker.Record(key, value)
		if err != nil {
			return err
		}
		counts.Add(key, nil, whole, count, newKey)
		return folder.Add(whole, count)
	})
	if err != nil {
		return err
	}
	return folder.Finish()
}

// summarize adds up the tallies of a summary, and writes its results.
func (a *attempt) summarize(spec shuffle.Spec, part stretch, counts *shuffle.Counts, out io.Writer, allowance *memory.Allowance) error {
	if spec.Fields.Syntax == fields.CSV && !spec.Header.IsSet() {
		return nil // The input is empty, and so tells neither the columns nor their separator.
	}
	picker, err := fields.NewPicker(spec.Fields, spec.Header)
	if err != nil {
		return err
	}
	results := spec.Summary.NewResults(picker, out, allowance)
	results.Done = counts.AddGroup
	if part.isFirst && spec.Header.IsSet() && a.writesHeader() {
		results.Header()
	}
	err = part.records(func(key, value []byte, count int, newKey bool) error {
		counts.Bytes += int64(len(key) + len(value))
		return results.Visit(key, value, count, newKey)
	})
	if err == nil {
		err = results.Finish(spec.Order.OneGroup && a.ID.Index == 0)
	}
	counts.Results = results.Groups
	return err
}

// reframe passes the pairs that feed writes on one wire through change, to out on another.
func (a *attempt) reframe(from, to record.Wire, change func(key, value writable.Value) (writable.Value, writable.Value), feed func(io.Writer) error, out io.Writer) error {
	framed := record.NewWriter(out, to)
	in := record.NewSplitter(from, a.Step.Limits, a.room, func(block []byte) error {
		return from.Each(block, func(key, value writable.Value) error {
			key, value = change(key, value)
			return framed.Pair(0, key, value)
		})
	})
	defer in.Free()
	err := feed(in)
	if err == nil {
		err = in.Finish()
	}
	if err == nil {
		err = framed.Flush()
	}
	return err
}

func unchanged(key, value writable.Value) (writable.Value, writable.Value) { return key, value }
