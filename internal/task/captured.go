package task

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/store"
)

// A capturedInput is exactly what one program of a task reads, on disk, so that the program
// can be tried on any stretch of it. Its units are a mapper's records, or the key
// groups of a combiner or reducer. What comes before the first, such as a CSV header,
// is part of every stretch.
type capturedInput struct {
	Units int64

	attempt     *attempt
	role        Role
	data, index store.Reader
}

// A unit is an entry of the index, which has one more for the end of the data.
type unit struct {
	start  int64 // in the data
	split  int64
	offset int64 // in the split's file
}

const unitSize = 24

// errCombinerPassed is returned for a combiner that fails on none of its task's spills.
var errCombinerPassed = errors.New("the combiner did not fail")

// captureInput gathers the input of one of the task's programs. For a combiner that is the
// first spill on which it fails.
func (a *attempt) captureInput(role Role) (*capturedInput, error) {
	a.Logs, a.live.Progress = "", nil
	s := &capturedInput{attempt: a, role: role}
	var err error
	switch role {
	case Mapper:
		err = s.gather(s.writeRecords)
	case Reducer:
		err = s.gatherGroups(a.merge)
	case Combiner:
		err = s.gatherFailingSpill()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *capturedInput) gatherFailingSpill() error {
	found := errors.New("found")
	err := s.attempt.mapToRuns(func(records sorted, _ func([]byte) error) error {
		if err := s.gatherGroups(records); err != nil {
			return err
		}
		failure, err := s.Try(0, s.Units)
		if failure != nil {
			return found
		}
		return err
	})
	switch {
	case errors.Is(err, found):
		return nil
	case err == nil:
		return errCombinerPassed
	}
	return err
}

func (s *capturedInput) writeRecords(data io.Writer, mark func(unit)) (int64, error) {
	out, split := record.NewWriter(data, s.attempt.Program(Mapper).In), 0
	out.Keep = func(_, offset int64) bool {
		mark(unit{out.Written(), int64(split), offset})
		return true
	}
	err := s.attempt.readSplits(out, func(i int) { split = i })
	return out.Written(), err
}

func (s *capturedInput) gatherGroups(records sorted) error {
	return s.gather(func(data io.Writer, mark func(unit)) (int64, error) {
		spec := s.attempt.shuffleSpec()
		renderer, groups := shuffle.NewRenderer(spec, s.attempt.room, data, nil), shuffle.NewGrouper(spec)
		if err := renderer.Header(spec.Header.Line); err != nil {
			return 0, renderer.Finish(err)
		}
		err := records(func(key, value []byte, count int, newKey bool) error {
			if groups.Starts(key, newKey) {
				mark(unit{start: renderer.Written()})
			}
			return renderer.Visit(key, value, count, newKey)
		})
		err = renderer.Finish(err)
		return renderer.Written(), err
	})
}

func (s *capturedInput) gather(write func(data io.Writer, mark func(unit)) (size int64, err error)) error {
	a := s.attempt
	s.closeFiles()
	dataPath, data, err := a.create(a.localScratch(), "input")
	if err != nil {
		return err
	}
	indexPath, index, err := a.create(a.localScratch(), "index")
	if err != nil {
		data.Close()
		return err
	}
	entries := bufio.NewWriterSize(index, 64<<10)
	s.Units = -1
	mark := func(u unit) {
		entry := entries.AvailableBuffer()
		for _, n := range [...]int64{u.start, u.split, u.offset} {
			entry = binary.LittleEndian.AppendUint64(entry, uint64(n))
		}
		_, _ = entries.Write(entry) // Flush reports any error.
		s.Units++
	}
	size, err := write(data, mark)
	mark(unit{start: size})
	if closeErr := errors.Join(entries.Flush(), index.Close(), data.Close()); err == nil {
		err = closeErr
	}
	if err == nil {
		s.data, err = a.Store.Open(dataPath)
	}
	if err == nil {
		s.index, err = a.Store.Open(indexPath)
	}
	return err
}

func (s *capturedInput) unit(i int64) (unit, error) {
	var entry [unitSize]byte
	_, err := s.index.ReadAt(entry[:], i*unitSize)
	field := func(n int) int64 { return int64(binary.LittleEndian.Uint64(entry[8*n:])) }
	return unit{field(0), field(1), field(2)}, err
}

// Section returns the bytes of the units [from, to).
func (s *capturedInput) Section(from, to int64) (*io.SectionReader, error) {
	first, err := s.unit(from)
	if err != nil {
		return nil, err
	}
	end, err := s.unit(to)
	return io.NewSectionReader(s.data, first.start, end.start-first.start), err
}

// Input writes what the program reads when it is given the units [from, to).
func (s *capturedInput) Input(w io.Writer, from, to int64) error {
	first, err := s.unit(0)
	if err != nil {
		return err
	}
	section, err := s.Section(from, to)
	if err == nil {
		_, err = io.Copy(w, io.MultiReader(io.NewSectionReader(s.data, 0, first.start), section))
	}
	return err
}

// Try runs the program on the units [from, to), and returns its failure, if it fails.
func (s *capturedInput) Try(from, to int64) (*ScriptError, error) {
	s.attempt.scripts.mu.Lock()
	s.attempt.result.Counters = nil // Trials would add up to the limit.
	s.attempt.scripts.mu.Unlock()
	feed := func(stdin io.Writer) error { return s.Input(stdin, from, to) }
	var err error
	if s.attempt.Kind == FindBadRecords {
		err = s.attempt.runChecked(feed)
	} else {
		err = s.attempt.run(s.role, feed, io.Discard)
	}
	if isBadRecord(err) {
		return &ScriptError{Role: s.role}, nil // To the search, it is as if the mapper had refused the record.
	}
	if failure, ok := errors.AsType[*ScriptError](err); ok {
		return failure, nil
	}
	return nil, err
}

// maxContent is how much of a bad record is kept to show.
const maxContent = 1 << 10

// Records describes a mapper's units, given in rising order.
func (s *capturedInput) Records(indexes []int64) ([]BadRecord, error) {
	records := make([]BadRecord, len(indexes))
	offsets := make([][]int64, len(s.attempt.Splits))
	for i, index := range indexes {
		u, err := s.unit(index)
		if err != nil {
			return nil, err
		}
		offsets[u.split] = append(offsets[u.split], u.offset)
		section, err := s.Section(index, index+1)
		if err != nil {
			return nil, err
		}
		records[i].Index = index
		if records[i].Content, err = io.ReadAll(io.LimitReader(section, maxContent)); err != nil {
			return nil, err
		}
	}
	var places []format.Place
	for i, split := range s.attempt.Splits {
		if len(offsets[i]) > 0 {
			found, err := s.attempt.reader().Locate(split, offsets[i])
			if err != nil {
				return nil, err
			}
			places = append(places, found...)
		}
	}
	for i, place := range places {
		records[i].Place = place
	}
	return records, nil
}

func (s *capturedInput) closeFiles() {
	for _, file := range []store.Reader{s.data, s.index} {
		if file != nil {
			file.Close()
		}
	}
	s.data, s.index = nil, nil
}

// Close removes its files.
func (s *capturedInput) Close() {
	s.closeFiles()
	s.attempt.removeCreated()
}
