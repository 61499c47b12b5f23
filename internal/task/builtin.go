package task

import (
	"io"

	"github.com/mrstream/mrstream/internal/fold"
	"github.com/mrstream/mrstream/internal/record"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/writable"
)

// fold gives a built-in reducer each distinct record once, with its count.
func (a *attempt) fold(folder *fold.Folder, records sorted, counts *shuffle.Counts) error {
	whole := a.room.NewBuffer(a.Step.Limits.Max)
	defer whole.Free()
	keyIsPrefix := a.Step.Shuffle.KeyIsPrefix()
	err := records(func(key, value []byte, count int, newKey bool) error {
		counts.Add(key, value, count, newKey)
		if !keyIsPrefix {
			return folder.Add(value, count)
		}
		defer whole.Reset()
		if err := whole.Reserve(len(key) + len(value)); err != nil {
			return err
		}
		return folder.Add(append(append(whole.Bytes(), key...), value...), count)
	})
	if err != nil {
		return err
	}
	return folder.Finish()
}

func (a *attempt) selectFields(program Program, feed func(io.Writer) error, out io.Writer) error {
	selector, selected := program.Select.New(), record.NewWriter(out, program.Out)
	in := record.NewSplitter(program.In, a.Step.Limits, a.room, func(block []byte) error {
		return program.In.Each(block, func(key, value writable.Value) error {
			key, value = selector.Apply(key, value)
			return selected.Pair(0, key, value)
		})
	})
	defer in.Free()
	err := feed(in)
	if err == nil {
		err = in.Finish()
	}
	if err == nil {
		err = selected.Flush()
	}
	return err
}
