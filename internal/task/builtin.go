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
		if joined := key[:min(len(key)+len(value), cap(key))]; len(joined) > len(key) && &joined[len(key)] == &value[0] {
			return folder.Add(joined, count) // A long record lies in one piece already.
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
