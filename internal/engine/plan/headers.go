package plan

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/mrstream/mrstream/internal/format"
)

// settleHeader notes the header of the first file that has one in the reader's options, and
// refuses files that cannot be made to match it. Pipes are judged when they are read.
func settleHeader(reader *format.Reader, inputs []input) error {
	switch {
	case reader.NoHeader:
		return errors.New("columns have their names from the header, so leave out --csv-no-header, or give the fields' numbers")
	case reader.Offsets:
		return errors.New("--with-offset puts a field before each row that the header does not name; give a mapper, or leave it out")
	}
	reader.Columns.Separator = cmp.Or(reader.CSVSeparator, reader.Columns.Separator)
	files := slices.DeleteFunc(slices.Collect(filesOf(inputs)), func(file format.File) bool { return file.Pipe })
	for i, first := range files {
		head, err := reader.ReadCSVHead(first, 0)
		if err != nil {
			return err
		}
		if head.Header == nil {
			continue
		}
		reader.Header, reader.Columns.Separator = head.Columns(), head.Separators
		err = eachHead(*reader, files[i+1:], 0, func(int, format.CSVHead) {})
		if other, ok := errors.AsType[*format.OtherColumnsError](err); ok {
			other.FirstFile = first.Name
		}
		return err
	}
	return nil
}

// eachHead reads the tops of CSV files side by side, each with that many bytes of its rows.
func eachHead(reader format.Reader, files []format.File, rowBytes int64, visit func(i int, head format.CSVHead)) error {
	// No budget has been divided yet, so large decoders take turns.
	const smallDecoder = 1 << 20
	var turn sync.Mutex
	return sideBySide(reader.Context, len(files), func(i int) error {
		if files[i].Memory > smallDecoder {
			turn.Lock()
			defer turn.Unlock()
		}
		head, err := reader.ReadCSVHead(files[i], rowBytes)
		if err == nil {
			visit(i, head)
		}
		return err
	})
}
