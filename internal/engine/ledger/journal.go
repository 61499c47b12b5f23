package ledger

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// A journal is a file of entries, each a line of its checksum and its JSON. An entry starts with
// the line end, so that one torn by a kill or a full disk cannot spoil the next.
type journal struct {
	store  stores.Set
	path   string
	writer store.Writer
	reader store.Reader
	size   int64
	lines  *bufio.Reader
}

// A position says where an entry is in the journal, or that it is not there.
type position int64

const (
	absent     position = 0
	onlyCached position = -1
)

func positionOf(offset int64) position { return position(offset + 1) }
func (p position) offset() int64       { return int64(p - 1) }

func (j *journal) append(content []byte) (position, error) {
	if j.writer == nil {
		info, err := j.store.Stat(j.path)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			j.size = info.Size
			j.writer, err = j.store.Disk().Append(j.path)
		}
		if err != nil {
			return absent, err
		}
	}
	at := positionOf(j.size + 1)
	n, err := fmt.Fprintf(j.writer, "\n%08x %s", crc32.ChecksumIEEE(content), content)
	j.size += int64(n)
	return at, err
}

// seek makes j.lines read from an offset on.
func (j *journal) seek(offset int64) (err error) {
	if j.reader == nil {
		j.reader, err = j.store.Open(j.path)
		if err != nil {
			return err
		}
		j.lines = bufio.NewReader(nil)
	}
	j.lines.Reset(io.NewSectionReader(j.reader, offset, math.MaxInt64-offset))
	return nil
}

// contentOf returns a line's JSON, or nil if the line is damaged.
func contentOf(line []byte) []byte {
	sum, content, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte(" "))
	if string(sum) != fmt.Sprintf("%08x", crc32.ChecksumIEEE(content)) {
		return nil
	}
	return content
}

func (j *journal) read(at position, e *Entry) error {
	if err := j.seek(at.offset()); err != nil {
		return err
	}
	line, err := j.lines.ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if json.Unmarshal(contentOf(line), e) != nil {
		return fmt.Errorf("%s was damaged while the job ran", j.path)
	}
	return nil
}

// each visits the intact entries. A journal that doesn't exist has none.
func (j *journal) each(visit func(at position, content []byte)) error {
	err := j.seek(0)
	for offset := int64(0); err == nil; {
		var line []byte
		line, err = j.lines.ReadBytes('\n')
		if content := contentOf(line); content != nil {
			visit(positionOf(offset), content)
		}
		offset += int64(len(line))
	}
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (j *journal) close() {
	if j.writer != nil {
		_ = j.writer.Commit() // An entry that is lost only has its task run again.
	}
	if j.reader != nil {
		j.reader.Close()
	}
	j.writer, j.reader = nil, nil
}
