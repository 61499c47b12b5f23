package task

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/task/tally"
	"github.com/mrstream/mrstream/pipes"
)

// feedMapper reads to the end even if the mapper doesn't, so that a damaged input is
// noticed and the count of records doesn't depend on timing.
func (a *attempt) feedMapper(stdin io.Writer) error {
	out := record.NewWriter(mapperInput{stdin}, a.Program(Mapper).In)
	if a.gathersRecords() {
		return a.readWholeRecords(out)
	}
	if skip := a.Skip; len(skip) > 0 {
		out.Keep = func(index, _ int64) bool {
			if len(skip) == 0 || skip[0].Index != index {
				return true
			}
			skip = skip[1:]
			return false
		}
	}
	err := a.readSplits(out, func(int) {})
	a.result.Totals.MapIn = out.Records - int64(len(a.Skip))
	return err
}

// A mapperInput drops what a mapper that has ended well did not wait for.
type mapperInput struct{ stdin io.Writer }

func (m mapperInput) Write(p []byte) (int, error) {
	_, err := m.stdin.Write(p)
	return len(p), unlessClosed(err)
}

func (m mapperInput) Lend(p []byte, file *os.File, offset int64) (int, error) {
	lender, ok := m.stdin.(record.Lender)
	if !ok {
		return m.Write(p)
	}
	_, err := lender.Lend(p, file, offset)
	return len(p), unlessClosed(err)
}

func unlessClosed(err error) error {
	if errors.Is(err, pipes.ErrInputClosed) {
		return nil
	}
	return err
}

// readSplits writes the task's input records, and calls begin before each split.
func (a *attempt) readSplits(out *record.Writer, begin func(split int)) error {
	for i, split := range a.Splits {
		begin(i)
		reader := a.reader()
		reader.HeaderLine, reader.Continues = func() { a.headerLines++ }, a.continues
		stats, err := reader.Read(split, out)
		if reader.NoMapper && len(a.Splits) > 1 {
			err = flushFile(out, split.File, err)
		}
		if err != nil {
			return err
		}
		a.note(tally.LongRecords, stats.Skipped, "in "+split.File.Name)
		a.noteCSV(split, stats.CSVSign, i > 0 && !reader.NoMapper)
		a.noteScattered(split, stats)
		if stats.NoEndMarker {
			a.note(tally.NoEndMarker, 1, split.File.Name)
		}
		if stats.ShortRecord {
			a.note(tally.ShortRecord, 1, split.File.Name)
		}
		if stats.OnlyCR {
			a.note(tally.OnlyCR, 1, split.File.Name)
		}
	}
	return out.Flush()
}

// flushFile passes on what is left of one of a task's files, so that a fault in its records
// comes up while it is known whose they are. A bad record gets its line later.
func flushFile(out *record.Writer, file format.File, err error) error {
	if err == nil {
		err = out.Flush()
	}
	if is[record.Fault](err) && !is[*format.InputError](err) && !isBadRecord(err) {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	return err
}

// noteCSV tells of a CSV file that suffers from being read as text, where the plan could not know.
func (a *attempt) noteCSV(split format.Split, sign format.CSVSign, packed bool) {
	planWarned := !split.Exact && split.File.CSVSign != ""
	cut := split.Later || !split.Exact && split.Length < split.File.Size
	switch {
	case planWarned:
	case cut && sign == format.HasHeader:
		a.note(tally.CutCSV, 1, split.File.Name)
	case cut && sign == format.HasQuotedLines:
		a.note(tally.CutQuotes, 1, split.File.Name)
	case packed && sign == format.HasHeader:
		a.note(tally.PackedCSV, 1, split.File.Name)
	}
}
