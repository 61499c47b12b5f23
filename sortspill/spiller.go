package sortspill

import (
	"cmp"
	"io"
)

// A Spiller writes its buffer out as a run whenever it is full.
type Spiller struct {
	Buffer *Buffer
	// Create makes the file for one more run.
	Create func() (name string, w io.WriteCloser, err error)
	// Compress makes runs smaller, at a cost in processor time.
	Compress bool
	// Ranges is how many ranges of keys the runs will be merged in, one at a time, with
	// [MergeOptions.From] and To. It only spares each merge some reading.
	Ranges int

	// Runs are those written so far, in order.
	Runs []Run
}

// Add takes records of any size, in order. It is fastest with some dozens at a time.
func (s *Spiller) Add(records []Record) (err error) {
	b := s.Buffer
	for err == nil {
		if records = records[b.Add(records):]; len(records) == 0 {
			break
		}
		if b.Len() > 0 {
			err = s.Flush()
			continue
		}
		// It is larger than the buffer, so it gets a run of its own, without being copied.
		err = s.write(func(out *runWriter) error {
			out.seek(b.partitionFor(&records[0]))
			out.add(records[0].Key, 0, records[0].Value, 1+records[0].Repeats)
			return nil
		})
		records = records[1:]
	}
	return err
}

// Flush writes out what the buffer holds, if anything, and resets it.
func (s *Spiller) Flush() error {
	if s.Buffer.Len() == 0 {
		return nil
	}
	defer s.Buffer.Reset()
	return s.write(func(out *runWriter) error { return s.Buffer.writeTo(out, s.Ranges) })
}

func (s *Spiller) write(fill func(*runWriter) error) error {
	run, err := s.Buffer.writer.create(s.Create, layout{partitions: s.Buffer.partitions, compressed: s.Compress}, fill)
	if err == nil {
		s.Runs = append(s.Runs, run)
	}
	return err
}

// create writes a whole run to a new file. Even on an error the run has the file's name, if it was made.
func (w *runWriter) create(newFile func() (string, io.WriteCloser, error), l layout, fill func(*runWriter) error) (Run, error) {
	name, file, err := newFile()
	if err != nil {
		return Run{}, err
	}
	w.reset(file, name, l)
	if err = fill(w); err == nil {
		err = w.finish()
	}
	return w.run, cmp.Or(err, file.Close())
}
