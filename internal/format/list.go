package format

import (
	"bytes"
	"errors"

	"github.com/mrstream/mrstream/internal/format/record"
	"github.com/mrstream/mrstream/internal/memory"
)

// maxListed is far more than any system allows a path.
const maxListed = 32 << 10

// EachListed visits the lines of a list of paths that are not blank. The list is read as any
// input of text is, whatever the reader's options.
func (r Reader) EachListed(list string, visit func(line int, path string)) error {
	r.Options, r.Limits, r.Progress = Options{}, record.Limits{Max: maxListed}, nil
	r.Room = memory.NewRoom(r.Context, memory.NewGate(), maxListed)
	file, err := r.Probe(list)
	if err != nil {
		return err
	}
	in, err := r.openWhole(&file)
	if err != nil {
		return inputError(file, err)
	}
	defer in.close()
	line := 0
	stats, err := r.eachRecord(Split{File: file, Length: file.Size}, in, func(_ int64, path []byte) error {
		line++
		path = bytes.TrimPrefix(path, []byte(record.ByteOrderMark)) // Lists that were joined have one each.
		if bytes.IndexByte(path, 0) >= 0 {
			return &lineError{int64(line), errNotPaths}
		}
		if len(bytes.TrimSpace(path)) > 0 {
			visit(line, string(path))
		}
		return nil
	})
	switch {
	case stats.OnlyCR:
		err = errors.New(`it has CRs and no LF; convert it with tr '\r' '\n'`)
	case isTooLong(err):
		err = &lineError{int64(line + 1), errNotPaths}
	}
	return inputError(file, err)
}

var errNotPaths = errors.New("this is no path; --files-from takes one on each line, as find prints them without -print0")
